// Alerts: which process, since when, compiling what.

import { incidentLink, processLink } from "./address.js";
import { badge, card, facts, h, table } from "./dom.js";
import { clock, count, nameOf, percent, since, words } from "./format.js";

const MAX_CARDS = 3, MAX_PAST = 10;

/** @param {Caller} caller */
function placeOf(caller) {
  if (!caller.file) return caller.module && ` in ${caller.module}`;
  return [caller.line_kind === "method" ? " starting at " : " at ", h("code", {}, `${caller.file}:${caller.line}`)];
}

/** @param {Caller} caller */
export function callerLine(caller) {
  return h("details", {},
    h("summary", {}, h("code", {}, h("strong", {}, caller.method)), placeOf(caller),
      caller.library && ` through ${caller.library}`,
      `, ${percent(caller.share)} `, caller.uncertain && badge("pending", "uncertain")),
    caller.uncertain_because && h("p.muted", {}, caller.uncertain_because),
    caller.line_problem && h("p.muted", {}, `No source line: ${caller.line_problem}`),
    h("pre", {}, [...caller.stack].reverse().join("\n")));
}

/** @param {Alert} alert */
function subject({ process_id: id, name, service, pid, host }) {
  return id ? h("a", { href: processLink(id) }, `${nameOf({ name, service })} (pid ${pid})`) : `clrwatch on ${host}`;
}

/** The daemon's own runbook is reached as the page was, whatever address the daemon has for itself. */
export function runbookLink(/** @type {Alert} */ alert) {
  return h("a.rest", { href: alert.runbook.replace(/^.*\/(?=docs\/runbook\.md#)/, "") }, "Runbook");
}

/** @param {Alert} alert */
function incidentOf({ incident_id: id }) {
  return id && h("a", { href: incidentLink(id) }, "Incident");
}

/** @param {Alert} alert @returns {[string, Content][]} */
export function evidenceOf(alert) {
  const { callers, causes, process_id: id } = alert;
  const weighty = causes.filter(({ methods }) => methods >= causes[0].methods / 20).slice(0, 3);
  return [
    ["Compiling", weighty.map(({ family, cause, methods, sample }) => h("div", {},
      h("code", { title: sample || undefined }, h("strong", {}, family)),
      ` ${words(cause)}, ${count(methods)} methods`))],
    ["Called from", callers ? callers.map(callerLine) : id && alert.callers_problem ? [
      alert.state === "firing" && h("a", { href: processLink(id, "stacks") }, "Capture stacks"),
      h("span.muted", {}, " ", alert.callers_problem),
    ] : null],
    ["Advice", alert.advice],
  ];
}

/** @param {Alert} alert */
function alertCard(alert) {
  return h(alert.severity === "page" ? "section.card.alert" : "section.card.alert.mild", {},
    h("div.bar", {}, h("h2", {}, `${alert.rule}: `, subject(alert)), h("span", {}, `since ${since(alert.started)}`),
      !alert.complete && badge("pending", "events are missing"), incidentOf(alert), runbookLink(alert)),
    h("p", {}, alert.summary),
    facts(evidenceOf(alert)));
}

/** @param {Alert[]} alerts */
function alertTable(alerts) {
  return table([
    { heading: "Rule", cell: alert => [alert.rule, badge(alert.state)] },
    { heading: "Process", cell: subject },
    { heading: "Cause", kind: "code", cell: ({ causes: [first] }) => first && first.family },
    { heading: "Since", cell: alert => clock(alert.started) },
    { heading: "Until", kind: "minor", cell: alert => alert.ended && clock(alert.ended) },
    { heading: "Record", cell: incidentOf },
  ], alerts);
}

/** @param {Alert[]} alerts */
export function firingAlerts(alerts) {
  const firing = alerts.filter(alert => alert.state === "firing")
    .sort((a, b) => Number(b.severity === "page") - Number(a.severity === "page"));
  const rest = firing.slice(MAX_CARDS);
  return [firing.slice(0, MAX_CARDS).map(alertCard), rest.length > 0 &&
    h("details.card.alert", {}, h("summary", {}, `${rest.length} more firing`), alertTable(rest))];
}

/** @param {Alert[]} alerts */
export function otherAlerts(alerts) {
  const others = alerts.filter(alert => alert.state !== "firing");
  return others.length > 0 && card("Pending and recent alerts", alertTable(others.slice(0, MAX_PAST)));
}
