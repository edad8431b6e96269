// The tabs that are tables.

import { askView } from "./api.js";
import { card, facts, h, muted, show, table } from "./dom.js";
import { bytes, clock, code, count, figure, percent, seconds, term, words } from "./format.js";

const ROWS = 15;
const WORK = [figure("Methods", "methods"), figure("Time", "seconds", seconds)];

/** @type {Column} */
const WHEN = { heading: "At", cell: row => clock(row.time || row.loaded) };

/** @param {Process} process @param {string} view @param {string} fileName */
export function downloadLink(process, view, fileName) {
  return h("a", { href: `api/v1/processes/${process.id}/${view}`, download: fileName }, `↓ ${fileName}`);
}

/** @param {string} profile */
export function needs(profile) {
  return muted(`Not recorded. The session and the process both need the profile ${profile}.`);
}

/** Says why a part of a view is null. The process's notes have the reason if no profile would help.
 * @param {Row} view @param {string} part */
function missing(view, part) {
  return view.needs_profile[part] ? needs(view.needs_profile[part]) : muted("Not measured for this process.");
}

/** @param {Row} view */
function caveat(view) {
  return h("span.muted", {}, !view.complete && "Its start or some of its events were not seen. ",
    view.entries_evicted > 0 && `${count(view.entries_evicted)} older entries have made room; sums still hold them.`);
}

/** @param {Row | null} jit */
export function causesCard(jit) {
  return card("Generated code, by cause", !jit ? needs("light") : table([
    { heading: "Family", kind: "code", cell: row => h("span", { title: row.sample }, row.family) },
    term("Cause", "cause"), ...WORK], jit.families.slice(0, ROWS)));
}

/** @param {Row | null} view */
export function findingsCard(view) {
  const findings = /** @type {Row[]} */ (view ? view.findings : []);
  return card("Findings", !findings.length ? muted("None.") : findings.map(finding => h("p", {},
    h("a", { href: `docs/findings.md#${finding.code}` }, h("strong", {}, finding.title)), " ", finding.evidence)));
}

/**
 * @param {string[]} views the first is the one that the tab cannot do without
 * @param {(process: Process, main: Row, other: Row | null) => [Content, Content]} render its links and its cards
 * @returns {Tab}
 */
function tableTab(views, render) {
  const element = h("div");
  return {
    element,
    async refresh(process) {
      const [main, other] = await Promise.all(views.map(view => askView(process, view)));
      if (!main) return show(element, needs("light"));
      const [links, cards] = render(process, main, other);
      show(element, h("div.bar", {}, caveat(main), h("span.rest"), links), cards);
    },
  };
}

export const jitTab = () => tableTab([`jit?limit=${ROWS}`], (process, jit) => {
  const methods = [code("Method", "name"), term("Tier", "tier"), figure("Time", "seconds", seconds), WHEN];
  const { percentiles: times, totals } = jit;
  return [[downloadLink(process, "perf.map", `perf-${process.pid}.map`), downloadLink(process, "jit", "jit.json")], [
    h("div.columns", {},
      card("In all", facts([
        ["Methods", `${count(totals.methods)}, of which ${count(totals.unbounded_methods)} generated`],
        ["Wall time", [seconds(totals.seconds), jit.share_of_cpu && `, ${percent(jit.share_of_cpu)} of its CPU time`]],
        ["Each", `${seconds(times.p50_seconds)} median, ${seconds(times.p99_seconds)} p99`],
        ["Machine code", bytes(totals.native_bytes)],
        ["Failed", count(jit.failed.count)],
      ])),
      causesCard(jit),
      card("By module", table([code("Module", "module"), ...WORK, figure("Code", "native_bytes", bytes)],
        jit.by_module)),
      card("By tier and trigger", table([term("Tier", "tier"), ...WORK], jit.by_tier),
        table([term("Trigger", "trigger"), ...WORK], jit.by_trigger))),
    card("Latest", table(methods, jit.recent.slice(0, ROWS))),
    card("Slowest", table(methods, jit.slowest.slice(0, ROWS))),
  ]];
});

/** @param {Record<string, number> | null} parts */
const sumOf = parts => parts && Object.values(parts).reduce((a, b) => a + b);

