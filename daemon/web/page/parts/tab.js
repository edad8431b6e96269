// What the tabs of a process have in common.

import { change, linkWith, parameterAmong, zoom } from "../core/address.js";
import { ask, askView } from "../core/api.js";
import { h, show } from "../core/dom.js";
import { card, downloadLink, missing, needs } from "./blocks.js";
import { chartGroup } from "./chart.js";
import { button } from "./controls.js";
import { CHARTS_HINT, pictureOf } from "./history.js";
import { listOfView, valueAt } from "./lists.js";
import { tableCard } from "./table.js";

const SPANS = /** @type {const} */ ([["10m", "Last 10 min", 600000], ["1h", "Last hour", 3600000]]);

/**
 * Asks for a view of a process. `card` then gives one of its tables, or says why there is none.
 * @param {Process} process @param {string} name @param {string} profile the one that the whole view needs
 */
export async function openView(process, name, profile) {
  /** @type {any} */
  const answer = await askView(process, name);
  return {
    answer,
    /** @param {Table} table @param {Parameters<typeof tableCard>[2]} [more] */
    async card(table, more) {
      if (!answer) return card(table.title, needs(profile));
      if (!valueAt(answer, table.name)) return card(table.title, missing(answer, table.name.split(".")[0]));
      return tableCard(table, await listOfView(table, answer, name), more);
    },
  };
}

/** @param {(process: Process) => Promise<Content>} render @returns {Tab} */
export function plainTab(render) {
  const element = h("div");
  return { element, refresh: async process => show(element, await render(process)) };
}

/**
 * Charts of the process's history, with cards above and below.
 * @param {import("./history.js").Subject[]} subjects
 * @param {(process: Process, alerts: Alert[], status: Status) => Promise<{above?: Content, below?: Content}>} render
 * @returns {Tab}
 */
export function historyTab(subjects, render) {
  const charts = chartGroup(), top = h("div"), bar = h("div.bar"), bottom = h("div");
  return {
    element: h("div", {}, top, bar, charts.element, bottom),
    dispose: charts.dispose,
    async refresh(process, alerts, status) {
      const path = `processes/${process.id}/history`;
      const [{ history }, { above, below }] = await Promise.all([ask(path), render(process, alerts, status)]);
      const chosen = parameterAmong("span", SPANS.map(([name]) => name));
      const span = SPANS.find(([name]) => name === chosen) || SPANS[0];
      const picture = pictureOf(subjects, history, alerts, span[2]);
      show(top, above);
      bar.hidden = !picture.plots.length;
      show(bar, SPANS.map(([name, label]) => h("a", { href: linkWith({ span: name, zoom: null }),
        "aria-current": String(name === span[0] && !zoom()) }, label)),
      h("span.muted", {}, zoom() ? "Zoomed in, so the charts hold still." : CHARTS_HINT), h("span.rest"),
      button("Zoom out", () => change({ zoom: null }), !zoom()), downloadLink("history.json", path));
      charts.update(picture);
      show(bottom, below);
    },
  };
}
