// The tables that both a process's tabs and an incident show.

import { h } from "../core/dom.js";
import { bytes, clock, counted, seconds, sumOf, words } from "../core/format.js";
import { card, muted, prose } from "./blocks.js";
import { listOf } from "./lists.js";
import { code, codeName, figure, minor, tableCard, term, time, whyMissing } from "./table.js";

export const WORK = [figure("Methods", "methods"), figure("Time", "seconds", seconds)];

/** @type {Table} */
export const CAUSES = {
  name: "families", title: "Generated code, by cause", key: row => `${row.cause} ${row.family}`, size: 6,
  columns: [{ heading: "Family", kind: "code", value: row => row.family,
    cell: row => h("span", { title: row.sample }, codeName(row.family)) }, term("Cause", "cause"), ...WORK],
};

/** @type {Table} */
export const COLLECTIONS = {
  name: "collections", title: "Collections", key: row => row.number, size: 15,
  columns: [minor(figure("Number", "number")), time("At", "time"), figure("Gen", "generation"),
    minor(term("Reason", "reason")), minor(term("Type", "type")), figure("Pause", "pause_seconds", seconds),
    { ...figure("Heap after", "heap_bytes"), value: row => sumOf(row.size_bytes),
      cell: row => bytes(sumOf(row.size_bytes)) },
    minor({ heading: "Promoted", kind: "number", cell: row => bytes(sumOf(row.promoted_bytes)) })],
};

/** @type {Table} */
export const CATCHERS = { name: "by_catching_method", title: "Exceptions, by where they are caught",
  key: row => row.method, columns: [code("Method", "method"), figure("Times", "count")] };

/** @type {Table} */
export const EXCEPTION_TYPES = { name: "by_type", title: "Exceptions, by type", key: row => row.type,
  columns: [code("Type", "type"), figure("Seen", "count")], empty: "A capture of exception stacks shows their types." };

/** @type {Table} */
export const ROOTS = {
  name: "by_source", title: "What keeps memory alive", key: row => row.source, filter: false, sort: "alive_bytes",
  columns: [{ ...term("Root", "source"),
    cell: row => row.source === "handles" ? "static fields and other handles" : words(row.source) },
  figure("Keeps alive", "alive_bytes", bytes)],
};

/**
 * Only a full collection looks at the whole heap.
 * @param {Row} roots
 */
export function rootsCard({ by_source: sources, full_collection: full, missing }) {
  if (!full) return card(ROOTS.title, muted("A full collection tells this, and clrwatch knows of none."),
    whyMissing(missing));
  return tableCard(ROOTS, listOf(ROOTS, sources.filter((/** @type {Row} */ row) => row.alive_bytes)), {
    about: `of ${bytes(full.heap_bytes)}, at the full collection of ${clock(full.time)}`,
    below: muted("The runtime counts what static fields hold under handles.") });
}

/** @param {Api.Findings} view */
function uncheckedList({ not_checked: others, needs_profile: profiles }) {
  const reasons = [...Object.entries(others),
    ...Object.entries(profiles).map(([check, profile]) => [check, `It needs the profile ${profile}.`])];
  return reasons.length > 0 && h("details.muted", {},
    h("summary", {}, `${counted(reasons.length, "check")} could not be made`),
    reasons.map(([check, why]) => h("p", {}, h("a", { href: `docs/findings.md#${check}` }, check), ": ", prose(why))));
}

/** @param {Api.Findings} view */
export function findingsCard(view) {
  const { findings, missing } = view;
  return card("Findings", findings.length ? findings.map(finding => h("p", {},
    h("a", { href: `docs/findings.md#${finding.code}` }, h("strong", {}, finding.title)), h("br"),
    prose(finding.evidence)))
    : [muted(missing.length ? "None in what clrwatch knows of." : "None."), whyMissing(missing)],
  uncheckedList(view));
}
