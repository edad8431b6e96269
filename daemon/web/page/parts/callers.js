// The methods of the application that an event came from, with their lines.

import { stacksLink } from "../core/address.js";
import { h } from "../core/dom.js";
import { percent } from "../core/format.js";
import { badge, prose } from "./blocks.js";

/** @param {Caller} caller */
function placeOf(caller) {
  if (!caller.file) return caller.module && ` in ${caller.module}`;
  return [caller.line_kind === "method" ? " starting at " : " at ", h("code", {}, `${caller.file}:${caller.line}`)];
}

/** @param {Caller} caller */
function callerLine(caller) {
  return h("details", { "data-key": `${caller.method} ${caller.line}` },
    h("summary", {}, h("code", {}, h("strong", {}, caller.method)), placeOf(caller),
      caller.library && ` through ${caller.library}`,
      `, ${percent(caller.share)} `, caller.uncertain && badge("pending", "uncertain")),
    caller.uncertain_because && h("p.muted", {}, prose(caller.uncertain_because)),
    caller.line_problem && h("p.muted", {}, "No source line. ", prose(caller.line_problem)),
    h("pre", {}, [...caller.stack].reverse().join("\n")));
}

/**
 * What would name the callers that are in doubt.
 * @param {Caller[]} callers @param {string} processId @param {string} kind of the capture
 */
function wayOn(callers, processId, kind) {
  const doubted = callers.find(caller => caller.uncertain && caller.remedy);
  return doubted && h("p.muted", {}, "Some frames have no name. ", doubted.remedy === "rundown"
    ? [h("a", { href: stacksLink(processId, { kind, names: "all" }) }, "Capture with all names"),
      ", or restart the process while clrwatch runs."]
    : h("a", { href: stacksLink(processId, { kind }) }, "Capture again"));
}

/** @param {Caller[]} callers @param {string?} processId @param {string} kind of the capture */
export function callerLines(callers, processId, kind) {
  return [callers.map(callerLine), processId && wayOn(callers, processId, kind)];
}
