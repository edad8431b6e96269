// Whether what the page shows can be believed.

import { h } from "../core/dom.js";
import { clock, count, seconds } from "../core/format.js";
import { badge, prose, withCode } from "./blocks.js";

/** @param {string} title @param {Content} text @param {boolean} [isMild] */
function banner(title, text, isMild) {
  return h(isMild ? "div.banner.mild" : "div.banner", {}, h("strong", {}, title), " ", text);
}

/** @param {Status} status */
function isOnlyBehind(status) {
  const states = status.sources.flatMap(source => source.sessions.map(session => session.state));
  return !status.outages.open.length && (status.mode === "replay" || states.includes("catching_up"));
}

/** @param {Status} status */
function liveBadge({ ingest: { events_discarded: discarded, packets_lost: lost, lag_seconds: lag }, mode }) {
  if (mode === "replay") return badge("recording", "Recording");
  return [badge("running", "Live"), h("span.muted.minor", {}, lag !== null && ` ${seconds(lag)} behind`,
    discarded + lost > 0 && `; ${count(discarded)} events discarded and ${count(lost)} packets lost so far`)];
}

/** @param {Status} status @param {Alert[]} alerts @returns {Health} */
export function healthOf(status, alerts) {
  const firing = alerts.filter(alert => alert.state === "firing"), lag = status.ingest.lag_seconds;
  const losses = firing.filter(alert => alert.rule === "EventsLost").slice(0, 1)
    .map(alert => banner("Events are being lost.", withCode(alert.summary), true));
  if (status.ready) return { state: "live", badge: liveBadge(status), banners: losses, firing: firing.length };
  const isBehind = isOnlyBehind(status);
  const warning = isBehind
    ? banner(`Lagging${lag ? ` by ${seconds(lag)}` : ""}.`, ["The figures are old. ", prose(status.problem)], true)
    : banner("clrwatch is blind.", ["A process that looks quiet may not be. ", prose(status.problem)]);
  return { state: isBehind ? "lagging" : "blind", banners: [warning, losses], firing: firing.length,
    badge: isBehind ? badge("pending", "Lagging") : badge("firing", "Blind") };
}

/** @param {number} shownAt 0 if nothing has been shown */
const age = shownAt => shownAt ? `What you see is from ${clock(shownAt)}.` : "";

/** @param {number} shownAt @returns {Health} */
export function overdue(shownAt) {
  return { state: "stale", badge: [badge("pending", "Waiting"), h("span.muted.minor", {}, age(shownAt))] };
}

/** @param {number} shownAt @param {string} why @returns {Health} */
export function silent(shownAt, why) {
  return { state: "stale", badge: badge("firing", "No answer"),
    banners: banner("clrwatch does not answer.", `${why} ${age(shownAt)} Trying again.`) };
}

/** @returns {Health} */
export function locked() {
  return { state: "locked", badge: badge("pending", "Locked") };
}

/** @param {Error} error */
export function failure(error) {
  return banner("A request has failed.", prose(error.message), true);
}

/** @param {string[]} pieces of the address */
export function ignored(pieces) {
  return pieces.length > 0 && banner("Part of this link makes no sense here, and is ignored:",
    pieces.map(piece => [h("code", {}, piece), " "]), true);
}
