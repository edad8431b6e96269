// Why a process may be slow: its CPU and memory against their limits, its thread pool, and its locks.

import { processLink } from "../core/address.js";
import { h } from "../core/dom.js";
import { bytes, count, percent, seconds } from "../core/format.js";
import { card, facts, muted } from "../parts/blocks.js";
import { CPU, RESOURCES, THREADS } from "../parts/history.js";
import { rateOf } from "../parts/processes.js";
import { historyTab } from "../parts/tab.js";

/**
 * Null where it is not measured, so that its line is left out.
 * @param {number?} value @param {Format} format
 */
const ifKnown = (value, format, before = "", after = "") =>
  value === null || value === undefined ? null : `${before}${format(value)}${after}`;

/** @param {Process} process */
function resourcesCard(process) {
  const { cgroup, process: own } = process.totals;
  /** @param {string} figure @param {Format} format @param {string} [after] */
  const rate = (figure, format, after) => ifKnown(rateOf(process, figure), format, "", after);
  if (own.resident_bytes === null) return card("Resources", muted("They are read only for a process of this host."));
  return card("Resources, in the last minute", facts([
    ["CPU", [rate("process.cpu_seconds", percent, " of one core"),
      ifKnown(cgroup.cpu_limit_seconds, percent, "; its limit is ")]],
    ["Waiting for a CPU", rate("process.cpu_wait_seconds", percent, ", summed over threads")],
    ["At its CPU limit", rate("cgroup.cpu_exhausted_seconds", percent, " of the time")],
    ["Resident", bytes(own.resident_bytes)],
    ["Its cgroup's memory", [ifKnown(cgroup.memory_used_bytes, bytes),
      ifKnown(cgroup.memory_limit_bytes, bytes, " of a limit of ")]],
    ["Threads", count(own.threads)],
    ["Instructions", rate("hardware.instructions", count, " a second")],
  ]));
}

/** @param {Process} process */
function threadsCard(process) {
  const { contention } = process.totals;
  /** @param {string} kind @param {string} label */
  const capture = (kind, label) => h("a", { href: `${processLink(process.id, "stacks")}?kind=${kind}` }, label);
  return card("Thread pool and locks", facts([
    ["Lock waits", contention.waits === null ? "Not measured"
      : `${count(contention.waits)}, for ${seconds(contention.seconds)} in all`],
  ]), h("p.bar", {}, capture("cpu", "What uses the CPU?"), capture("wall", "Where do threads wait?"),
    capture("contention", "Who waits for locks?")));
}

export const resourcesTab = () => historyTab([CPU, ...THREADS, ...RESOURCES], async process =>
  ({ above: h("div.columns", {}, resourcesCard(process), threadsCard(process)) }));
