// The first screen: firing alerts, the processes, and those that are not watched.

import { parameter } from "../core/address.js";
import { h, show } from "../core/dom.js";
import { count } from "../core/format.js";
import { firingAlerts, otherAlerts } from "../parts/alerts.js";
import { card, muted, prose } from "../parts/blocks.js";
import { choice } from "../parts/controls.js";
import { askPage } from "../parts/lists.js";
import { TRENDS, processTable } from "../parts/processes.js";
import { tableCard } from "../parts/table.js";
import { unwatchedProcesses } from "../parts/unwatched.js";

const STATES = [["", "All states"], ["running", "Running"], ["exited", "Exited"]];

/** @param {Status} status */
function firstSteps({ control }) {
  return card("No .NET process yet",
    h("p", {}, "Start one with tracing switched on, and it shows here within seconds:"),
    h("pre", {}, "clrwatch run -- dotnet YourApp.dll"),
    h("p", {}, "For a systemd service, add this line under [Service], and restart it:"),
    h("pre", {}, "EnvironmentFile=-/usr/lib/clrwatch/standard.env"),
    h("p", {}, "If nothing shows, ", h("code", {}, "clrwatch doctor"), " says why."),
    control && control.visibility && muted(prose(control.visibility.message)));
}

/** @returns {View} */
export function overview() {
  const above = h("div"), list = h("div"), below = h("div"), unwatched = unwatchedProcesses();
  return {
    element: h("div", {}, above, list, below, unwatched.element),
    async refresh(alerts, status) {
      show(above, firingAlerts(alerts));
      const { processes, page } = await askPage(processTable([], []), "processes",
        { exited_last: true, trend: TRENDS }, { state: "state" });
      show(list, !page.unfiltered ? firstSteps(status)
        : tableCard(processTable(processes, alerts), { rows: processes, page }, {
          about: `${count(page.unfiltered)} in all, with rates over the last minute`,
          tools: choice("state", "State", STATES, parameter("state"), { offset: null }) }));
      show(below, otherAlerts(alerts));
      await unwatched.refresh(status);
    },
  };
}
