// Gets the rows that a table shows, sorted, filtered and paged as the address says. The daemon does that for its own
// lists, and the page only for those that it holds whole.

import { countParameter, parameter, parameterAmong } from "../core/address.js";
import { ask } from "../core/api.js";

const USUAL_SIZE = 10;

/** @param {Table} table */
export const sizeOf = table => table.size || USUAL_SIZE;

/** @param {Row} row @param {string} path with dots @returns {any} */
export const valueAt = (row, path) => path.split(".").reduce((part, name) => part ? part[name] : null, row);

/**
 * The names in the address of the table's parameters.
 * @param {Table} table @returns {Record<string, string>}
 */
export function namesOf({ name, filter }) {
  return Object.fromEntries(["sort", "order", "offset", ...filter === false ? [] : ["search"]]
    .map(part => [part, name ? `${name}.${part}` : part]));
}

/**
 * Returns the whole answer.
 * @param {Table} table @param {string} path @param {Changes} [parameters] @param {Record<string, string>} [linked]
 */
export function askPage(table, path, parameters, linked) {
  return ask(path, { limit: sizeOf(table), sort: table.sort || null, ...parameters }, { ...namesOf(table), ...linked });
}

/**
 * One of the lists of a process's view. It is taken from the answer at hand if that has the rows.
 * @param {Table} table @param {Row} answer the view without parameters @param {string} view
 * @returns {Promise<List>}
 */
export async function listOfView(table, answer, view) {
  const isAdjusted = Object.values(namesOf(table)).map(name => parameter(name)).some(Boolean);
  if (isAdjusted || table.sort)
    answer = await askPage(table, `processes/${answer.process_id}/${view}`, { table: table.name });
  return { rows: valueAt(answer, table.name).slice(0, sizeOf(table)), page: answer.pages[table.name] };
}

/** @param {Column} column @param {Row} row */
const valueOf = (column, row) => column.value ? column.value(row) : column.sort ? valueAt(row, column.sort) : null;

/**
 * What is not measured comes last in either order.
 * @param {Column} column @param {number} sign
 */
const comparing = (column, sign) => (/** @type {Row} */ one, /** @type {Row} */ other) => {
  const a = valueOf(column, one), b = valueOf(column, other);
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  return sign * (typeof a === "string" ? a.localeCompare(b) : a - b);
};

/** @param {Table} table @param {Row[]} all @param {Api.Page["missing"]} [missing] @returns {List} */
export function listOf(table, all, missing = []) {
  const names = namesOf(table), offset = countParameter(names.offset);
  const sought = ((names.search && parameter(names.search)) || "").toLowerCase();
  const sort = parameterAmong(names.sort, table.columns.map(each => each.sort || "")) || table.sort || null;
  const column = table.columns.find(each => each.sort === sort);
  const order = parameterAmong(names.order, ["asc", "desc"]) || (column && column.kind === "number" ? "desc" : "asc");
  const rows = all.filter(row => !sought ||
    table.columns.some(each => String(valueOf(each, row) || "").toLowerCase().includes(sought)));
  if (column) rows.sort(comparing(column, order === "asc" ? 1 : -1));
  return { rows: rows.slice(offset, offset + sizeOf(table)), page: { offset, total: rows.length, next_offset: null,
    unfiltered: all.length, sort, order: order === "asc" ? "asc" : "desc", missing } };
}
