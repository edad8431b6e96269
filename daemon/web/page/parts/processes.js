// The table of processes.

import { processLink } from "../core/address.js";
import { h } from "../core/dom.js";
import { bytes, count, exitText, nameOf, percent, sumOf } from "../core/format.js";
import { badge, dotted, named, swatch } from "./blocks.js";
import { minor } from "./table.js";

/** The figures that the table needs as `trend`. */
export const TRENDS = "jit.methods,jit.unbounded_methods";

/** A sparkline's scale is at least this many methods in a bucket, so that a trickle looks like one. */
const LEAST_TOP = 200;

/**
 * A bucket that was not watched has no bar, and a quiet one has a stub.
 * @param {Row} process
 */
function sparkline({ trend }) {
  /** @type {(number | null)[][]} */
  const layers = [trend.jit_methods, trend.jit_unbounded_methods], top = Math.max(LEAST_TOP, ...layers[0].map(Number));
  const viewBox = `0 0 ${layers[0].length} 100`;
  return h("svg.sparkline", { viewBox, preserveAspectRatio: "none", "aria-hidden": "true" },
    layers.map((values, layer) => h(layer ? "path.c3" : "path.c0", {
      d: values.map((value, x) => value === null || (layer && !value) ? ""
        : `M${x} 100V${Math.round(96 - 96 * value / top)}h.8V100z`).join(""),
    })));
}

/** @param {Process} process @param {string} figure such as "jit.methods" */
export const rateOf = (process, figure) => process.window.rates[`${figure.replace(/\./g, "_")}_per_second`];

/** @param {{totals: Api.Stats}} subject */
export const heapOf = ({ totals }) => sumOf(totals.gc.heap_size_bytes_by_generation);

/**
 * @param {string} heading @param {string} sort @param {(row: any) => number?} value @param {Format} format
 * @returns {Column}
 */
export function computed(heading, sort, value, format) {
  return { heading, sort, value, kind: "number", cell: row => format(value(row)) };
}

/** @param {string} heading @param {string} figure @param {Format} format */
const rate = (heading, figure, format) => computed(heading, figure, process => rateOf(process, figure), format);

/** @param {Row | null} exit */
export function exitBadge(exit) {
  const isBad = exit && (exit.kind === "unclean" || exit.kind === "out_of_memory");
  return exit && badge(isBad ? "firing" : "exited", exitText(exit) || "");
}

/** @param {Process} process */
export function stateBadge({ state, exit }) {
  return exitBadge(exit) || badge(state, state === "unknown" ? "state unknown" : state);
}

/** @param {Process[]} processes @param {Alert[]} alerts @returns {Table} */
export function processTable(processes, alerts) {
  const alertsOf = (/** @type {Process} */ { id }) =>
    alerts.filter(alert => alert.process_id === id && alert.state !== "resolved");
  const hasHosts = new Set(processes.map(process => process.host)).size > 1;

  /** @param {Process} process */
  const identity = process => [
    h("a", { href: processLink(process.id) }, named(nameOf(process))), " ",
    process.state === "exited" && stateBadge(process), !process.window.complete && badge("pending", "incomplete"),
    alertsOf(process).map(alert => badge(alert.state, alert.rule)),
    h("small", {}, h("span.narrow", {}, `pid ${process.pid}`),
      dotted([process.version, process.instance, hasHosts && process.host])),
  ];

  return {
    name: "", title: "Processes", filter: "Name, pid or host", sort: "jit.unbounded_methods", size: 25,
    key: process => process.id,
    classOf: process => alertsOf(process).some(alert => alert.state === "firing") ? "firing" : process.state,
    columns: [
      { heading: "Process", sort: "name", kind: "name", cell: identity,
        value: process => [nameOf(process), process.version, process.instance, process.host].join(" ") },
      minor({ heading: "Pid", sort: "pid", kind: "number", cell: process => process.pid }),
      minor({ heading: ["JIT, 5 min ", swatch(3, "generated")], cell: sparkline }),
      rate("Generated/s", "jit.unbounded_methods", count),
      minor(rate("Compiled/s", "jit.methods", count)),
      minor(rate("JIT wall time", "jit.seconds", percent)),
      rate("CPU", "process.cpu_seconds", percent),
      computed("Heap", "heap", heapOf, bytes),
      minor(rate("GC paused", "gc.pause_seconds", percent)),
      minor(rate("Allocated/s", "gc.allocated_bytes", bytes)),
      minor(rate("Exceptions/s", "exceptions.thrown", count)),
    ],
  };
}
