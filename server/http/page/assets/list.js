// The list of runs.

import { addressWith, readAddress } from "./address.js";
import { byId, element, show, userText } from "./dom.js";
import { count, date, verdictWord, whole } from "./format.js";

const fewRuns = 8; // No search is needed for these.

function row(run, current) {
  const verdict = verdictWord(run, run.active);
  return element(
    "li",
    {},
    element("input", { type: "checkbox", value: run.name, title: "Compare", "aria-label": `Compare ${run.name}` }),
    element(
      "a",
      { href: addressWith({ run: run.name }), title: run.name, "aria-current": run.name === current },
      element("span", { class: "name" }, userText(run.name)),
      element("span", { class: `badge ${verdict}` }, verdict),
      element(
        "span",
        { class: "note" },
        element("time", {}, date(run.created_unix_ms)),
        ` · ${count(run.draws, "draw")}`,
        run.warnings > 0 && element("b", { class: "caution" }, count(run.warnings, "warning")),
      ),
    ),
  );
}

function unlisted({ stored, matching, runs }) {
  if (matching > runs.length) return `${whole(matching - runs.length)} more: search by name.`;
  return matching === 0 && stored > 0 ? "No run has that in its name." : null;
}

export function showList(list, current) {
  byId("search").hidden = list.stored <= fewRuns && byId("search").value === "";
  show("runs", list.runs.map((run) => row(run, current)));
  show("unlisted", unlisted(list));
  const { compared } = readAddress();
  for (const box of byId("runs").querySelectorAll("input")) {
    box.checked = compared.includes(box.value);
    box.hidden = list.stored < 2;
  }
}

byId("runs").addEventListener("change", ({ target }) => {
  const others = readAddress().compared.filter((name) => name !== target.value);
  location.hash = addressWith({ compared: target.checked ? [...others, target.value] : others });
});
