// The posterior's summary, which the server computes from the stored draws.

import { byId, element, show, userText } from "./dom.js";
import { count, ess, estimate, figure, rHat, toPlace, whole, withError } from "./format.js";
import { StandingQuestion } from "./server.js";
import { cautions, table } from "./tables.js";
import { traceButton } from "./traces.js";

const mostRows = 20;
const mostConstants = 3;

const question = new StandingQuestion("summary.json", hear);
let incarnation = null;
let summary = null;

const note = (...text) => element("p", { class: "note" }, ...text);

// Each estimate's key and heading. Without an error, nothing says that the corrected figure is the better one.
function estimateColumns({ parameters, interval }) {
  const withRaw = parameters.some((row) => row.mean_se === null && row.order + row.sd_order > 0);
  const tail = 50 * (1 - interval);
  return {
    mean: ">Mean",
    sd: ">SD",
    ...(withRaw && { raw_mean: ">Raw mean", raw_sd: ">Raw SD" }),
    lower: `>${figure(tail, 6)}%`,
    q50: ">50%",
    upper: `>${figure(100 - tail, 6)}%`,
  };
}

function line(row, columns) {
  const scale = Math.min(row.raw_sd, row.q95 - row.q5) || row.raw_sd;
  const estimates = Object.keys(columns).map((key) => estimate(row[key], row[`${key}_se`], scale));
  return element(
    "tr",
    {},
    element("td", { class: "name" }, traceButton(row.name)),
    [...estimates, rHat(row.r_hat), ess(row.bulk_ess), ess(row.tail_ess)].map((text) =>
      element("td", { class: "number" }, text),
    ),
  );
}

function leftOut(constants) {
  const shown = constants.slice(0, mostConstants).map(({ name, mean }) => `${name} = ${figure(mean, 6)}`);
  const more = constants.length - shown.length;
  return [" Left out, since they never varied: ", userText(shown.join(", ")), more ? ` and ${whole(more)} more.` : "."];
}

function modesTable(modes) {
  const modeLine = ({ description, share, mass, mass_se: error }) =>
    element(
      "tr",
      {},
      element("td", {}, userText(description)),
      [toPlace(share, -3), mass === null ? "unknown" : withError(mass, error)].map((text) =>
        element("td", { class: "number" }, text),
      ),
    );
  return element("div", { class: "wide modes" }, table(["Mode", ">Share of draws", ">Mass"], modes.map(modeLine)));
}

function evidence({ log_evidence: value, log_evidence_se: error, log_evidence_note: remark }) {
  const text = value === null ? remark : `${withError(value, error)} (${remark})`;
  return element("p", { class: "evidence" }, "Log evidence: ", userText(text));
}

function draw() {
  const { parameters, draws, first_kept_draw: burnIn, warnings } = summary;
  const search = byId("estimate-filter").value.toLowerCase();
  const rows = parameters.filter((row) => row.name.toLowerCase().includes(search));
  byId("estimate-filter").hidden = parameters.length <= mostRows;
  const columns = estimateColumns(summary);
  const headings = ["Variable", ...Object.values(columns), ">R-hat", ">Bulk ESS", ">Tail ESS"];
  const lines = rows.slice(0, mostRows).map((row) => line(row, columns));
  show(
    "estimates",
    cautions(warnings),
    element("div", { class: "wide" }, table(headings, lines)),
    note(
      `Summary of ${count(draws, "draw")}`,
      burnIn > 0 ? `, after a burn-in of ${whole(burnIn)} per chain.` : ".",
      summary.unconstrained && " Parameters are on the sampler's unconstrained scale.",
      parameters.some((row) => row.q50_se !== null) && " Standard errors are in brackets.",
      " Mean and SD are corrected by the scores where that helps.",
      summary.constants.length > 0 && leftOut(summary.constants),
      rows.length > mostRows && ` The first ${mostRows} of ${whole(rows.length)}.`,
    ),
    summary.modes.length > 0 && modesTable(summary.modes),
    summary.log_evidence_note !== "" && evidence(summary),
  );
}

function say(...text) {
  summary = null;
  byId("estimate-filter").hidden = true;
  show("estimates", note(...text));
}

function hear(answer) {
  if (answer.error) {
    say("No summary: ", userText(answer.error));
  } else if (answer.pending === undefined) {
    summary = answer;
    draw();
  } else if (summary === null) {
    say(`Computing… ${Math.floor(100 * answer.pending)}%`);
  }
}

export function showEstimates(run) {
  if (run.incarnation !== incarnation) {
    incarnation = run.incarnation;
    question.forget();
    byId("estimate-filter").value = "";
    say("There are no draws yet.");
  }
  const { run: name, draws, verdict, last_look: look } = run.report;
  if (draws > 0) question.keepUp({ name }, [draws, verdict, look]);
}

byId("estimate-filter").addEventListener("input", draw);
