// The posterior's summary, which the server computes from the stored draws.

import { byId, element, show, userText } from "./dom.js";
import { count, estimate, toPlace, whole, withError } from "./format.js";
import { StandingQuestion } from "./server.js";
import { cautions, table } from "./tables.js";
import { traceButton } from "./traces.js";

const mostRows = 20;
const headings = ["Parameter", ">Mean", ">SD", ">Order", ">Raw mean", ">Raw SD", ">5%", ">50%", ">95%"];

const question = new StandingQuestion("summary.json", hear);
let incarnation = null;
let summary = null;

const note = (...text) => element("p", { class: "note" }, ...text);

function line(row) {
  const cell = (key) => estimate(row[key], row[`${key}_se`] ?? null, row.raw_sd);
  const others = ["raw_mean", "raw_sd", "q5", "q50", "q95"].map(cell);
  return element(
    "tr",
    {},
    element("td", { class: "name" }, traceButton(row.name)),
    [cell("mean"), cell("sd"), `${row.order}, ${row.sd_order}`, ...others].map((text) =>
      element("td", { class: "number" }, text),
    ),
  );
}

function modesTable(modes) {
  const modeLine = ({ description, share, mass, mass_se: error }) =>
    element(
      "tr",
      {},
      element("td", {}, userText(description)),
      [toPlace(share, -3), mass === null ? "unknown" : withError(mass, error)].map((text) =>
        element("td", { class: "number" }, text),
      ),
    );
  return element("div", { class: "wide modes" }, table(["Mode", ">Share of draws", ">Mass"], modes.map(modeLine)));
}

function evidence({ log_evidence: value, log_evidence_se: error, log_evidence_note: remark }) {
  const text = value === null ? remark : `${withError(value, error)} (${remark})`;
  return element("p", { class: "evidence" }, "Log evidence: ", userText(text));
}

function draw() {
  const { parameters, draws, first_kept_draw: burnIn, warnings } = summary;
  const search = byId("estimate-filter").value.toLowerCase();
  const rows = parameters.filter((row) => row.name.toLowerCase().includes(search));
  byId("estimate-filter").hidden = parameters.length <= mostRows;
  show(
    "estimates",
    cautions(warnings),
    element("div", { class: "wide" }, table(headings, rows.slice(0, mostRows).map(line))),
    note(
      `Unconstrained values of ${count(draws, "draw")}`,
      burnIn > 0 ? `, after a burn-in of ${whole(burnIn)} per chain.` : ".",
      parameters[0].mean_se !== null && " Standard errors are in brackets.",
      " Mean and SD are corrected by the scores, to the orders shown; the other columns are the draws' own.",
      rows.length > mostRows && ` The first ${mostRows} of ${whole(rows.length)}.`,
    ),
    summary.modes.length > 0 && modesTable(summary.modes),
    summary.log_evidence_note !== "" && evidence(summary),
  );
}

function say(...text) {
  summary = null;
  byId("estimate-filter").hidden = true;
  show("estimates", note(...text));
}

function hear(answer) {
  if (answer.error) {
    say("No summary: ", userText(answer.error));
  } else if (answer.pending === undefined) {
    summary = answer;
    draw();
  } else if (summary === null) {
    say(`Computing… ${Math.floor(100 * answer.pending)}%`);
  }
}

export function showEstimates(run) {
  if (run.incarnation !== incarnation) {
    incarnation = run.incarnation;
    question.forget();
    byId("estimate-filter").value = "";
    say("There are no draws yet.");
  }
  const { run: name, draws, verdict, last_look: look } = run.report;
  if (draws > 0) question.keepUp({ name }, [draws, verdict, look]);
}

byId("estimate-filter").addEventListener("input", draw);
