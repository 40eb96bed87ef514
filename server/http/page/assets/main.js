// Asks the server once a second, and shows the run that the address names after "#run=".

import { showChart } from "./chart.js";
import { byId, element, show, userText } from "./dom.js";
import { showList } from "./list.js";
import { showSummary } from "./summary.js";
import { showChains, showParameters } from "./tables.js";

const pauseMs = 1000;
const patienceMs = 10000;

let defaultRun = null; // Shown while the address names none. It stays for as long as it exists.
let newestRefresh = 0;
let timer = 0;
let lastAnswer = new Date();

// Null for an unknown run.
async function fetchJson(file, query) {
  // Not relative to the document, whose address may hold a password that fetch() would refuse.
  const url = new URL(`page/${file}`, location.origin + location.pathname);
  url.search = new URLSearchParams(query);
  const response = await fetch(url, { signal: AbortSignal.timeout(patienceMs) });
  if (response.status === 404 && "name" in query) return null;
  if (!response.ok) throw new Error(`HTTP status ${response.status}`);
  return response.json();
}

async function load() {
  const chosen = new URLSearchParams(location.hash.slice(1)).get("run") || null;
  const list = await fetchJson("runs.json", { search: byId("search").value });
  const name = chosen ?? defaultRun ?? list.runs[0]?.name ?? null;
  const run = name === null ? null : await fetchJson("run.json", { name });
  if (chosen === null) defaultRun = run === null ? null : name;
  return { chosen, list, run };
}

function render({ chosen, list, run }) {
  showList(list, run?.report.run);
  byId("run").hidden = run === null;
  byId("missing").hidden = run !== null || chosen === null;
  byId("welcome").hidden = list.stored > 0 || chosen !== null;
  document.title = run ? `${run.report.verdict} · ${run.report.run} · ksdmon` : "ksdmon";
  if (run !== null) {
    showSummary(run);
    showParameters(run.report);
    showChains(run.report);
    showChart(run);
  } else if (chosen !== null) {
    show(
      "missing",
      element("h1", {}, "No run named ", userText(chosen)),
      element("p", {}, "It was deleted, has not started yet, or is on another server."),
    );
  }
}

function showOutage(error) {
  byId("outage").hidden = error === null;
  if (error === null) {
    lastAnswer = new Date();
    return;
  }
  const since = lastAnswer.toLocaleTimeString();
  show("outage", `Out of date: no answer since ${since} (${error.message}). Trying again.`);
}

async function refresh() {
  clearTimeout(timer);
  const turn = ++newestRefresh;
  const answer = await load().catch((error) => ({ error }));
  if (turn !== newestRefresh) return; // A click has overtaken this one.
  timer = setTimeout(refresh, pauseMs);
  showOutage(answer.error ?? null);
  if (!answer.error) render(answer);
}

addEventListener("hashchange", refresh);
byId("search").addEventListener("input", refresh);
document.addEventListener("visibilitychange", refresh);
refresh();
