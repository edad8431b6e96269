// Incidents: the list, and one of them, from its record alone.

import { incidentLink, linkWith, processLink, query } from "./address.js";
import { evidenceOf, runbookLink } from "./alerts.js";
import { Refusal, ask } from "./api.js";
import { CHARTS_HINT, historyCharts } from "./charts.js";
import { causesCard, collectionsCard, exceptionsCard, findingsCard, rootCards } from "./details.js";
import { badge, card, facts, h, muted, show, table } from "./dom.js";
import { clock, count, nameOf, words } from "./format.js";

const PAGE_ROWS = 100;
const REREAD_MS = 15000; // a record can take megabytes, and seldom changes

/** @param {Row | null | undefined} exit */
function exitText(exit) {
  if (!exit) return null;
  const detail = exit.signal || (exit.code !== null && `code ${exit.code}`);
  return `${words(exit.kind)}${detail ? ` (${detail})` : ""}`;
}

/** @type {Column[]} */
const COLUMNS = [
  { heading: "Rule", cell: row => [h("a", { href: incidentLink(row.id) }, row.rule), badge(row.state)] },
  { heading: "Service", cell: row => row.process_id ? nameOf(row) : `clrwatch on ${row.host}` },
  { heading: "Version", kind: "minor", cell: row => row.version },
  { heading: "Since", cell: row => clock(row.started) },
  { heading: "Until", kind: "minor", cell: row => row.ended && clock(row.ended) },
  { heading: "Exit", kind: "minor", cell: row => exitText(row.exit) },
];

/** @returns {View} */
export function incidentList() {
  const element = h("div");
  return {
    element,
    async refresh() {
      const asked = query(), offset = Number(asked.get("offset"));
      asked.set("limit", String(PAGE_ROWS));
      const { incidents, problem, total } = /** @type {Api.Incidents} */ (await ask(`incidents?${asked}`));
      show(element, card(asked.has("process") ? "Incidents of this process" : "Incidents", problem && muted(problem),
        table(COLUMNS, incidents), offset + PAGE_ROWS < total &&
          h("a", { href: linkWith({ offset: String(offset + PAGE_ROWS) }) }, "Older ones")));
    },
  };
}

/** @param {Api.Incident} incident @param {boolean} isLive whether the daemon still has its process */
function heading({ alert, id, process, state, updated }, isLive) {
  const end = alert.ended ? `${clock(alert.ended)}, ${words(alert.resolution)}` : null;
  return [
    h("div.bar", {}, h("h1", {}, `${alert.rule}: ${alert.process_id ? nameOf(alert) : "clrwatch"}`), badge(state),
      !alert.complete && badge("pending", "events are missing"), h("span.muted", {}, `as of ${clock(updated)}`),
      runbookLink(alert), isLive && alert.process_id && h("a", { href: processLink(alert.process_id) }, "Live view"),
      h("a", { href: `api/v1/incidents/${id}`, download: `incident-${id}.json` }, "↓ incident.json")),
    h(alert.severity === "page" ? "section.card.alert" : "section.card.alert.mild", {}, h("p", {}, alert.summary),
      facts([
        ["Service", alert.service],
        ["Version", alert.version],
        ["Ran as", [alert.pid !== null && `pid ${alert.pid}`, process && process.instance, alert.host]
          .filter(Boolean).join(" · ")],
        ["Since", clock(alert.started)],
        ["Until", end],
        ["Exit", exitText(process && process.exit)],
        ...evidenceOf(alert),
      ])),
  ];
}

/** @param {Api.Incident} incident */
function viewCards({ views, views_taken: taken }) {
  return taken && [
    muted(`As it was at ${clock(taken)}:`),
    views.jit && causesCard(views.jit), views.gc && collectionsCard(views.gc), views.roots && rootCards(views.roots),
    views.exceptions && exceptionsCard(views.exceptions), views.findings && findingsCard(views.findings),
    views.status && card("clrwatch", facts([
      ["Problem", views.status.problem],
      ["Events discarded", count(views.status.ingest.events_discarded)],
      ["Packets lost", count(views.status.ingest.packets_lost)],
    ])),
  ];
}

/** @param {string | null} id */
async function processExists(id) {
  return Boolean(id) && ask(`processes/${id}`).then(() => true, () => false);
}

/** @param {string} id @returns {View} */
export function incidentView(id) {
  const charts = historyCharts(), top = h("div"), hint = h("div"), below = h("div");
  const middle = h("div", { hidden: true }, hint, h("div.columns", {}, charts.cards));
  let isDisposed = false, readAt = 0;

  return {
    element: h("div", {}, top, middle, below),
    dispose() {
      isDisposed = true;
      charts.dispose();
    },
    async refresh() {
      if (Date.now() - readAt < REREAD_MS) return;
      /** @type {Api.Incident | undefined} */
      const incident = await ask(`incidents/${id}`).catch(error => {
        if (!(error instanceof Refusal && error.status === 404)) throw error;
        show(top, card("No such incident", muted(error.message), h("a", { href: "#/incidents" }, "All incidents")));
      });
      const isLive = incident ? await processExists(incident.alert.process_id) : false;
      middle.hidden = !incident || !incident.history.length;
      show(below, incident && viewCards(incident));
      if (!incident || isDisposed) return;
      readAt = Date.now();
      show(top, heading(incident, isLive));
      show(hint, muted([CHARTS_HINT, incident.history_rows_left_out > 0 &&
        ` ${count(incident.history_rows_left_out)} rows of its middle are left out.`]));
      if (!middle.hidden) charts.update(incident.history, [incident.alert], Infinity);
    },
  };
}
