// KSD against draws on log-log axes.

import { byId, element, show } from "./dom.js";
import { count, figure } from "./format.js";
import { color, logAxes, plotter } from "./log_axes.js";

const plot = plotter(byId("chart"));
let points = []; // Each is [draws, KSD, KSD of independent draws].
let drawn = ""; // The points and the colours on the canvas.

function showLegend([draws, ksd, independent] = [0, null, null]) {
  const key = (kind, label, value) =>
    element("span", { class: `key ${kind}` }, `${label} `, element("b", {}, figure(value)));
  show(
    "legend",
    key("measured", "This run", ksd),
    key("independent", "Independent draws", independent),
  );
  show("pointed", `at ${count(draws, "draw")}`);
}

function options(colors) {
  return {
    ...logAxes(points, colors.grid),
    labels: ["draws", "ksd", "independent"],
    series: {
      ksd: { color: colors.measured, strokeWidth: 2.5 },
      independent: { color: colors.independent, strokeWidth: 1.5, strokePattern: [6, 4] },
    },
    highlightCallback: (_event, _x, _points, row) => showLegend(points[row]),
    unhighlightCallback: () => showLegend(points.at(-1)),
  };
}

export function showChart(run) {
  points = run.curve.map(({ draws, ksd, independent_ksd }) => [draws, ksd, independent_ksd]);
  byId("chart").hidden = points.length === 0;
  show(
    "chart-note",
    points.length === 0
      ? "There is no KSD yet."
      : "Draws of all chains, burn-in included. A correct sampler comes to fall in parallel " +
          "with the dashed line; a biased one levels off.",
  );
  const colors = { measured: color("--accent"), independent: color("--faint"), grid: color("--line") };
  const wanted = JSON.stringify([points, colors]);
  if (wanted === drawn) return;
  drawn = wanted;
  showLegend(points.at(-1));
  if (points.length > 0) plot(points, options(colors));
}
