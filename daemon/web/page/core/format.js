// Figures and names as people read them. What is not measured is a dash, never 0.

const DASH = "–";

/** @param {(value: number) => string} format @returns {Format} */
const orDash = format => value => value === null || value === undefined || !Number.isFinite(value) ? DASH
  : value < 0 ? `−${format(-value)}` : format(value);

/** @param {number} value */
const rounded = value => value < 100 ? Number(value.toPrecision(value < 10 ? 2 : 3)) : Math.round(value);

/** @param {number} value */
const brief = value => rounded(value).toLocaleString("en-US", { maximumFractionDigits: 6 });

/**
 * In the first unit in which the rounded value stays below that unit's limit.
 * @param {number} value @param {[string, number, number][]} units each a name, a size and a limit
 */
function inUnits(value, units) {
  const [name, size] = units.find(([, size, limit]) => rounded(value / size) < limit) || units[units.length - 1];
  return `${brief(value / size)} ${name}`;
}

export const count = orDash(value => Number.isInteger(value) ? value.toLocaleString("en-US") : brief(value));
export const percent = orDash(value => value > 0 && value < 0.0001 ? "<0.01 %" : `${brief(100 * value)} %`);

export const bytes = orDash(value => value > 0 && value < 1 ? "<1 B" : inUnits(Math.round(value),
  [["B", 1, 1000], ["kB", 1e3, 1000], ["MB", 1e6, 1000], ["GB", 1e9, 1000], ["TB", 1e12, 1000]]));

export const seconds = orDash(value => !value ? "0 s" : inUnits(value,
  [["ns", 1e-9, 1000], ["µs", 1e-6, 1000], ["ms", 1e-3, 1000], ["s", 1, 120], ["min", 60, 120], ["h", 3600, 48],
    ["days", 86400, Infinity]]));

/**
 * With a sign, for a difference.
 * @param {Format} format @returns {Format}
 */
export const signed = format => value => `${value && value > 0 ? "+" : ""}${format(value)}`;

/** @param {number} number @param {string} one @param {string} [many] */
export const counted = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;

/** @param {number} value @param {string} unit as the API names it */
export function amount(value, unit) {
  if (unit === "microseconds") return seconds(value / 1e6);
  return unit === "bytes" ? bytes(value) : `${count(value)} ${words(unit)}`;
}

/**
 * Null if there is no part, or one of them is not measured.
 * @param {Record<string, number | null> | null} parts
 */
export function sumOf(parts) {
  const values = Object.values(parts || {});
  return values.length && !values.includes(null) ? values.map(Number).reduce((a, b) => a + b) : null;
}

/** @param {string | number | null} time */
export function clock(time) {
  if (time === null) return DASH;
  const date = new Date(time), isToday = date.toDateString() === new Date().toDateString();
  const day = isToday ? "" : `${date.toLocaleDateString("en-GB", { day: "numeric", month: "short" })} `;
  return day + date.toLocaleTimeString("en-GB");
}

/** @param {string} time */
export function since(time) {
  return `${clock(time)} (${seconds(Math.max(0, Math.round((Date.now() - Date.parse(time)) / 1000)))} ago)`;
}

/** @param {string | null} name */
export const words = name => name ? name.replace(/_/g, " ") : DASH;

/** @param {{name?: string | null, service?: string | null}} subject */
export const nameOf = subject => subject.service || subject.name || "(unnamed)";

/** @param {Row | null} exit */
export function exitText(exit) {
  if (!exit) return null;
  if (exit.kind === "out_of_memory") return "killed for lack of memory";
  if (exit.signal) return `ended by ${exit.signal}`;
  if (exit.code !== null) return `exited with code ${exit.code}`;
  return exit.kind === "unclean" ? "ended without shutting down" : exit.kind === "clean" ? "shut down" : "ended";
}

/**
 * Spells out the characters that would reorder the text around them.
 * @param {string} text
 */
export function printable(text) {
  return text.replace(/[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/g,
    control => `‹U+${control.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}›`);
}

/**
 * Gives up the parameters first, then the type arguments, then the namespace from the left, and last the end of the
 * method's own name.
 * @param {string} name @param {number} room in characters
 */
export function shortName(name, room) {
  if (name.length > room) name = name.replace(/(.)\(.*/, "$1");
  if (name.length > room) name = name.replace(/(\w)\[(?:[^[\]]|\[[^[\]]*\])*\]/g, "$1");
  const parts = name.split(/(?<=[^.])\.(?=.)/);
  while (parts.length > 1 && parts.join(".").length > room) parts.shift();
  const kept = parts.join(".");
  return kept.length > room ? `${kept.slice(0, Math.max(0, room - 1))}…` : kept;
}
