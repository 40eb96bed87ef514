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

// With the digits that its error leaves, or else those that matter beside the deviation.
export function estimate(value, error, sd) {
  const step = error === null ? sd / 100 : Math.max(error / 10, 1e-6 * sd);
  const power = value === 0 ? 0 : Math.floor(Math.log10(Math.abs(value)));
  const digits = step === 0 ? 6 : power - Math.floor(Math.log10(step)) + 1;
  const text = figure(value, Math.min(Math.max(digits, power < 6 ? power + 1 : 2, 2), 15));
  return error === null ? text : `${text} (${figure(error, 2)})`;
}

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
