// Incidents: the list, and one of them, from its record alone.

import { change, incidentLink, parameter, processLink, zoom } from "../core/address.js";
import { ask, nullIfAbsent } from "../core/api.js";
import { cache } from "../core/cache.js";
import { h, show } from "../core/dom.js";
import { clock, count, exitText, nameOf, seconds, words } from "../core/format.js";
import { alertBox, evidenceOf, runbookLink } from "../parts/alerts.js";
import { badge, card, dotted, downloadLink, facts, muted, named, prose, withCode } from "../parts/blocks.js";
import { chartGroup } from "../parts/chart.js";
import { button } from "../parts/controls.js";
import { CATCHERS, CAUSES, COLLECTIONS, findingsCard, rootsCard } from "../parts/evidence.js";
import { CHARTS_HINT, CPU, RESOURCES, RUNTIME, THREADS, pictureOf } from "../parts/history.js";
import { askPage, listOf } from "../parts/lists.js";
import { exitBadge } from "../parts/processes.js";
import { minor, tableCard, time } from "../parts/table.js";

const REREAD_MS = 15000; // A record can take megabytes, and seldom changes.
const SUBJECTS = [...RUNTIME, CPU, ...THREADS, ...RESOURCES];

/** @type {Table} */
const INCIDENTS = {
  name: "", title: "Incidents", filter: "Rule, service or version", size: 50, key: row => row.id,
  empty: "None. Each alert that fires leaves one, with its evidence.", classOf: row => row.state,
  columns: [
    { heading: "Rule", sort: "rule", kind: "name",
      cell: row => [h("a", { href: incidentLink(row.id) }, row.rule), " ", badge(row.state)] },
    { heading: "Service", sort: "service", kind: "name", cell: row => !row.process_id ? `clrwatch on ${row.host}`
      : [named(nameOf(row)), h("small", {}, dotted([row.version, `pid ${row.pid}`]))] },
    minor({ heading: "What happened", kind: "name", cell: row => withCode(row.summary) }),
    time("Since", "started"),
    minor({ heading: "Lasted", kind: "number",
      cell: row => row.ended && seconds((Date.parse(row.ended) - Date.parse(row.started)) / 1000) }),
    minor({ heading: "Exit", cell: row => exitBadge(row.exit) }),
  ],
};

/** @returns {View} */
export function incidentList() {
  const element = h("div");
  return {
    element,
    async refresh() {
      const { incidents, page, problem } = await askPage(INCIDENTS, "incidents", {},
        { process: "process", service: "service", rule: "rule", from: "from", to: "to" });
      show(element, tableCard(INCIDENTS, { rows: incidents, page }, { below: problem && muted(prose(problem)),
        about: parameter("process") && ["of one process ", h("a", { href: "#/incidents" }, "Show all")] }));
    },
  };
}

/** @param {Api.Incident} incident @param {boolean} isLive whether the daemon still has its process */
function heading({ alert, id, process, state, updated }, isLive) {
  return [
    h("div.bar", {}, h("h1", {}, `${alert.rule}: ${alert.process_id ? nameOf(alert) : "clrwatch"}`), badge(state),
      !alert.complete && badge("pending", "events are missing"), h("span.muted", {}, `as of ${clock(updated)}`),
      h("span.rest.links", {}, runbookLink(alert),
        isLive && alert.process_id && h("a", { href: processLink(alert.process_id) }, "Live view"),
        downloadLink("incident.json", `incidents/${id}`))),
    alertBox(alert, h("p", {}, withCode(alert.summary)), facts([
      ["Ran as", dotted([alert.service, alert.version && `version ${alert.version}`,
        alert.pid !== null && `pid ${alert.pid}`, process && process.instance, alert.host])],
      ["Since", clock(alert.started)],
      ["Until", alert.ended && `${clock(alert.ended)}, ${words(alert.resolution)}`],
      ["Exit", exitText(process && process.exit)],
      ...evidenceOf(alert),
    ])),
  ];
}

/** @param {Table} table @param {Row | undefined} view as the record holds it */
function keptTable(table, view) {
  if (!view) return null;
  const rows = view[table.name], { total = 0 } = (view.pages && view.pages[table.name]) || {};
  return tableCard(table, listOf(table, rows, view.missing),
    { about: total > rows.length && `The record keeps ${count(rows.length)} of ${count(total)}.` });
}

/** @param {Api.Incident} incident */
function viewCards({ views, views_taken: taken }) {
  return taken && [
    muted(`As it was at ${clock(taken)}:`),
    h("div.columns", {}, keptTable(CAUSES, views.jit), keptTable(CATCHERS, views.exceptions),
      views.roots && rootsCard(views.roots),
      views.findings && findingsCard(views.findings)),
    keptTable(COLLECTIONS, views.gc),
    views.status && card("clrwatch", facts([
      ["Problem", prose(views.status.problem)],
      ["Events discarded", count(views.status.ingest.events_discarded)],
      ["Packets lost", count(views.status.ingest.packets_lost)],
    ])),
  ];
}

/** @param {string} id @returns {Promise<{incident: Api.Incident?, isLive: boolean}>} */
async function load(id) {
  const incident = await ask(`incidents/${id}`).catch(nullIfAbsent), processId = incident && incident.alert.process_id;
  return { incident, isLive: Boolean(processId && await ask(`processes/${processId}`).catch(nullIfAbsent)) };
}

/** @param {string} id @returns {View} */
export function incidentView(id) {
  const charts = chartGroup(), top = h("div"), hint = h("div.bar"), below = h("div"), record = cache(REREAD_MS);
  const middle = h("div", { hidden: true }, hint, charts.element);

  return {
    element: h("div", {}, top, middle, below),
    dispose: charts.dispose,
    async refresh() {
      const { incident, isLive } = await record.get(id, () => load(id));
      middle.hidden = !incident || !incident.history.length;
      show(below, incident && viewCards(incident));
      if (!incident) return show(top, card("No such incident",
        muted("The oldest incidents make room for new ones."), h("a", { href: "#/incidents" }, "All incidents")));
      show(top, heading(incident, isLive));
      show(hint, h("span.muted", {}, CHARTS_HINT, incident.history_rows_left_out > 0 && " Its middle was not kept."),
        h("span.rest"), button("Show all", () => change({ zoom: null }), !zoom()));
      if (middle.hidden) return;
      charts.update(pictureOf(SUBJECTS, incident.history, [incident.alert], Infinity));
    },
  };
}
