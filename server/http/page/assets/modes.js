// Each mode's share of the draws, beside its true mass.

import { byId, element, show, userText } from "./dom.js";
import { share } from "./format.js";
import { graphic, number, percent, table } from "./tables.js";

const upperEnd = ({ mass, mass_se }) => (mass ?? 0) + 2 * (mass_se ?? 0);

function bars(mode, widest) {
  const at = (value) => percent(Math.max(value, 0) / widest);
  const drawn = element("rect", { class: "share", y: 0, height: "46%", width: at(mode.share) });
  if (mode.mass === null) return graphic(drawn);
  const [low, high] = [2 * mode.mass - upperEnd(mode), upperEnd(mode)];
  return graphic(
    drawn,
    element("rect", { class: "mass", y: "54%", height: "46%", width: at(mode.mass) }),
    element("line", { class: "interval", x1: at(low), x2: at(high), y1: "77%", y2: "77%" }),
  );
}

export function showModes({ modes }) {
  byId("modes").hidden = modes.length === 0;
  const widest = Math.max(...modes.flatMap((mode) => [mode.share, upperEnd(mode)]));
  const rows = modes.map((mode) =>
    element(
      "tr",
      { class: "inside" },
      element("td", { class: "name" }, userText(mode.description)),
      [mode.share, mode.mass, mode.mass_se].map((value) => number(share(value))),
      bars(mode, widest),
    ),
  );
  const key = (kind, text) => element("span", { class: `key ${kind}` }, text);
  show(
    "modes",
    element("h2", {}, "Modes"),
    element("div", { class: "wide" }, table(["Where", ">Share", ">Mass", ">Std. error", ""], rows)),
    element(
      "p",
      { class: "legend note" },
      key("share", "Share of the draws"),
      modes.some(({ mass }) => mass !== null)
        ? key("mass", "True mass, ± 2 standard errors")
        : "The true masses are unknown.",
    ),
  );
}
