// Numbers in words. What is undefined is a dash.

const dash = "–";

// Rounded down, so that a figure just short of its target never reads as having reached it.
export function whole(value) {
  if (value === null) return dash;
  return value < 1e12 ? Math.floor(value).toLocaleString("en-US") : value.toExponential(1);
}

export const count = (value, noun) => `${whole(value)} ${noun}${value === 1 ? "" : "s"}`;

export function figure(value, digits = 3) {
  if (value === null) return dash;
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e6)) return value.toExponential(digits - 1);
  return size >= 10 ** (digits - 1) ? whole(Math.round(value)) : value.toPrecision(digits);
}

// An estimate, with no more digits than it deserves.
export const roughly = (value) => Number(value.toPrecision(2));

export function duration(seconds) {
  if (seconds < 90) return `${Math.max(seconds, 0)} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  if (seconds < 48 * 3600) return `${Math.round(seconds / 3600)} h`;
  return count(Math.round(seconds / 86400), "day");
}
