// Firing alerts, and the table of processes.

import { change, linkWith, processLink, query } from "./address.js";
import { firingAlerts, otherAlerts } from "./alerts.js";
import { ask } from "./api.js";
import { badge, card, choice, h, muted, show, table } from "./dom.js";
import { bytes, count, nameOf, percent } from "./format.js";

const DEFAULT_SORT = "jit.unbounded_methods", USUAL_LIMIT = 250;

/** Each is a heading, a figure whose rate it shows, a format, and whether a narrow window does without it. */
const RATES = /** @type {const} */ ([
  ["Generated/s", "jit.unbounded_methods", count, false],
  ["Compiled/s", "jit.methods", count, true],
  ["JIT time", "jit.seconds", percent, true],
  ["GC paused", "gc.pause_seconds", percent, true],
  ["Allocated/s", "gc.allocated_bytes", bytes, true],
  ["Exceptions/s", "exceptions.thrown", count, true],
]);

/** Bars, on a scale of at least `floor`, so that a trickle looks like one. */
function sparkline(/** @type {(number | null)[][]} */ layers, /** @type {number} */ floor) {
  const top = Math.max(floor, ...layers.flat().map(Number)), width = layers[0].length;
  return h("svg.sparkline", { viewBox: `0 0 ${width} 100`, preserveAspectRatio: "none", "aria-hidden": "true" },
    layers.map((values, layer) => h(layer ? "path.c3" : "path.c0", {
      d: values.map((value, x) => value === null || (layer && !value) ? ""
        : `M${x} 100V${Math.round(96 - 96 * value / top)}h.8V100z`).join(""),
    })));
}

/** @param {string} label @param {string} key @returns {{heading: Content, sorted?: string}} */
function sortable(label, key) {
  const usual = key.includes(".") ? "desc" : "asc", order = query().get("order") || usual;
  const isCurrent = key === (query().get("sort") || DEFAULT_SORT);
  const next = isCurrent && order === usual ? (usual === "asc" ? "desc" : "asc") : null;
  return { heading: h("a", { href: linkWith({ sort: key, order: next }) }, label),
    sorted: isCurrent ? `${order}ending` : undefined };
}

/** @param {Process[]} processes @param {Alert[]} alerts */
function processTable(processes, alerts) {
  const current = alerts.filter(alert => alert.state !== "resolved");
  const alertsOf = (/** @type {Process} */ process) => current.filter(alert => alert.process_id === process.id);
  const hasHosts = new Set(processes.map(process => process.host)).size > 1;
  /** @type {Column[]} */
  const columns = [
    { ...sortable("Process", "name"), cell: process => [
      h("a", { href: processLink(process.id) }, nameOf(process)), hasHosts && h("span.muted", {}, ` ${process.host}`),
      process.state !== "running" && badge(process.state), !process.window.complete && badge("pending", "incomplete"),
      alertsOf(process).map(alert => badge(alert.state, alert.rule))] },
    { ...sortable("Pid", "pid"), kind: "number minor", cell: process => process.pid },
    { heading: ["JIT, 5 min", h("span.c3.minor", {}, " ■ generated")],
      cell: ({ trend }) => sparkline([trend.jit_methods, trend.jit_unbounded_methods], 200) },
    ...RATES.map(([label, key, format, isMinor]) => /** @type {Column} */ ({
      ...sortable(label, key), kind: isMinor ? "number minor" : "number",
      cell: process => format(process.window.rates[`${key.replace(".", "_")}_per_second`]) })),
    { heading: "GC pauses, 5 min", kind: "minor", cell: ({ trend }) => sparkline([trend.gc_pause_seconds], 0.5) },
  ];
  return table(columns, processes,
    process => alertsOf(process).some(alert => alert.state === "firing") ? "firing" : process.state);
}

/** @param {Status} status */
function firstSteps({ control }) {
  return card("No .NET process yet",
    h("p", {}, "Start one with tracing switched on, and it shows here within seconds:"),
    h("pre", {}, "clrwatch run -- dotnet YourApp.dll"),
    h("p", {}, "For a systemd service, add this line under [Service], and restart it:"),
    h("pre", {}, "EnvironmentFile=-/usr/lib/clrwatch/standard.env"),
    h("p", {}, "If nothing shows, ", h("code", {}, "clrwatch doctor"), " says why."),
    control && control.visibility && muted(control.visibility.message));
}

/** @returns {View} */
export function overview() {
  const search = /** @type {HTMLInputElement} */ (
    h("input", { type: "search", placeholder: "Name, pid or host", "aria-label": "Filter by name, pid or host" }));
  const state = choice("State", [["", "All states"], ["running", "Running"], ["exited", "Exited"]]);
  search.addEventListener("input", () => change({ search: search.value || null }));
  state.addEventListener("change", () => change({ state: state.value || null }));
  const above = h("div"), total = h("span.muted"), rows = h("div"), below = h("div");
  const list = h("section.card", { hidden: true },
    h("div.bar", {}, h("h2", {}, "Processes"), total, h("span.rest", {}, search), state), rows);

  return {
    element: h("div", {}, above, list, below),
    async refresh(alerts, status) {
      const address = location.hash, parameters = query();
      const wanted = new URLSearchParams({ sort: DEFAULT_SORT, limit: String(USUAL_LIMIT), exited_last: "true",
        trend: "jit.methods,jit.unbounded_methods,gc.pause_seconds" });
      for (const name of ["sort", "order", "search", "state", "limit"]) {
        if (parameters.get(name)) wanted.set(name, String(parameters.get(name)));
      }
      const answer = await ask(`processes?${wanted}`);
      if (address !== location.hash) return;

      if (document.activeElement !== search) search.value = parameters.get("search") || "";
      state.value = parameters.get("state") || "";
      list.hidden = !answer.total && !wanted.has("search") && !wanted.has("state");
      show(above, firingAlerts(alerts), list.hidden && firstSteps(status));
      show(total, `${count(answer.total)}; rates over the last minute`);
      show(rows, processTable(answer.processes, alerts), answer.total > answer.processes.length &&
        h("p", {}, h("a", { href: linkWith({ limit: String(2 * answer.total) }) }, `Show all ${count(answer.total)}`)));
      show(below, otherAlerts(alerts));
    },
  };
}
