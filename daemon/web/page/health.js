// Whether what the page shows can be believed.

import { badge, h } from "./dom.js";
import { clock, count, seconds } from "./format.js";

/** @param {string} title @param {string} text @param {boolean} [isMild] */
function banner(title, text, isMild) {
  return h(isMild ? "div.banner.mild" : "div.banner", {}, h("strong", {}, title), " ", text);
}

/** @param {Status} status */
function isOnlyBehind(status) {
  const states = status.sources.flatMap(source => source.sessions.map(session => session.state));
  return !status.outages.open.length && (status.mode === "replay" || states.includes("catching_up"));
}

/** @param {Status | null} status null if the daemon does not answer */
export function feedBadge(status) {
  if (!status) return badge("firing", "No answer");
  if (!status.ready) return isOnlyBehind(status) ? badge("pending", "Lagging") : badge("firing", "Blind");
  if (status.mode === "replay") return badge("recording", "Recording");
  const { events_discarded: discarded, packets_lost: lost, lag_seconds: lag } = status.ingest;
  return [badge("running", "Live"), h("span.muted.minor", {}, lag !== null && ` ${seconds(lag)} behind`,
    discarded + lost > 0 && `; ${count(discarded)} events discarded and ${count(lost)} packets lost so far`)];
}

/** @param {Status} status @param {Alert[]} alerts */
export function feedProblems(status, alerts) {
  const loss = alerts.find(alert => alert.rule === "EventsLost" && alert.state === "firing");
  const lag = status.ingest.lag_seconds;
  return [
    !status.ready && (isOnlyBehind(status)
      ? banner(`Lagging${lag ? ` by ${seconds(lag)}` : ""}.`, `The figures are old: ${status.problem}`, true)
      : banner("clrwatch is blind.", `A process that looks quiet may not be: ${status.problem}`)),
    loss && banner("Events are being lost.", loss.summary, true),
  ];
}

/** @param {number} answeredAt 0 if it never has @param {Error} error */
export function noAnswer(answeredAt, error) {
  const age = answeredAt ? `What you see is from ${clock(answeredAt)}. ` : "";
  return banner("clrwatch does not answer.", `${age}Trying again. (${error.message})`);
}

/** @param {Error} error */
export function failure(error) {
  return banner("A request has failed:", error.message, true);
}
