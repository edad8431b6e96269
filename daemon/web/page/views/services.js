// Services: the list, and one of them with its versions and replicas.

import { compareLink, parameter, serviceLink } from "../core/address.js";
import { ask } from "../core/api.js";
import { h, show } from "../core/dom.js";
import { bytes, clock, count, counted, nameOf, percent, seconds } from "../core/format.js";
import { firingAlerts, otherAlerts } from "../parts/alerts.js";
import { badge, card, dotted, muted, named } from "../parts/blocks.js";
import { askPage, listOf } from "../parts/lists.js";
import { TRENDS, computed, exitBadge, heapOf, processTable, rateOf } from "../parts/processes.js";
import { figure, minor, tableCard, time, unsorted } from "../parts/table.js";

/** @param {Api.Service} service */
const versionsOf = ({ processes }) => [...new Set(processes.map(process => process.version))].reverse();

/** @param {Alert[]} alerts @returns {Table} */
function serviceTable(alerts) {
  const rulesOf = (/** @type {Api.Service} */ { processes }) => [...new Set(alerts.filter(alert =>
    alert.state === "firing" && processes.some(({ id }) => id === alert.process_id)).map(alert => alert.rule))];
  return {
    name: "", title: "Services", filter: "Name or version", size: 50, key: row => String(row.service),
    classOf: row => rulesOf(row).length ? "firing" : row.states.running + row.states.unknown ? "" : "exited",
    columns: [
      { heading: "Service", sort: "service", kind: "name", cell: row => [
        h("a", { href: serviceLink(row.service || "") }, named(nameOf(row))), " ",
        rulesOf(row).map(rule => badge("firing", rule)), h("small", {}, dotted(versionsOf(row)))] },
      computed("Replicas", "states.running", row => row.states.running + row.states.unknown, count),
      minor(figure("Exited", "states.exited")),
      minor({ heading: "Last exit", sort: "last_exit.at",
        cell: ({ last_exit: exit }) => exit && [exitBadge(exit), " ", clock(exit.at)] }),
      figure("Generated", "window.jit.unbounded_methods"),
      minor(figure("CPU time", "window.process.cpu_seconds", seconds)),
      unsorted(computed("Heap", "", heapOf, bytes)),
      minor(figure("GC paused", "window.gc.pause_seconds", seconds)),
      minor(figure("Exceptions", "window.exceptions.thrown")),
    ],
  };
}

/** @returns {View} */
export function serviceList() {
  const element = h("div");
  return {
    element,
    async refresh(alerts) {
      const table = serviceTable(alerts), { services, page } = await askPage(table, "services");
      show(element, tableCard(table, { rows: services, page },
        { about: "Sums over the replicas, in the last minute" }));
    },
  };
}

/** @typedef {{version: string?, before?: string?, first_seen: string, all: Process[], current: Process[]}} Version */

/**
 * The newest first.
 * @param {Process[]} processes the oldest first @returns {Version[]}
 */
function versionRows(processes) {
  const versions = [...new Set(processes.map(process => process.version))];
  return versions.map((version, index) => {
    const all = processes.filter(process => process.version === version);
    return { version, before: versions[index - 1], first_seen: all[0].first_seen, all,
      current: all.filter(process => process.state !== "exited") };
  }).reverse();
}

/** @param {string} heading @param {(process: Process) => number?} value @param {Format} format */
function mean(heading, value, format) {
  return computed(heading, heading, (/** @type {Version} */ { current }) => {
    const known = current.map(value).filter(Number.isFinite).map(Number);
    return known.length ? known.reduce((a, b) => a + b) / known.length : null;
  }, format);
}

/** @param {string} service @returns {Table} */
const versionTable = service => ({
  name: "versions", title: "Versions", key: row => String(row.version),
  columns: [
    { heading: "Version", sort: "version", kind: "name", cell: ({ version, before }) => [
      h("bdi", {}, version || "(unknown)"), version && before && h("small", {},
        h("a", { href: compareLink(`${service}@${before}`, `${service}@${version}`) }, `Compare with ${before}`))] },
    minor(time("First seen", "first_seen")),
    computed("Replicas", "replicas", row => row.current.length, count),
    minor(computed("Exited", "exited", row => row.all.length - row.current.length, count)),
    mean("Generated/s", process => rateOf(process, "jit.unbounded_methods"), count),
    minor(mean("CPU", process => rateOf(process, "process.cpu_seconds"), percent)),
    mean("Heap", heapOf, bytes),
  ],
});

/** @returns {View} */
export function serviceView() {
  const element = h("div");
  return {
    element,
    async refresh(alerts) {
      const name = parameter("name") || "", pattern = name.replace(/[*?[\\]/g, "\\$&");
      const answer = /** @type {Api.Processes} */ (await ask("processes", { name: pattern || null, trend: TRENDS }));
      const processes = answer.processes.filter(process => (process.service || "") === name);
      if (!processes.length) return show(element, card("No such service",
        muted("A service is kept only for a while after its last process has exited."),
        h("a", { href: `#/incidents?${new URLSearchParams({ search: name })}` }, "Its incidents")));

      const own = alerts.filter(alert => processes.some(({ id }) => id === alert.process_id));
      const versions = versionTable(name), replicas = { ...processTable(processes, own), title: "Replicas" };
      show(element,
        h("div.bar", {}, h("h1", {}, nameOf({ name })),
          h("span.muted", {}, counted(processes.length, "process", "processes")),
          h("a.rest", { href: `#/incidents?${new URLSearchParams({ search: name })}` }, "Its incidents")),
        firingAlerts(own),
        tableCard(versions, listOf(versions, versionRows(processes)), { about: "Means over the replicas" }),
        tableCard(replicas, listOf(replicas, processes), { about: "Rates over the last minute" }), otherAlerts(own));
    },
  };
}
