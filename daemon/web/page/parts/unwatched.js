// The .NET processes of this host that send no events, each with why, and with a way to watch it.

import { act, ask } from "../core/api.js";
import { h, show } from "../core/dom.js";
import { nameOf } from "../core/format.js";
import { dotted, muted, named, prose } from "./blocks.js";
import { action } from "./controls.js";
import { listOf } from "./lists.js";
import { minor, tableCard, time } from "./table.js";

export function unwatchedProcesses() {
  const element = h("div"), watching = action();

  /** @type {Table} */
  const table = {
    name: "unwatched", title: "Not watched", key: row => row.pid, size: 5, sort: "service",
    columns: [
      { heading: "Process", sort: "service", kind: "name", value: row => `${nameOf(row)} ${row.pid}`,
        cell: row => [named(nameOf(row)), h("small", {}, dotted([`pid ${row.pid}`, row.unit]))] },
      minor(time("Started", "started")),
      { heading: "Why", kind: "name",
        cell: row => h("details", {}, h("summary", {}, prose(row.message)), h("pre", {}, row.remedy)) },
      { heading: "Watch it now", kind: "number",
        cell: row => watching.button("Watch", () => act(`watches/${row.pid}`)) },
    ],
  };

  return {
    element,
    /** @param {Status} status */
    async refresh({ mode }) {
      if (mode === "replay") return;
      const { processes, hidden } = /** @type {Api.UnwatchedProcesses} */ (await ask("unwatched"));
      const list = listOf(table, processes);
      show(element, processes.length > 0 && tableCard(table, list, {
        about: watching.status("Connecting…", "Watch needs no restart, and counts from then on."),
        below: hidden && muted(prose(hidden)) }));
    },
  };
}
