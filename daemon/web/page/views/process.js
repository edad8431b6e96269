// One process: who it is, its alerts, and a tab for each subject.

import { compareLink, incidentLink, processLink, serviceLink } from "../core/address.js";
import { ask, nullIfAbsent } from "../core/api.js";
import { h, show } from "../core/dom.js";
import { clock, nameOf } from "../core/format.js";
import { firingAlerts } from "../parts/alerts.js";
import { card, dotted, muted, prose, withCode } from "../parts/blocks.js";
import { stateBadge } from "../parts/processes.js";
import { chartsTab } from "../tabs/charts.js";
import { heapTab } from "../tabs/heap.js";
import { jitTab } from "../tabs/jit.js";
import { loaderTab } from "../tabs/loader.js";
import { memoryTab } from "../tabs/memory.js";
import { resourcesTab } from "../tabs/resources.js";
import { stacksTab } from "../tabs/stacks.js";
import { timelineTab } from "../tabs/timeline.js";

/** @type {[string, string, () => Tab][]} */
const TABS = [
  ["", "Charts", chartsTab],
  ["jit", "JIT", jitTab],
  ["memory", "Memory", memoryTab],
  ["heap", "Heap holders", heapTab],
  ["resources", "CPU and threads", resourcesTab],
  ["loader", "Loads and exceptions", loaderTab],
  ["timeline", "Timeline", timelineTab],
  ["stacks", "Stacks", stacksTab],
];

/** @param {Process} process */
function heading(process) {
  const { id, host, host_pid: hostPid, pid, profile, runtime_version: version, service } = process;
  return [
    h("div.bar.tight", {}, h("h1", {}, nameOf(process)), stateBadge(process), h("span.rest.links", {},
      service && h("a", { href: serviceLink(service) }, "Its service"),
      h("a", { href: `#/incidents?process=${id}` }, "Its incidents"), h("a", { href: compareLink(id) }, "Compare it"))),
    h("p.muted.about", {}, dotted([process.version && `version ${process.version}`,
      process.name !== service && process.name, process.instance,
      `pid ${pid}${hostPid && hostPid !== pid ? ` (${hostPid} on the host)` : ""}`, host,
      version && `.NET ${version}`, `profile ${profile.process}`,
      `${process.seen_from_start ? "started" : "counted since"} ${clock(process.first_seen)}`,
      process.exit && `ended ${clock(process.exit.at)}`])),
    process.notes.map(note => h("p.caveat", {}, prose(note.message))),
  ];
}

/**
 * Goes to its incidents if it has any.
 * @param {string} id @param {Alert[]} alerts
 */
async function gone(id, alerts) {
  const { incidents, total } = await ask("incidents", { process: id, limit: 1 });
  if (total) location.replace(total > 1 ? `#/incidents?process=${id}` : incidentLink(incidents[0].id));
  return card("This process is gone", muted("An exited process is kept only for a while."),
    alerts.map(alert => h("p", {}, `${clock(alert.started)} ${alert.rule}: `, withCode(alert.summary))),
    h("a", { href: "#/" }, "All processes"));
}

/** @param {string} id @param {string} tabName @returns {View} */
export function processView(id, tabName) {
  const current = TABS.find(([name]) => name === tabName) || TABS[0], tab = current[2]();
  const top = h("div"), nav = h("nav.tabs", { "aria-label": "Subjects", hidden: true }, TABS.map(([name, label]) =>
    h("a", { href: processLink(id, name), "aria-current": String(name === current[0]) }, label)));

  return {
    element: h("div", {}, top, nav, tab.element),
    dispose: tab.dispose,
    async refresh(alerts, status) {
      const own = alerts.filter(alert => alert.process_id === id);
      const process = await ask(`processes/${id}`).catch(nullIfAbsent);
      nav.hidden = tab.element.hidden = !process;
      if (!process) return show(top, await gone(id, own));
      show(top, heading(process), firingAlerts(own));
      await tab.refresh(process, own, status);
    },
  };
}