/** @param {Row | null} roots */
export function rootCards(roots) {
  if (!roots) return card("What keeps memory alive", needs("standard"));
  return [
    card("What keeps memory alive", table([term("Root", "source"),
      figure("Latest collection", "latest_bytes", bytes), figure("All collections", "bytes", bytes),
    ], roots.by_source.filter((/** @type {Row} */ row) => row.bytes))),
    card("GC handles and pinning", !roots.handles ? needs("detailed") : [
      table([term("Kind", "kind"), figure("Live", "live"), figure("Created", "created")], roots.handles.by_kind),
      roots.pinned && table([code("Pinned type", "type"), figure("Times", "sightings")], roots.pinned.slice(0, ROWS))]),
  ];
}

/** @param {Row} gc */
export function collectionsCard(gc) {
  return card("Latest collections", table([figure("Number", "number"), WHEN, figure("Generation", "generation"),
    term("Reason", "reason"), term("Type", "type"), figure("Pause", "pause_seconds", seconds),
    { heading: "Heap after", kind: "number", cell: row => bytes(sumOf(row.size_bytes)) },
    { heading: "Promoted", kind: "number", cell: row => bytes(sumOf(row.promoted_bytes)) },
  ], gc.collections));
}

export const memoryTab = () => tableTab([`gc?limit=${ROWS}`, "roots?limit=1"], (process, gc, roots) => {
  const { pauses, totals } = gc, generations = Object.entries(totals.by_generation);
  return [downloadLink(process, "gc?limit=10000", "gc.json"), [
    h("div.columns", {},
      card("In all", facts([
        ["Mode", gc.mode.kind || (gc.mode.configured && `configured as ${gc.mode.configured}`)],
        ["Collections", generations.map(([name, number]) => `${count(number)} ${name}`).join(", ")],
        ["Induced", count(totals.induced)],
        ["Paused", pauses && `${seconds(totals.pause_seconds)}, ${percent(pauses.share_of_time)} of the time`],
        ["Each pause", pauses && `${seconds(pauses.percentiles.p50_seconds)} median, ` +
          `${seconds(pauses.percentiles.max_seconds)} at most`],
        ["Heap", bytes(sumOf(gc.size_bytes))],
        ["Allocated", bytes(totals.allocated_bytes)],
      ])),
      card("Allocated most, by samples", !gc.allocation ? missing(gc, "allocation") : table(
        [code("Type", "type"), figure("Bytes", "bytes", bytes)], gc.allocation.sampled_types.slice(0, 6))),
      rootCards(roots)),
    collectionsCard(gc),
  ]];
});

/** @param {Row | null} thrown */
export function exceptionsCard(thrown) {
  return card("Exceptions", !thrown ? needs("standard") : [
    thrown.by_catching_method.length > 0 &&
      table([code("Caught in", "method"), figure("Times", "count")], thrown.by_catching_method),
    thrown.by_type.length ? table([code("Type", "type"), figure("Seen", "count")], thrown.by_type)
      : muted("A capture of exception stacks shows their types.")]);
}

export const loaderTab = () => tableTab(["loader?limit=500", `exceptions?limit=${ROWS}`], (process, loader, thrown) => [
  downloadLink(process, "loader?limit=10000", "loader.json"), [
    h("div.columns", {},
      exceptionsCard(thrown),
      card("Failed binds", !loader.failed_binds ? needs("detailed") : table(
        [code("Assembly", "name"), code("For", "requester"), figure("Times", "count")],
        loader.failed_binds.slice(0, ROWS)))),
    card(loader.live === null ? "Assemblies" : `Assemblies: ${count(loader.live)} live`, table([
      code("Name", "name"), term("Version", "version"),
      { heading: "Is", cell: row => ["dynamic", "collectible", "ready_to_run", "unloaded"]
        .filter(flag => row[flag]).map(words).join(", ") },
      WHEN, figure("Bind", "bind_seconds", seconds)], loader.assemblies),
    loader.page.next_offset && muted(`The first ${loader.assemblies.length} of ${count(loader.page.total)}.`)),
  ]]);
