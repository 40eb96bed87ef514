// The worst parameters and the chains.

import { element, show, userText } from "./dom.js";
import { figure, whole } from "./format.js";

const mostChains = 16;

const percent = (share) => `${(100 * share).toFixed(2)}%`;
const note = (text) => element("p", { class: "note" }, text);
const number = (text) => element("td", { class: "number" }, text);
const graphic = (...shapes) =>
  element("td", { class: "graphic" }, element("svg", { "aria-hidden": true }, ...shapes));

// Headings that begin with ">" are over numbers.
function table(headings, rows) {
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

function errorText({ moment, error }) {
  // Wrong scores can imply a negative variance.
  if (moment === "variance" && error < -1) return "< −100%";
  const sign = error < 0 ? "−" : "+";
  const size = Math.abs(error);
  return moment === "mean" ? `${sign}${figure(size, 2)} sd` : `${sign}${figure(100 * size, 2)}%`;
}

// One row of a forest plot, in units of the row's tolerance, from -reach to reach.
function parameterRow(parameter, reach) {
  const { error, standard_error, tolerance } = parameter;
  const at = (value) => percent(0.5 + Math.max(-0.5, Math.min(0.5, value / tolerance / reach / 2)));
  const span = (kind, from, to) =>
    element("line", { class: kind, x1: at(from), x2: at(to), y1: "50%", y2: "50%" });
  return element(
    "tr",
    { class: Math.abs(error) > tolerance ? "outside" : "inside" },
    element("td", { class: "name" }, userText(parameter.parameter)),
    element("td", {}, parameter.moment),
    number(errorText(parameter)),
    graphic(
      span("tolerance", -tolerance, tolerance),
      element("line", { class: "zero", x1: "50%", x2: "50%", y1: 0, y2: "100%" }),
      span("interval", error - 2 * standard_error, error + 2 * standard_error),
      span("estimate", error, error),
    ),
  );
}

export function showParameters({ worst_parameters: worst }) {
  const ends = worst.map((p) => (Math.abs(p.error) + 2 * p.standard_error) / p.tolerance);
  const reach = Math.min(Math.max(1.5, ...ends), 12);
  const rows = worst.map((parameter) => parameterRow(parameter, reach));
  show(
    "parameters",
    element("h2", {}, "Worst parameters"),
    worst.length === 0
      ? note("Means and variances have not been checked.")
      : [
          table(["Parameter", "Moment", ">Error", ""], rows),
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
