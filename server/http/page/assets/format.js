// Numbers in words, rounded as in the terminal and in Python. What is undefined is a dash.

const dash = "–";

export const whole = (value) => (value === null ? dash : value.toLocaleString("en-US"));

export const count = (value, noun) => `${whole(value)} ${noun}${value === 1 ? "" : "s"}`;

// As printf's %g.
export function figure(value, digits = 4) {
  if (value === null) return dash;
  const [mantissa, power] = value.toExponential(digits - 1).split("e").map(Number);
  if (power >= -4 && power < digits) return String(Number(value.toPrecision(digits)));
  return `${mantissa}e${power < 0 ? "-" : "+"}${String(Math.abs(power)).padStart(2, "0")}`;
}

const powerOf = (size) => Math.floor(Math.log10(size));

// Rounded so that its last digit counts 10^place.
export function toPlace(value, place) {
  const units = Math.floor(Math.abs(value) / 10 ** place + 0.5);
  const rounded = (value < 0 ? -units : units) * 10 ** place;
  if (place >= -8 && place <= 5) return rounded.toFixed(Math.max(-place, 0));
  return units === 0 ? "0" : rounded.toExponential(powerOf(units)).replace(/(?<=e.)\d$/, "0$&");
}

// An error has one digit, or two if the first is 1 or 2, and the value ends where it does. Without one, the value ends
// at a tenth of the deviation.
export function estimate(value, error, sd, form = (text, margin) => `${text} (${margin})`) {
  const step = error === null ? sd / 10 : error / 3;
  if (step <= 0) return figure(value, 6);
  const text = toPlace(value, powerOf(Math.max(step, 1e-14 * Math.abs(value))));
  return error === null ? text : form(text, toPlace(error, powerOf(step)));
}

export const withError = (value, error) => estimate(value, error, 1, (text, margin) => `${text} ± ${margin}`);

// Rounded down, so that 399.6 does not seem to have reached 400.
export const ess = (value) => (value >= 10 && value < 1e12 ? whole(Math.floor(value)) : figure(value, 2));

export const rHat = (value) => (value !== null && value < 1000 ? value.toFixed(3) : figure(value, 2));

export function share(value) {
  if (value === null) return dash;
  return value < 0.001 ? "< 0.1%" : `${(100 * value).toFixed(1)}%`;
}

const fixed = (value, decimals) => (value < 1e6 ? value.toFixed(decimals) : figure(value, 2));

// A standard error or a tolerance, in the moment's unit.
export function inUnit(moment, value) {
  if (value === null || moment === "mixing") return ess(value);
  if (moment === "variance") return `${fixed(100 * value, 1)}%`;
  return fixed(value, 2) + (moment === "mean" ? " sd" : "");
}

export function errorText(moment, error) {
  if (error === null || moment === "mixing") return ess(error);
  // Wrong scores can imply a negative variance.
  if (moment === "variance" && error < -1) return "< −100%";
  return (error < 0 ? "−" : "+") + inUnit(moment, Math.abs(error));
}

// Of a run in the list or of a report. Without a verdict and without draws on their way, a run is
// undecided, or idle if it has none at all.
export function verdictWord({ verdict, draws }, active) {
  if (verdict !== "running" || active) return verdict;
  return draws > 0 ? "undecided" : "idle";
}

export function duration(seconds) {
  if (seconds < 90) return `${Math.max(seconds, 0)} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  if (seconds < 48 * 3600) return `${Math.round(seconds / 3600)} h`;
  return count(Math.round(seconds / 86400), "day");
}

// In the reader's time zone, as 2026-03-14 09:26.
export function date(unixMs) {
  const local = unixMs - 60000 * new Date(unixMs).getTimezoneOffset();
  return new Date(local).toISOString().slice(0, 16).replace("T", " ");
}
