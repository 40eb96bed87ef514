// The worst parameters and the chains.

import { byId, element, show, userText } from "./dom.js";
import { errorText, ess, figure, whole } from "./format.js";
import { traceButton } from "./traces.js";

const mostChains = 16;
const longestShortName = 24; // Longer ones need the page's whole width.

export const percent = (share) => `${(100 * share).toFixed(2)}%`;
const note = (text) => element("p", { class: "note" }, text);
export const number = (text) => element("td", { class: "number" }, text);
export const graphic = (...shapes) =>
  element("td", { class: "graphic" }, element("svg", { "aria-hidden": true }, ...shapes));

// Headings that begin with ">" are over numbers.
export function table(headings, rows) {
  const cells = headings.map((text) =>
    element("th", { class: text.startsWith(">") ? "number" : "" }, text.replace(">", "")),
  );
  return element(
    "table",
    {},
    element("thead", {}, element("tr", {}, cells)),
    element("tbody", {}, rows),
  );
}

export const cautions = (warnings) =>
  warnings.map(({ message }) => element("p", { class: "caveat" }, userText(message)));

const isOutside = ({ moment, error, tolerance }) =>
  moment === "mixing" ? error < tolerance : Math.abs(error) > tolerance;

const hasScale = ({ moment, tolerance }) => moment !== "mixing" && tolerance > 0;

// One row of a forest plot, in units of the row's tolerance, from -reach to reach.
function forest({ error, standard_error, tolerance }, reach) {
  const at = (value) => percent(0.5 + Math.max(-0.5, Math.min(0.5, value / tolerance / reach / 2)));
  const span = (kind, from, to) =>
    element("line", { class: kind, x1: at(from), x2: at(to), y1: "50%", y2: "50%" });
  return graphic(
    span("tolerance", -tolerance, tolerance),
    element("line", { class: "zero", x1: "50%", x2: "50%", y1: 0, y2: "100%" }),
    span("interval", error - 2 * standard_error, error + 2 * standard_error),
    span("estimate", error, error),
  );
}

function parameterRow(entry, reach, traceable) {
  const { parameter, moment, error, tolerance } = entry;
  const isEss = moment === "mixing";
  return element(
    "tr",
    { class: isOutside(entry) ? "outside" : "inside" },
    element("td", { class: "name" }, (traceable.includes(parameter) ? traceButton : userText)(parameter)),
    element("td", {}, isEss ? "mixing ESS" : moment),
    number(errorText(moment, error)),
    hasScale(entry)
      ? forest(entry, reach)
      : element("td", { class: "note" }, isEss && `needs ${ess(tolerance)}`),
  );
}

export function showParameters({ report, traceable }) {
  const worst = report.worst_parameters;
  const end = (p) => (Math.abs(p.error) + 2 * p.standard_error) / p.tolerance;
  const reach = Math.min(Math.max(1.5, ...worst.filter(hasScale).map(end)), 12);
  const rows = worst.map((entry) => parameterRow(entry, reach, traceable));
  byId("parameters").classList.toggle("long", worst.some(({ parameter }) => parameter.length > longestShortName));
  byId("parameters").classList.toggle("passed", report.verdict === "converged");
  show(
    "parameters",
    element("h2", {}, "Worst parameters"),
    worst.length === 0
      ? note("The parameters have not been checked.")
      : [
          table(["Parameter", "Check", ">Error", ""], rows),
          note("Bars: ± 2 standard errors. Band: the tolerance."),
        ],
  );
}

// Chains are numbered from 0, as in the server's messages and metrics.
function chainRow(chain, largestKsd) {
  return element(
    "tr",
    {},
    element("td", {}, String(chain.index)),
    number(whole(chain.draws)),
    number(element("span", { class: chain.divergent > 0 ? "caution" : "" }, whole(chain.divergent))),
    number(figure(chain.ksd)),
    graphic(element("rect", { y: "30%", height: "40%", width: percent(chain.ksd / largestKsd) })),
  );
}

export function showChains(report) {
  let chains = report.chains.map((chain, index) => ({ ...chain, index }));
  const crowded = chains.length > mostChains;
  if (crowded) {
    const concern = (chain) => (chain.draws === 0 ? Number.MAX_VALUE : (chain.ksd ?? 0));
    chains = chains.sort((a, b) => concern(b) - concern(a)).slice(0, mostChains);
  }
  const largestKsd = Math.max(Number.MIN_VALUE, ...chains.map((chain) => chain.ksd ?? 0));
  const rows = chains.map((chain) => chainRow(chain, largestKsd));
  const all = whole(report.chains.length);
  show(
    "chains",
    element("h2", {}, "Chains"),
    table(["Chain", ">Draws", ">Divergent", ">KSD", ""], rows),
    crowded && note(`${mostChains} of ${all}: those with no draws, then those with the largest KSD.`),
  );
}
