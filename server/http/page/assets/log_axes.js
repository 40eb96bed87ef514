// Dygraphs on log-log axes. It writes its labels as HTML, so it never gets a name.

// Its legend needs inline styles, which the page's security policy forbids.
Dygraph.PLUGINS = Dygraph.PLUGINS.filter((plugin) => plugin !== Dygraph.Plugins.Legend);

const compact = new Intl.NumberFormat("en-US", { notation: "compact" });

export const color = (name, node = document.body) => getComputedStyle(node).getPropertyValue(name).trim();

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

// The options for points [draws, value or null, ...], in order of draws.
export function logAxes(points, gridColor) {
  const values = points.flatMap((point) => point.slice(1)).filter((value) => value !== null);
  const [first, last] = [points[0][0], points.at(-1)[0]];
  return {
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
    axisLineColor: gridColor,
    gridLineColor: gridColor,
    gridLineWidth: 1,
    rightGap: 12,
    interactionModel: {}, // Dragging scrolls the page.
  };
}

// Returns a function that draws points in this node, at whatever width the node has.
export function plotter(node) {
  let graph = null;
  return (points, options) => {
    if (graph === null) {
      graph = new Dygraph(node, points, options);
      new ResizeObserver(() => node.clientWidth > 0 && graph.resize()).observe(node);
    } else {
      graph.updateOptions({ file: points, ...options });
    }
  };
}
