// The list of runs.

import { byId, element, show, userText } from "./dom.js";
import { count, verdictWord, whole } from "./format.js";

const fewRuns = 8; // No search is needed for these.

function row(run, current) {
  const address = `#${new URLSearchParams({ run: run.name })}`;
  const verdict = verdictWord(run, run.active);
  return element(
    "li",
    {},
    element(
      "a",
      { href: address, title: run.name, "aria-current": run.name === current },
      element("span", { class: "name" }, userText(run.name)),
      element("span", { class: `badge ${verdict}` }, verdict),
      element(
        "span",
        { class: "note" },
        count(run.draws, "draw"),
        run.warnings > 0 && element("b", { class: "caution" }, ` · ${count(run.warnings, "warning")}`),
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
}
