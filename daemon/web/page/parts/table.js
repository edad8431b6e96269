// The one table, and its usual columns. It says which rows of how many it shows, and why some may be missing.

import { linkWith, parameter } from "../core/address.js";
import { h } from "../core/dom.js";
import { clock, count, words } from "../core/format.js";
import { muted, named } from "./blocks.js";
import { searchBox } from "./controls.js";
import { namesOf, sizeOf, valueAt } from "./lists.js";

/** @type {Record<string, string>} */
const WHY_MISSING = {
  evicted: "Some entries have made room for others; totals still count them.",
  restart: "Detail from before clrwatch's restart is lost.",
  start_not_seen: "What happened before clrwatch saw the process is missing.",
  events_lost: "Some events were lost.",
};

/** @param {string} heading @param {string} field @param {Format} [format] @returns {Column} */
export function figure(heading, field, format = count) {
  return { heading, sort: field, kind: "number", cell: row => format(valueAt(row, field)) };
}

/** @param {string} heading @param {string} field @returns {Column} */
export function time(heading, field) {
  return { heading, sort: field, kind: "number", cell: row => clock(row[field]) };
}

/** @param {string} heading @param {string} field @returns {Column} */
export function term(heading, field) {
  return { heading, sort: field, cell: row => words(row[field]) };
}

/**
 * A narrow window does without a method's parameters.
 * @param {string | null} name
 */
export function codeName(name) {
  const [, start, parameters] = /^(.[^(]*)(.*)$/s.exec(name || "(unknown)") || [];
  return [named(start), parameters && h("span.muted.minor", {}, parameters)];
}

/** @param {string} heading @param {string} field @returns {Column} */
export function code(heading, field) {
  return { heading, sort: field, kind: "code", cell: row => codeName(row[field]) };
}

/** @param {Column} column @returns {Column} */
export const minor = column => ({ ...column, isMinor: true });

/** @param {Column} column @returns {Column} */
export const unsorted = column => ({ ...column, sort: undefined });

/** @param {string[]} reasons */
export function whyMissing(reasons) {
  return reasons.length > 0 && h("p.caveat", {}, reasons.map(reason => WHY_MISSING[reason]).join(" "));
}

/** @param {Column} column */
const classOf = ({ kind, isMinor }) => [kind, isMinor && "minor"].filter(Boolean).join(" ") || null;

/** @param {Table} table @param {Column} column @param {Api.Page} page */
function heading(table, column, page) {
  const names = namesOf(table), isSorted = column.sort === page.sort;
  const order = isSorted ? (page.order === "asc" ? "desc" : "asc") : null;
  return h("th", { class: classOf(column), scope: "col", "aria-sort": isSorted && `${page.order}ending` },
    !column.sort ? column.heading : h("a", {
      href: linkWith({ [names.sort]: column.sort, [names.order]: order, [names.offset]: null }) }, column.heading));
}

/** @param {Table} table @param {List} list */
function grid(table, { rows, page }) {
  return h("div.scroll", { "data-key": "rows" }, h("table", {},
    h("thead", {}, h("tr", {}, table.columns.map(column => heading(table, column, page)))),
    h("tbody", {}, rows.map(row => h("tr", { "data-key": table.key(row), class: table.classOf && table.classOf(row) },
      table.columns.map(column => h("td", { class: classOf(column) }, column.cell(row))))))));
}

/** @param {Table} table @param {List} list */
function pager(table, { rows, page: { offset, total } }) {
  const size = sizeOf(table), last = Math.max(0, Math.ceil(total / size) - 1) * size;
  /** @param {string} label @param {number} to @param {boolean} isThere */
  const link = (label, to, isThere) => h("a", { "data-key": label, "aria-disabled": isThere && "true",
    href: linkWith({ [namesOf(table).offset]: Math.max(0, Math.min(to, last)) || null }) }, label);
  const isLast = offset + rows.length >= total;
  return rows.length < total && h("div.bar.pager", { "data-key": "pager" },
    h("span.muted", {}, rows.length ? `${count(offset + 1)} to ${count(offset + rows.length)}` : "Past the last",
      ` of ${count(total)}`), h("span.rest"), link("First", 0, !offset), link("Previous", offset - size, !offset),
    link("Next", offset + size, isLast), link("Last", last, isLast));
}

/** @param {Table} table @param {Api.Page} page */
function whyEmpty(table, { total, unfiltered, missing }) {
  if (total) return null;
  if (unfiltered) return muted(`None of the ${count(unfiltered)} fits the filter.`);
  return muted(missing.length ? "None that clrwatch knows of." : table.empty || "None.");
}

/**
 * @param {Table} table @param {List} list
 * @param {{about?: Content, tools?: Content, below?: Content}} [more] beside the title, beside the filter, at the end
 */
export function tableCard(table, list, more = {}) {
  const names = namesOf(table), { page } = list, { about, tools, below } = more;
  const hasFilter = names.search && (table.filter || page.unfiltered > sizeOf(table) || parameter(names.search));
  return h("section.card", { "data-key": table.title },
    h("div.bar", {}, h("h2", {}, table.title), h("span.muted", {}, about), h("span.rest"),
      hasFilter && searchBox(names.search, table.filter || "Filter", { [names.offset]: null }), tools),
    list.rows.length ? grid(table, list) : whyEmpty(table, page), pager(table, list), whyMissing(page.missing), below);
}
