// KSD against draws on log-log axes. Dygraphs writes its labels as HTML, so it never gets a name.

import { byId, element, show } from "./dom.js";
import { count, figure } from "./format.js";

// Its legend needs inline styles, which the page's security policy forbids.
Dygraph.PLUGINS = Dygraph.PLUGINS.filter((plugin) => plugin !== Dygraph.Plugins.Legend);

const compact = new Intl.NumberFormat("en-US", { notation: "compact" });

let graph = null;
let points = []; // Each is [draws, KSD, KSD of independent draws].
let drawn = ""; // The points and the colours on the canvas.

const color = (name) => getComputedStyle(document.body).getPropertyValue(name).trim();

// Ticks at 1, 2 and 5 times the powers of ten; where those would crowd, at powers alone.
function logTicker(spacing, label) {
  return (low, high, pixels) => {
    const perDecade = pixels / Math.log10(high / low);
    const multiples = perDecade > 3.3 * spacing ? [1, 2, 5] : [1];
    const stride = Math.max(1, Math.ceil(spacing / perDecade));
    const ticks = [];
    for (let power = Math.floor(Math.log10(low)); power <= Math.log10(high); power += stride) {
      ticks.push(...multiples.map((multiple) => Number(`${multiple}e${power}`)));
    }
    return ticks.filter((v) => v >= low && v <= high).map((v) => ({ v, label: label(v) }));
  };
}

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
  const values = points.flatMap((point) => point.slice(1)).filter((value) => value !== null);
  const [first, last] = [points[0][0], points.at(-1)[0]];
  return {
    labels: ["draws", "ksd", "independent"],
    series: {
      ksd: { color: colors.measured, strokeWidth: 2.5 },
      independent: { color: colors.independent, strokeWidth: 1.5, strokePattern: [6, 4] },
    },
    axes: {
      x: { logscale: true, ticker: logTicker(44, compact.format), axisLabelWidth: 40 },
      y: {
        logscale: true,
        ticker: logTicker(24, (v) => (v < 1e-3 || v >= 1e5 ? v.toExponential() : String(v))),
        valueRange: [Math.min(...values) / 1.6, Math.max(...values) * 1.6],
        axisLabelWidth: 38,
      },
    },
    dateWindow: [first, Math.max(last * 1.2, first * 10)],
    axisLabelFontSize: 12,
    axisLineColor: colors.grid,
    gridLineColor: colors.grid,
    gridLineWidth: 1,
    rightGap: 12,
    interactionModel: {}, // Dragging scrolls the page.
    highlightCallback: (_event, _x, _points, row) => showLegend(points[row]),
    unhighlightCallback: () => showLegend(points.at(-1)),
  };
}

function pointsOf({ history, report }) {
  // The history has a point for each 5% of growth, so the report may be further.
  const all = report.draws > (history.at(-1)?.draws ?? 0) ? [...history, report] : history;
  return all
    .filter((point) => point.ksd > 0)
    .map(({ draws, ksd, independent_ksd }) => [draws, ksd, independent_ksd || null]);
}

export function showChart(run) {
  points = pointsOf(run);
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
  if (points.length === 0) return;
  if (graph === null) {
    graph = new Dygraph(byId("chart"), points, options(colors));
    new ResizeObserver(() => byId("chart").clientWidth > 0 && graph.resize()).observe(byId("chart"));
  } else {
    graph.updateOptions({ file: points, ...options(colors) });
  }
}
