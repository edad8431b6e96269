// Alerts: which process, since when, compiling what, called from where.

import { incidentLink, processLink, stacksLink } from "../core/address.js";
import { h } from "../core/dom.js";
import { clock, counted, nameOf, since, words } from "../core/format.js";
import { badge, facts, named, prose, withCode } from "./blocks.js";
import { callerLines } from "./callers.js";
import { listOf } from "./lists.js";
import { minor, tableCard, time } from "./table.js";

const MAX_CARDS = 2;

/**
 * The capture that explains a rule, where that is not one of compilations.
 * @type {Record<string, string>}
 */
const CAPTURES = { ThreadPoolStarvation: "wall", LockContention: "contention", ExceptionStorm: "exceptions",
  CpuThrottled: "cpu", GcPressure: "allocations" };
const HEAP_RULES = ["HeapGrowth", "MemoryNearLimit"];

/** @param {Alert} alert */
function subject({ process_id: id, name, service, pid, host }) {
  return id ? h("a", { href: processLink(id) }, named(nameOf({ name, service })), " ",
    h("span.item", {}, `(pid ${pid})`))
    : `clrwatch on ${host}`;
}

/** The daemon's own runbook is reached as the page was, whatever address the daemon has for itself. */
export function runbookLink(/** @type {Alert} */ alert) {
  return h("a", { href: alert.runbook.replace(/^.*\/(?=docs\/runbook\.md#)/, "") }, "Runbook");
}

/** @param {Alert} alert */
function incidentOf({ incident_id: id }) {
  return id && h("a", { href: incidentLink(id) }, "Incident");
}

/**
 * Without any, the way to get them.
 * @param {Alert} alert
 */
function callersOf({ callers, callers_problem: problem, causes, process_id: id, rule, state }) {
  const kind = CAPTURES[rule] || "jit";
  if (callers && callers.length) return callerLines(callers, id, kind);
  return [problem && h("span.muted", {}, prose(problem), " "),
    id && state === "firing" && (problem || rule in CAPTURES || causes.length > 0) &&
      h("a", { href: stacksLink(id, { kind }) }, "Capture stacks")];
}

/** @param {Alert} alert @returns {[string, Content][]} */
export function evidenceOf(alert) {
  const { causes, process_id: id } = alert;
  const weighty = causes.filter(({ methods }) => methods >= causes[0].methods / 20).slice(0, 3);
  return [
    ["Compiling", weighty.map(({ family, cause, methods, sample }) => h("div", {},
      h("code", { title: sample }, h("strong", {}, family)), ` ${words(cause)}, ${counted(methods, "method")}`))],
    ["Called from", callersOf(alert)],
    ["Held by", id && alert.state === "firing" && HEAP_RULES.includes(alert.rule) &&
      h("a", { href: processLink(id, "heap") }, "Take a heap graph")],
    ["Advice", prose(alert.advice)],
  ];
}

/** @param {Alert} alert @param {...Content} content */
export function alertBox({ id, severity }, ...content) {
  return h(severity === "page" ? "section.card.alert" : "section.card.alert.mild", { "data-key": id }, content);
}

/** @param {Alert} alert */
function alertCard(alert) {
  return alertBox(alert,
    h("div.bar", {}, h("h2", {}, `${alert.rule}: `, subject(alert)), h("span", {}, `since ${since(alert.started)}`),
      !alert.complete && badge("pending", "events are missing"),
      h("span.rest.links", {}, incidentOf(alert), runbookLink(alert))),
    h("p", {}, withCode(alert.summary)),
    facts(evidenceOf(alert)));
}

/** @param {Alert} alert */
function culprit({ causes: [cause], callers: [caller] = [], summary }) {
  if (!cause && !caller) return withCode(summary);
  return [cause && h("code", {}, cause.family), caller && h("div", {}, "from ", h("code", {}, named(caller.method)),
    caller.file && [" at ", h("code", { title: caller.file }, `${caller.file.split(/[/\\]/).pop()}:${caller.line}`)])];
}

/** @type {Column[]} */
const COLUMNS = [
  { heading: "Rule", sort: "rule", kind: "name", cell: alert => [
    alert.incident_id ? h("a", { href: incidentLink(alert.incident_id) }, alert.rule) : alert.rule, " ",
    badge(alert.state)] },
  { heading: "Process", sort: "service", kind: "name", cell: subject },
  { heading: "Cause", kind: "name", value: alert => alert.summary, cell: culprit },
  minor(time("Since", "started")),
];

/** @type {Table} */
const MORE = { name: "firing", title: "Also firing", columns: COLUMNS, key: alert => alert.id, size: 5,
  classOf: () => "firing" };

/** @type {Table} */
const OTHERS = { name: "alerts", title: "Pending and recent alerts", key: alert => alert.id,
  columns: [...COLUMNS, minor({ ...time("Until", "ended"), cell: alert => alert.ended && clock(alert.ended) })] };

/** @param {Alert} alert */
const excess = alert => alert.current_value / (alert.threshold || 1);

/**
 * The worst come first: those that page, and then those furthest above their thresholds.
 * @param {Alert[]} alerts
 */
export function firingAlerts(alerts) {
  const firing = alerts.filter(alert => alert.state === "firing")
    .sort((a, b) => Number(b.severity === "page") - Number(a.severity === "page") || excess(b) - excess(a));
  const rest = listOf(MORE, firing.slice(MAX_CARDS));
  return [firing.slice(0, MAX_CARDS).map(alertCard), rest.page.unfiltered > 0 && tableCard(MORE, rest)];
}

/** @param {Alert[]} alerts */
export function otherAlerts(alerts) {
  const others = listOf(OTHERS, alerts.filter(alert => alert.state !== "firing"));
  return others.page.unfiltered > 0 && tableCard(OTHERS, others);
}
