// The chains' traces of the parameter or quantity that the reader picks.

import { byId, element, show, userText } from "./dom.js";
import { count, figure, whole } from "./format.js";
import { fetchJson, SlowQuestion } from "./server.js";

const leastPauseMs = 2000;

const question = new SlowQuestion();
let run = null;
let picked = null;
let askedAt = { draws: null, time: 0 };
let nextAskMs = 0; // Reading the store takes at most a tenth of the time.

const storedDraws = () => run.report.draws + run.report.backlog;
const note = (...text) => element("p", { class: "note" }, ...text);

const known = (chains) => chains.flat().filter((value) => value !== null);

// A line for each stretch of known values. The line's cap shows a stretch of one.
function stretches(chain, height) {
  const points = chain.map((value, at) => (value === null ? "|" : `${at},${height(value)}`));
  const parts = points.join(" ").split("|").map((part) => part.trim()).filter(Boolean);
  return parts.map((part) => (part.includes(" ") ? part : `${part} ${part}`));
}

function picture({ stride, chains, is_quantity: isQuantity }) {
  const values = known(chains);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const last = Math.max(1, ...chains.map((chain) => chain.length - 1));
  const height = (value) => (high > low ? (100 * (high - value)) / (high - low) : 50).toFixed(2);
  const burnIn = Math.min((run.report.first_kept_draw ?? 0) / stride, last);
  const lines = chains.flatMap((chain, index) =>
    stretches(chain, height).map((points) => element("polyline", { class: `chain-${index}`, points })),
  );
  // Enough digits to tell the ends apart.
  const digits = Math.ceil(Math.log10(Math.max(-low, high) / (high - low))) + 3;
  const label = (value) => element("span", {}, figure(value, digits < 16 ? Math.max(digits, 3) : 4));
  const some = chains.length < run.report.chains.length;
  return [
    element(
      "p",
      { class: "legend" },
      element("b", {}, userText(picked)),
      chains.map((_, index) => element("span", { class: `key chain-${index}` }, `chain ${index}`)),
    ),
    element(
      "div",
      { class: "traces" },
      element("div", { class: "scale note" }, label(high), label(low)),
      element(
        "svg",
        { viewBox: `0 0 ${last} 100`, preserveAspectRatio: "none", role: "img", "aria-label": "Traces" },
        element("rect", { width: burnIn, height: 100 }),
        lines,
      ),
      element("div", { class: "span note" }, element("span", {}, "0"), `draw ${whole(last * stride)}`),
    ),
    note(
      isQuantity ? "A quantity, as the sampler sent it." : "Unconstrained values.",
      values.length < chains.flat().length && " Gaps are unknown values.",
      stride > 1 && ` One draw in ${whole(stride)}.`,
      burnIn > 0 && " The burn-in is shaded.",
      some && ` The first ${chains.length} of ${count(run.report.chains.length, "chain")}.`,
    ),
  ];
}

function ask() {
  askedAt = { draws: storedDraws(), time: performance.now() };
  nextAskMs = Infinity;
  question.ask("traces.json", { name: run.report.run, parameter: picked }, (answer) => {
    if (answer.pending !== undefined) return;
    const now = performance.now();
    nextAskMs = now + Math.max(leastPauseMs, 10 * (now - askedAt.time));
    if (answer.error) show("traces", note("No traces: ", userText(answer.error)));
    else if (answer.chains.flat().length === 0) show("traces", note("There are no draws yet."));
    else if (known(answer.chains).length === 0) show("traces", note("None of its values is known."));
    else show("traces", picture(answer));
  });
}

function pick(parameter) {
  byId("picked").value = parameter;
  picked = parameter || null;
  question.forget();
  show("traces", note(picked === null ? "Pick a parameter here, or in a table." : "Reading the draws…"));
  if (picked !== null) ask();
}

async function suggest() {
  const search = byId("picked").value;
  const names = await fetchJson("names.json", { name: run.report.run, search }).catch(() => null);
  if (search !== byId("picked").value) return;
  show("names", (names ?? []).map((value) => element("option", { value })));
}

// A parameter's name, as a button that shows its traces.
export const traceButton = (name, label = name) =>
  element("button", { class: "pick", value: name, title: "Show its traces" }, userText(label));

export function showTraces(latest) {
  const isOther = latest.incarnation !== run?.incarnation;
  run = latest;
  if (isOther) {
    show("quantities", run.first_quantities.map((name) => traceButton(name)));
    pick(run.first_quantities[0] ?? "");
  } else if (picked !== null && askedAt.draws !== storedDraws() && performance.now() > nextAskMs) {
    ask();
  }
}

byId("picked").addEventListener("focus", suggest);
byId("picked").addEventListener("input", suggest);
byId("picked").addEventListener("change", () => pick(byId("picked").value));
byId("run").addEventListener("click", ({ target }) => {
  const button = target.closest("button.pick");
  if (button === null) return;
  pick(button.value);
  byId("trace-card").scrollIntoView({ block: "nearest" });
});
