// One process: who it is, its alerts, and a tab for each subject.

import { incidentLink, path, processLink } from "./address.js";
import { firingAlerts } from "./alerts.js";
import { Refusal, ask } from "./api.js";
import { chartsTab } from "./charts.js";
import { jitTab, loaderTab, memoryTab } from "./details.js";
import { badge, card, h, muted, show } from "./dom.js";
import { clock, nameOf } from "./format.js";
import { stacksTab } from "./stacks.js";
import { timelineTab } from "./timeline.js";

/** @type {[string, string, () => Tab][]} */
const TABS = [
  ["", "Charts", chartsTab],
  ["jit", "JIT", jitTab],
  ["memory", "Memory", memoryTab],
  ["loader", "Loads and exceptions", loaderTab],
  ["timeline", "Timeline", timelineTab],
  ["stacks", "Stacks", stacksTab],
];

/** @param {NonNullable<Process["exit"]>} exit */
function ending({ kind, code, signal, at }) {
  const how = kind === "out_of_memory" ? "killed for lack of memory"
    : signal ? `ended by ${signal}`
      : code !== null ? `exited with code ${code}`
        : kind === "unclean" ? "ended without shutting down" : "ended";
  return `${how} ${clock(at)}`;
}

/** @param {Process} process */
function heading(process) {
  const { host, host_pid: hostPid, pid, profile, runtime_version: version } = process;
  const about = [process.version && `version ${process.version}`, process.name !== process.service && process.name,
    process.instance, `pid ${pid}${hostPid && hostPid !== pid ? ` (${hostPid} on the host)` : ""}`, host,
    version && `.NET ${version}`, `profile ${profile.process}`,
    `${process.seen_from_start ? "started" : "first seen"} ${clock(process.first_seen)}`,
    process.exit && ending(process.exit)];
  return [
    h("div.bar", {}, h("h1", {}, nameOf(process)), badge(process.state),
      h("span.muted", {}, about.filter(Boolean).join(" · ")), h("a.rest", { href: "#/" }, "All processes")),
    process.notes.map(note => muted(note.message)),
  ];
}

/** @param {string} id @param {string} tabName @returns {View} */
export function processView(id, tabName) {
  const current = TABS.find(([name]) => name === tabName) || TABS[0], tab = current[2]();
  const top = h("div"), nav = h("nav", { "aria-label": "Subjects" }, TABS.map(([name, label]) =>
    h("a", { href: processLink(id, name), "aria-current": name === current[0] && "page" }, label)));

  return {
    element: h("div", {}, top, nav, tab.element),
    dispose: tab.dispose,
    async refresh(alerts) {
      const own = alerts.filter(alert => alert.process_id === id);
      const process = await ask(`processes/${id}`).catch(error => {
        if (!(error instanceof Refusal && error.status === 404)) throw error;
      });
      nav.hidden = tab.element.hidden = !process;
      if (!process) {
        const { incidents, total } = await ask(`incidents?process=${id}&limit=1`);
        if (total && path().startsWith(`process/${id}`))
          return location.replace(total > 1 ? `#/incidents?process=${id}` : incidentLink(incidents[0].id));
        show(top, card("This process is gone", muted("An exited process is kept only for a while."),
          own.map(alert => h("p", {}, `${clock(alert.started)} ${alert.rule}: ${alert.summary}`)),
          h("a", { href: "#/" }, "All processes")));
        return;
      }
      show(top, heading(process), firingAlerts(own));
      await tab.refresh(process, own);
    },
  };
}
