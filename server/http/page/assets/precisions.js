// The way to each target of `target_mcse`.

import { byId, element, show } from "./dom.js";
import { count, estimate, figure, whole } from "./format.js";
import { number, table } from "./tables.js";
import { traceButton } from "./traces.js";

const mostRows = 16;

// The share of the draws that a target needs, since an error falls as the root of their number.
const way = ({ standard_error: error, target }) => (error === null ? 0 : Math.min((target / error) ** 2, 1));

// Green only with the verdict, as the other bars are.
function row(precision, verdict) {
  const { name, estimate: value, standard_error: error, target } = precision;
  const bar = { class: verdict === "converged" ? "met" : "short", value: way(precision), "aria-label": name };
  return element(
    "tr",
    {},
    element("td", { class: "name" }, traceButton(name.replace(/:(mean|sd|q[\d.e+-]+)$/, ""), name)),
    number(value === null || error === null ? figure(null) : estimate(value, error, 0, (text) => text)),
    number(figure(error, 3)),
    number(figure(target, 3)),
    element("td", {}, element("progress", bar)),
  );
}

export function showPrecisions({ precisions, verdict }) {
  byId("precisions").hidden = precisions.length === 0;
  const furthest = new Set([...precisions].sort((a, b) => way(a) - way(b)).slice(0, mostRows));
  const rows = precisions.filter((precision) => furthest.has(precision)).map((precision) => row(precision, verdict));
  const met = precisions.filter((precision) => way(precision) === 1).length;
  show(
    "precisions",
    element("h2", {}, "Precision"),
    element("div", { class: "wide" }, table(["Name", ">Estimate", ">Std. error", ">Target", ""], rows)),
    element(
      "p",
      { class: "note" },
      `${whole(met)} of ${count(precisions.length, "target")} met at the last look.`,
      precisions.length > mostRows && ` These are the ${mostRows} furthest.`,
      " Bars: the share of the draws that each needs.",
    ),
  );
}
