// Why a process may be slow: its CPU and memory against their limits, its thread pool, and its locks.

import { stacksLink } from "../core/address.js";
import { act } from "../core/api.js";
import { h } from "../core/dom.js";
import { bytes, clock, count, counted, percent, seconds } from "../core/format.js";
import { card, facts, muted, prose } from "../parts/blocks.js";
import { action } from "../parts/controls.js";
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

/**
 * Only a watch sees the thread pool, and all kinds of lock.
 * @param {Process} process @param {Status} status @param {ReturnType<typeof action>} watching
 */
function watchBar({ host_pid: pid, state, watched, watched_since: since }, status, watching) {
  if (!pid || state !== "running" || !status.watching) return null;
  const watch = status.watching.watches.find(each => each.host_pid === pid), path = `watches/${pid}`;
  return h("p.bar", {},
    watched ? watching.button("Stop watching", () => act(path, {}, "DELETE"))
      : watching.button("Watch", () => act(path)),
    watching.status("Connecting…", watched ? `Watched since ${clock(since)}.`
      : prose(watch && watch.problem) || "A watch measures both, and needs no restart."));
}

/** @param {Process} process @param {Content} controls */
function threadsCard(process, controls) {
  const { contention, thread_pool: pool } = process.totals, recent = process.window.thread_pool;
  /** @param {string} kind @param {string} label */
  const capture = (kind, label) => h("a", { href: stacksLink(process.id, { kind }) }, label);
  const unmeasured = process.watched ? "None has started, ended or gone idle during the watch" : "Not measured";
  return card("Thread pool and locks", facts([
    ["Workers", (process.watched || process.state === "exited") && ifKnown(pool.workers, count) || unmeasured],
    ["Had to grow", recent.growth_steps !== null && [`${counted(recent.growth_steps, "time")} in the last minute, `,
      `${count(recent.blocking_adjustments)} for blocking on tasks`]],
    ["Lock waits", contention.waits === null ? "Not measured"
      : `${count(contention.waits)}, for ${seconds(contention.seconds)} in all`],
  ]), controls, h("p.bar", {}, capture("cpu", "What uses the CPU?"), capture("wall", "Where do threads wait?"),
    capture("contention", "Who waits for locks?")));
}

export function resourcesTab() {
  const watching = action();
  return historyTab([CPU, ...THREADS, ...RESOURCES], async (process, _, status) => ({
    above: h("div.columns", {}, resourcesCard(process), threadsCard(process, watchBar(process, status, watching))) }));
}
