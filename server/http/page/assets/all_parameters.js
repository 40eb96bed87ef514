// The table of all parameters, which the server computes on request.

import { byId, element, show, userText } from "./dom.js";
import { count, errorText, ess, inUnit, rHat, whole } from "./format.js";
import { SlowQuestion } from "./server.js";
import { traceButton } from "./traces.js";

const mostRows = 100;

// Each has a heading, a cell's text, and how bad a row is in it.
const errorColumn = (heading, moment) => ({
  heading,
  text(row) {
    const [error, se] = [row[`${moment}_error`], row[`${moment}_se`]];
    const text = errorText(moment, error);
    return error === null || se === null ? text : `${text} (${inUnit(moment, se)})`;
  },
  badness: (row) => Math.abs(row[`${moment}_error`] ?? 0),
});
const plainColumn = (heading, key, format, sign) => ({
  heading,
  text: (row) => format(row[key]),
  badness: (row) => (row[key] === null ? Number.MAX_VALUE : sign * row[key]),
});
const columns = [
  errorColumn("Mean", "mean"),
  errorColumn("Variance", "variance"),
  errorColumn("Skew", "skew"),
  errorColumn("Peak", "peak"),
  errorColumn("Tail", "tail"),
  plainColumn("R-hat", "r_hat", rHat, 1),
  plainColumn("Folded R-hat", "folded_r_hat", rHat, 1),
  plainColumn("Bulk ESS", "bulk_ess", ess, -1),
  plainColumn("Tail ESS", "tail_ess", ess, -1),
];

const question = new SlowQuestion();
let run = null;
let table = null;
let order = "Parameter";

const note = (...text) => element("p", { class: "note" }, ...text);

function heading(text, kind) {
  const attributes = { class: kind, "aria-sort": text === order ? "other" : "none" };
  return element("th", attributes, element("button", { class: "sort", value: text }, text));
}

function draw() {
  const search = byId("filter").value.toLowerCase();
  const rows = table.rows.filter((row) => row.parameter.toLowerCase().includes(search));
  const badness = columns.find((column) => column.heading === order)?.badness;
  if (badness) rows.sort((a, b) => badness(b) - badness(a));
  const line = (row) =>
    element(
      "tr",
      {},
      element("td", { class: "name" }, traceButton(row.parameter)),
      columns.map((column) => element("td", { class: "number" }, column.text(row))),
    );
  const headings = columns.map((column) => heading(column.heading, "number"));
  show(
    "all-parameters",
    element(
      "div",
      { class: "wide" },
      element(
        "table",
        {},
        element("thead", {}, element("tr", {}, heading("Parameter", ""), headings)),
        element("tbody", {}, rows.slice(0, mostRows).map(line)),
      ),
    ),
    note(
      `Errors of the kept draws, with standard errors in brackets, as of ${count(table.draws, "draw")}.`,
      table.rows[0]?.is_quantity === true && " Quantities have no scores to show errors.",
      " A heading sorts the worst first.",
      rows.length > mostRows && ` The first ${mostRows} of ${whole(rows.length)}.`,
    ),
  );
}

function reset(text) {
  question.forget();
  table = null;
  byId("filter").hidden = true;
  byId("compute").textContent = "Compute";
  show("all-parameters", note(text));
}

function compute() {
  reset("Computing…");
  question.ask("parameters.json", { name: run.report.run }, (answer) => {
    if (answer.pending !== undefined) {
      show("all-parameters", note(`Computing… ${Math.floor(100 * answer.pending)}%`));
    } else if (answer.error) {
      show("all-parameters", note("No table: ", userText(answer.error)));
    } else {
      table = answer;
      byId("filter").hidden = false;
      byId("compute").textContent = "Compute again";
      draw();
    }
  });
}

export function showAllParameters(latest) {
  if (latest.incarnation !== run?.incarnation) {
    byId("filter").value = "";
    reset("Every check of every parameter, with R-hat and ESS, from the stored draws.");
  }
  run = latest;
}

byId("compute").addEventListener("click", compute);
byId("filter").addEventListener("input", draw);
byId("all-parameters").addEventListener("click", ({ target }) => {
  if (!target.matches("button.sort")) return;
  order = target.value;
  draw();
});
