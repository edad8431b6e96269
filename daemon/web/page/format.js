// Figures as people read them. What is not measured is a dash, never 0.

/** @typedef {(value: number | null) => string} Format */

/** @param {(value: number) => string} format @returns {Format} */
const orDash = format => value => value === null || value === undefined ? "–" : format(value);

/** @param {number} value */
const brief = value => value.toLocaleString("en-US", value < 100 ? { maximumSignificantDigits: value < 10 ? 2 : 3 }
  : { maximumFractionDigits: 0 });

export const count = orDash(value => Number.isInteger(value) ? value.toLocaleString("en-US") : brief(value));
export const percent = orDash(value => value > 0 && value < 0.0001 ? "<0.01 %" : `${brief(100 * value)} %`);

export const bytes = orDash(value => {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(value, 1)) / 3));
  return `${brief(value / 1000 ** power)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
});

export const seconds = orDash(value => {
  if (value >= 7200) return `${Math.round(value / 3600)} h`;
  if (value >= 120) return `${Math.round(value / 60)} min`;
  if (value >= 1 || value === 0) return `${brief(value)} s`;
  return value >= 0.001 ? `${brief(value * 1e3)} ms` : `${brief(value * 1e6)} µs`;
});

/** @param {string | number} time */
export function clock(time) {
  const date = new Date(time), isToday = date.toDateString() === new Date().toDateString();
  return `${isToday ? "" : date.toLocaleDateString() + " "}${date.toLocaleTimeString("en-GB")}`;
}

/** @param {string} time */
export function since(time) {
  return `${clock(time)} (${seconds(Math.max(0, Math.round((Date.now() - Date.parse(time)) / 1000)))} ago)`;
}

/** @param {string | null} name */
export const words = name => name ? name.replace(/_/g, " ") : "–";

/** @param {{name: string | null, service?: string | null}} subject */
export const nameOf = subject => subject.service || subject.name || "(unnamed)";

/** @param {string} heading @param {string} field @param {Format} [format] @returns {Column} */
export function figure(heading, field, format = count) {
  return { heading, kind: "number", cell: row => format(row[field]) };
}

/** @param {string} heading @param {string} field @returns {Column} */
export function code(heading, field) {
  return { heading, kind: "code", cell: row => row[field] || "(unknown)" };
}

/** @param {string} heading @param {string} field @returns {Column} */
export function term(heading, field) {
  return { heading, cell: row => words(row[field]) };
}
