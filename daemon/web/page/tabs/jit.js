// What the JIT has compiled.

import { h } from "../core/dom.js";
import { bytes, count, seconds } from "../core/format.js";
import { card, downloadLink, facts, needs } from "../parts/blocks.js";
import { CAUSES, WORK } from "../parts/evidence.js";
import { listOf } from "../parts/lists.js";
import { openView, plainTab } from "../parts/tab.js";
import { code, figure, minor, tableCard, term, time } from "../parts/table.js";

/** @type {Table} */
const MODULES = { name: "by_module", title: "By module", key: row => row.module,
  columns: [code("Module", "module"), ...WORK, minor(figure("Code", "native_bytes", bytes))] };

/** @type {Table} */
const TIERS = { name: "by_tier", title: "By tier", key: row => row.tier, columns: [term("Tier", "tier"), ...WORK] };

/** @type {Table} */
const TRIGGERS = { name: "by_trigger", title: "By trigger", key: row => row.trigger,
  columns: [term("Trigger", "trigger"), ...WORK] };

/** @type {Table} */
const LATEST = { name: "recent", title: "Compilations", key: row => `${row.address} ${row.time}`, size: 15,
  columns: [code("Method", "name"), minor(term("Tier", "tier")), figure("Time", "seconds", seconds),
    minor(time("At", "time"))] };

/**
 * These are kept however old they are.
 * @type {Table}
 */
const SLOWEST = { ...LATEST, name: "slowest", title: "Slowest", size: 10 };

/** @type {Table} */
const FAILED = { name: "failed.recent", title: "Failed compilations", key: row => `${row.thread} ${row.time}`,
  columns: [code("Method", "name"), time("At", "time")] };

/** @param {Process} process @param {Row} jit */
function summary({ id, pid }, { totals, percentiles: times, failed, missing }) {
  const isWhole = missing.every((/** @type {string} */ reason) => reason === "evicted");
  return card("In all", facts([
    ["Methods", `${count(totals.methods)}, of which ${count(totals.unbounded_methods)} generated`],
    ["Wall time", `${seconds(totals.seconds)}, summed over threads`],
    ["Each", `${seconds(times.p50_seconds)} median, ${seconds(times.p99_seconds)} p99`],
    ["Machine code", bytes(totals.native_bytes)],
    ["Failed", isWhole || failed.count ? [!isWhole && "≥ ", count(failed.count)] : "None that clrwatch knows of"],
  ]), h("p.bar", {}, downloadLink(`perf-${pid}.map`, `processes/${id}/perf.map`),
    downloadLink("jit.json", `processes/${id}/jit`)));
}

export const jitTab = () => plainTab(async process => {
  const { answer: jit, card: cardOf } = await openView(process, "jit", "light");
  if (!jit) return needs("light");
  const [causes, modules, tiers, failed, latest, slowest] =
    await Promise.all([CAUSES, MODULES, TIERS, FAILED, LATEST, SLOWEST].map(table => cardOf(table)));
  const triggers = listOf(TRIGGERS, jit.by_trigger.filter((/** @type {Row} */ row) => row.methods),
    jit.pages.by_tier.missing);
  return [h("div.columns", {}, summary(process, jit), causes, modules,
    h("div.pile", {}, tiers, tableCard(TRIGGERS, triggers))),
  jit.failed.count > 0 && failed, latest, slowest];
});
