// The chosen runs laid over each other, in the one frame that the server computes for them.

import { byId, element, show, userText } from "./dom.js";
import { figure, whole } from "./format.js";
import { color, logAxes, plotter } from "./log_axes.js";
import { StandingQuestion } from "./server.js";
import { cautions, table } from "./tables.js";

const headings = [">Rank", "Run", ">Draws", ">Error", ">KSD", ">Bias", ">Noise", ">Tied with"];

const question = new StandingQuestion("comparison.json", hear);
const plot = plotter(byId("overlay"));
let chosen = [];
let comparison = null;

const note = (...text) => element("p", { class: "note" }, ...text);
const number = (text) => element("td", { class: "number" }, text);

// A run keeps its colour when its rank changes.
function line(run) {
  const rankOf = (name) => comparison.runs.find((other) => other.name === name).rank;
  const key = element("span", { class: `key chain-${chosen.indexOf(run.name)}` }, userText(run.name));
  return element(
    "tr",
    {},
    number(String(run.rank)),
    element("td", { class: "name" }, key),
    number(whole(run.draws)),
    ["error", "ksd", "bias", "noise"].map((part) => number(`${figure(run[part])} (${figure(run[`${part}_se`], 2)})`)),
    number(run.tied_with.map(rankOf).join(", ") || "–"),
  );
}

function differences(runs) {
  const rows = runs[0].estimates.map(({ name }, place) =>
    element(
      "tr",
      {},
      element("td", {}, userText(name)),
      runs.map(({ estimates }) => number(`${figure(estimates[place].mean)} (${figure(estimates[place].sd, 3)})`)),
    ),
  );
  return table(["Mean (SD), by rank", ...runs.map((run) => `>${run.rank}`)], rows);
}

function drawCurves(runs) {
  const curves = runs.map((run) => new Map(run.curve.map(({ draws, ksd }) => [draws, ksd || null])));
  const places = [...new Set(curves.flatMap((curve) => [...curve.keys()]))].sort((a, b) => a - b);
  const points = places.map((draws) => [draws, ...curves.map((curve) => curve.get(draws) ?? null)]);
  plot(points, {
    ...logAxes(points, color("--line")),
    labels: ["draws", ...runs.map((run) => String(run.rank))],
    colors: [...byId("ranking").querySelectorAll(".key")].map((key) => color("--chain", key)),
    strokeWidth: 2,
    connectSeparatedPoints: true,
  });
}

function draw() {
  const { conclusion, runs, warnings, frame_of: frame, exact } = comparison;
  show(
    "ranking",
    element("p", { class: "statement" }, userText(conclusion)),
    element("div", { class: "wide" }, table(headings, runs.map(line))),
    note(
      "Error is that of the estimates, in standard deviations. KSDs are of the kept draws of all chains, ",
      frame ? element("span", {}, "in the frame of ", userText(frame)) : "unscaled",
      !exact && " and from a sketch",
      ". Standard errors are in brackets. More draws remove the noise and leave the bias.",
      " Below: each run's KSD against its draws.",
    ),
    element("div", { class: "wide" }, differences(runs)),
    cautions(warnings),
  );
  byId("overlay").hidden = false;
  drawCurves(runs);
}

function say(...text) {
  comparison = null;
  byId("overlay").hidden = true;
  show("ranking", note(...text));
}

function hear(answer) {
  if (answer.error) {
    say("No comparison: ", userText(answer.error));
  } else if (answer.pending === undefined) {
    comparison = answer;
    draw();
  } else if (comparison === null) {
    say(`Comparing… ${Math.floor(100 * answer.pending)}%`);
  }
}

// `states` change whenever one of these runs does.
export function showComparison(names, states) {
  byId("comparison").hidden = names.length === 0;
  if (JSON.stringify(names) !== JSON.stringify(chosen)) {
    chosen = names;
    question.forget();
    say(names.length === 1 ? "Tick another run of the same target." : "Comparing…");
  }
  if (names.length < 2) return;
  question.keepUp(Object.fromEntries(names.map((name, place) => [`run${place}`, name])), states);
}
