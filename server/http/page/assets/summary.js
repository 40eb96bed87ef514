// The top of a run: its verdict, the reason, and what is still needed.

import { element, show, userText } from "./dom.js";
import { count, duration, figure, roughly, whole } from "./format.js";

const headlines = {
  running: "No verdict yet",
  converged: "Converged",
  biased: "Biased",
  stopped: "Stopped without a verdict",
};

const paragraph = (...text) => element("p", {}, ...text);

// The server's sentences may begin with a parameter's name, so their case is left alone.
const reason = (text) => element("bdi", { class: "reason", dir: "ltr" }, text);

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
  return [
    element("h1", {}, userText(report.run)),
    element("p", { class: "note" }, [...facts, ...activity(run)].join(" · ")),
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

// Null where more draws may never do.
function outlook({ verdict, chains, last_look, draws_needed }) {
  if (verdict !== "running" || draws_needed === null) return null;
  // The estimate counts from the last look, which the slowest chain may have passed.
  const shortest = chains.reduce((least, chain) => Math.min(least, chain.draws), Infinity);
  const more = Math.max((last_look ?? 0) + draws_needed - shortest, 1);
  return `about ${count(roughly(more), "more draw")} per chain to go`;
}

function verdictBanner({ report, active }) {
  const decided = report.verdict === "converged" || report.verdict === "biased";
  const sequel = decided ? reason(report.reason) : outlook(report);
  const idle = report.verdict === "running" && !active;
  const blockers = report.blockers.map(({ message }) => element("li", {}, reason(message)));
  const stoppedOtherwise = report.stop_cause !== "none" && report.stop_cause !== "verdict";
  return element(
    "section",
    { class: `verdict ${idle ? "idle" : report.verdict}` },
    element(
      "p",
      { class: "statement" },
      element("strong", {}, headlines[report.verdict], sequel && ": "),
      sequel,
    ),
    decided ? paragraph(advice(report)) : element("ul", {}, blockers),
    idle && paragraph("No chain is connected, so no draws are arriving."),
    stoppedOtherwise && paragraph("The chains were told to stop: ", reason(report.stop_message)),
    decided && report.stop_cause === "none" && paragraph("The chains were not told to stop."),
  );
}

function warning({ code, message }) {
  return element("p", { class: "warning" }, element("code", {}, code), " ", reason(message));
}

function tile(label, value, ...details) {
  return element("div", { class: "card tile" }, element("h2", {}, label), value, ...details);
}

function amount(value, unit) {
  return element("p", { class: "amount" }, element("b", {}, value), unit && ` ${unit}`);
}

const remark = (text) => element("p", { class: "note" }, text);

function essTile(label, value, target, meaning) {
  const met = value !== null && value >= target;
  return tile(
    label,
    amount(whole(met ? Math.round(value) : value), met ? `≥ ${whole(target)} ✓` : `of ${whole(target)}`),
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
      remark(`${figure(ksd / independent_ksd, 2)} times that of as many independent draws.`),
  );
}

function kernel({ base, imq_beta, matern_nu, moments, diffusion, diffusion_nu, scale }) {
  const bases = { imq: `IMQ (β = ${imq_beta})`, matern: `Matérn (ν = ${matern_nu})` };
  return [
    `Base kernel ${bases[base] ?? base}`,
    `moments ${moments}`,
    `diffusion ${diffusion}${diffusion === "student-t" ? ` (ν = ${diffusion_nu})` : ""}`,
    `scale ${scale}`,
  ].join(" · ");
}

export function showSummary(run) {
  const { report } = run;
  show("heading", heading(run));
  show("verdict", verdictBanner(run));
  show("warnings", report.warnings.map(warning));
  show(
    "progress",
    essTile("Stein ESS", report.stein_ess, report.target_ess, "How well the kept draws fit."),
    essTile("Mixing ESS", report.mixing_ess, report.target_ess / 2, "Of the slowest parameter."),
    drawsTile(report),
    ksdTile(report),
  );
  show("settings", kernel(run.settings));
}
