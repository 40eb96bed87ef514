// The top of a run: its verdict, the reason, and what is still needed.

import { element, show, userText } from "./dom.js";
import { count, date, duration, ess, figure, rHat, verdictWord, whole } from "./format.js";

const headlines = {
  running: "No verdict yet",
  idle: "No verdict yet",
  undecided: "Undecided",
  converged: "Converged",
  biased: "Biased",
  stopped: "Stopped without a verdict",
};

const paragraph = (...text) => element("p", {}, ...text);

// The server's sentences may begin with a parameter's name, so their case is left alone. What they
// have in backticks is a setting.
function reason(text) {
  const parts = text.split(/`([a-z_]+(?: = [^`]+)?)`/);
  const nodes = parts.map((part, index) => (index % 2 ? element("code", {}, part) : part));
  return element("bdi", { class: "reason", dir: "ltr" }, nodes);
}

function activity({ report, open_streams, idle_seconds }) {
  const parts = [];
  if (open_streams > 0) parts.push(`${whole(open_streams)} connected`);
  if (report.backlog > 0) parts.push(`${count(report.backlog, "draw")} still to be summed`);
  if (report.draws + report.backlog > 0 && (open_streams === 0 || idle_seconds >= 10)) {
    parts.push(`last draw ${duration(idle_seconds)} ago`);
  }
  return parts;
}

function heading(run) {
  const { report } = run;
  const facts = [count(run.dimension, "parameter"), count(report.chains.length, "chain")];
  if (run.quantities > 0) facts.splice(1, 0, `${whole(run.quantities)} ${run.quantities === 1 ? "quantity" : "quantities"}`);
  return [
    element("h1", {}, userText(report.run)),
    element("p", { class: "note" }, [...facts, `created ${date(run.created_unix_ms)}`, ...activity(run)].join(" · ")),
  ];
}

function advice(report) {
  const when = `Decided at ${count(report.decided_at, "draw")} per chain.`;
  if (report.verdict === "biased") {
    return `${when} More draws will not mend this: check the sampler and its scores.`;
  }
  return report.first_kept_draw > 0
    ? `${when} Discard the first ${whole(report.first_kept_draw)} of each chain as burn-in.`
    : `${when} There is no burn-in to discard.`;
}

function outlook({ verdict, last_look, draws_needed }, word) {
  if (verdict !== "running") return null;
  if (draws_needed === null) return word === "undecided" ? "more draws alone may not decide it" : null;
  const length = count((last_look ?? 0) + draws_needed, "draw");
  return `it ${word === "undecided" ? "would need" : "needs"} about ${length} per chain in all`;
}

function verdictBanner({ report, active }) {
  const word = verdictWord(report, active);
  const decided = report.verdict === "converged" || report.verdict === "biased";
  const sequel = decided ? reason(report.reason) : outlook(report, word);
  const idle = report.verdict === "running" && !active;
  const blockers = report.blockers.map(({ message }) => element("li", {}, reason(message)));
  const stoppedOtherwise = report.stop_cause !== "none" && report.stop_cause !== "verdict";
  return element(
    "section",
    { class: `verdict ${word}` },
    element(
      "p",
      { class: "statement" },
      element("strong", {}, headlines[word], sequel && ": "),
      sequel,
    ),
    decided ? paragraph(advice(report)) : element("ul", {}, blockers),
    idle && paragraph("No chain is connected, so no draws are arriving."),
    stoppedOtherwise && paragraph("The chains were told to stop: ", reason(report.stop_message)),
    decided && report.stop_cause === "none" && paragraph("The chains were not told to stop."),
  );
}

function warning({ code, message }, report) {
  const text = message === report.reason ? "as above" : message;
  return element("p", { class: "warning" }, element("code", {}, code), " ", reason(text));
}

function tile(label, value, ...details) {
  return element("div", { class: "card tile" }, element("h2", {}, label), value, ...details);
}

function amount(value, unit) {
  return element("p", { class: "amount" }, element("b", {}, value), unit && ` ${unit}`);
}

const remark = (text) => element("p", { class: "note" }, text);

// Green only with the verdict: a figure that has reached its target says little on its own.
function essTile(label, value, target, { verdict }, meaning) {
  const met = verdict === "converged" && value >= target;
  return tile(
    label,
    amount(ess(value), met ? `≥ ${ess(target)} ✓` : `of ${ess(target)}`),
    element("progress", {
      class: met ? "met" : "short",
      max: target,
      value: Math.min(value ?? 0, target),
      "aria-label": label,
    }),
    remark(meaning),
  );
}

function drawsTile({ draws, last_look }) {
  const judged = last_look === null ? "" : ` Judged on ${whole(last_look)} per chain.`;
  return tile("Draws", amount(whole(draws), null), remark(`Over all chains.${judged}`));
}

function ksdTile({ ksd, independent_ksd, exact }) {
  return tile(
    exact ? "KSD" : "KSD (approximate)",
    amount(figure(ksd), null),
    ksd !== null &&
      independent_ksd > 0 &&
      remark(`Independent draws would give ${figure(independent_ksd)}.`),
  );
}

function settingsLine(changed) {
  const text = (value) => (Array.isArray(value) ? value.map(({ name, mcse }) => `${name}=${mcse}`).join(", ") : value);
  const words = Object.entries(changed).map(([name, value]) => `${name} = ${text(value)}`);
  return `Settings: ${words.join(" · ") || "the defaults"}`;
}

export function showSummary(run) {
  const { report } = run;
  const worstRHat = report.max_r_hat === null ? "" : ` R\u2011hat is ${rHat(report.max_r_hat)} at worst.`;
  const mixing = `Of the slowest parameter.${worstRHat}`;
  const resolved =
    report.resolution === null ? "" : ` Means are checked to ${report.resolution.toFixed(2)} sd.`;
  show("heading", heading(run));
  show("verdict", verdictBanner(run));
  show("warnings", report.warnings.map((notice) => warning(notice, report)));
  show(
    "progress",
    essTile("Stein ESS", report.stein_ess, report.target_ess, report, `How well the kept draws fit.${resolved}`),
    essTile("Mixing ESS", report.mixing_ess, report.target_mixing_ess, report, mixing),
    drawsTile(report),
    ksdTile(report),
  );
  show("settings", userText(settingsLine(run.changed_settings)));
}
