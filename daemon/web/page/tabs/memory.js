// Collections, allocation and roots.

import { linkWith } from "../core/address.js";
import { h } from "../core/dom.js";
import { bytes, count, percent, seconds, sumOf } from "../core/format.js";
import { card, downloadLink, facts, needs } from "../parts/blocks.js";
import { COLLECTIONS, ROOTS, rootsCard } from "../parts/evidence.js";
import { openView, plainTab } from "../parts/tab.js";
import { code, figure, term } from "../parts/table.js";

/** @type {Table} */
const ALLOCATED = { name: "allocation.sampled_types", title: "Allocated most, by samples", key: row => row.type,
  size: 6, columns: [code("Type", "type"), figure("Bytes", "bytes", bytes)] };

/** @type {Table} */
const HANDLES = { name: "handles.by_kind", title: "GC handles", key: row => row.kind,
  columns: [term("Kind", "kind"), figure("Live", "live"), figure("Created", "created")] };

/** @type {Table} */
const PINNED = { name: "pinned", title: "Pinned objects", key: row => row.type,
  columns: [code("Type", "type"), figure("Times", "sightings")] };

/** @param {Process} process @param {Row} gc */
function summary({ id }, { mode, pauses, totals, size_bytes: sizes }) {
  const longestFirst = linkWith(
    { "collections.sort": "pause_seconds", "collections.order": null, "collections.offset": null });
  return card("In all", facts([
    ["Mode", mode.kind || (mode.configured && `configured as ${mode.configured}`)],
    ["Collections", Object.entries(totals.by_generation).map(([name, times]) => `${count(times)} ${name}`).join(", ")],
    ["Induced", count(totals.induced)],
    ["Paused", pauses && `${seconds(totals.pause_seconds)}, ${percent(pauses.share_of_time)} of the time`],
    ["Each pause", pauses && pauses.percentiles.count > 0 && [`${seconds(pauses.percentiles.p50_seconds)} median, `,
      h("a", { href: longestFirst }, `${seconds(pauses.percentiles.max_seconds)} at most`)]],
    ["Heap", [bytes(sumOf(sizes)), totals.heap_limit_bytes && ` of a limit of ${bytes(totals.heap_limit_bytes)}`]],
    ["Free within it", totals.fragmented_bytes && bytes(totals.fragmented_bytes)],
    ["Committed", totals.committed_bytes && bytes(totals.committed_bytes)],
    ["Allocated", bytes(totals.allocated_bytes)],
  ]), h("p.bar", {}, downloadLink("gc.json", `processes/${id}/gc`, { limit: 10000 })));
}

export const memoryTab = () => plainTab(async process => {
  const [gc, roots] = await Promise.all([openView(process, "gc", "light"), openView(process, "roots", "standard")]);
  if (!gc.answer) return needs("light");
  const [collections, allocated, handles, pinned] =
    await Promise.all([gc.card(COLLECTIONS), gc.card(ALLOCATED), roots.card(HANDLES), roots.card(PINNED)]);
  return [h("div.columns", {}, summary(process, gc.answer),
    roots.answer ? rootsCard(roots.answer) : card(ROOTS.title, needs("standard"))),
  collections, h("div.columns", {}, allocated, h("div.pile", {}, handles, pinned))];
});
