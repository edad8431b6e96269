// A process's history, in charts that share one time axis.

import { linkWith, query } from "./address.js";
import { otherAlerts } from "./alerts.js";
import { ask, askView } from "./api.js";
import { causesCard, downloadLink, findingsCard } from "./details.js";
import { cssValue, h, show } from "./dom.js";
import { bytes, clock, count, percent, seconds, words } from "./format.js";

const BUCKET_MS = 10000, SHORTEST_SPAN_MS = 120000;
const SPANS = /** @type {Record<string, number>} */ ({ "10m": 600000, "1h": 3600000 });

/**
 * @typedef {object} Chart
 * @property {string} title
 * @property {[string, string, number][]} series each a label, a field of a history row, and a colour
 * @property {import("./format.js").Format} format
 * @property {boolean} [isLevel] not a rate; a bucket with no collection keeps the level before it
 */

/** @param {string} prefix @param {string[]} names @returns {[string, string, number][]} */
const parts = (prefix, names) => names.map((name, index) => [words(name), prefix + name, index]);

/** @type {Chart[]} */
const CHARTS = [
  { title: "Compilations a second", format: count,
    series: parts("jit_by_class_", ["first", "tier_up", "stub", "dynamic", "generated"]) },
  { title: "JIT time", format: percent, series: [["of one core", "jit_seconds", 0]] },
  { title: "GC pauses", format: percent, series: [["of the time", "gc_pause_seconds", 5]] },
  { title: "Heap after a collection", format: bytes, isLevel: true,
    series: parts("gc_peak_bytes_by_generation_", ["gen0", "gen1", "gen2", "loh", "poh"]) },
  { title: "Allocation a second", format: bytes,
    series: parts("gc_allocated_bytes_by_kind_", ["small", "large", "pinned"]) },
  { title: "Assemblies a second", format: count,
    series: [["loaded", "loader_assemblies_loaded", 0], ["unloaded", "loader_assemblies_unloaded", 2]] },
  { title: "Exceptions a second", format: count, series: [["thrown", "exceptions_thrown", 4]] },
];

/** A time and a value for each series, per bucket, and once more for the end. */
function pointsOf(/** @type {Chart} */ chart, /** @type {Row[]} */ rows) {
  /** @type {(number | null)[]} */
  let values = chart.series.map(() => null);
  const points = rows.map((row, index) => {
    const span = index && index === rows.length - 1 ? row.seconds : BUCKET_MS / 1000;
    if (!chart.isLevel) values = chart.series.map(([, field]) => row[field] === null ? null : row[field] / span);
    else if (row.gc_collections) values = chart.series.map(([, field]) => row[field]);
    return [new Date(row.time), ...values];
  });
  return [...points, [new Date(endOf(rows)), ...values]];
}

/** @param {Row[]} rows */
function endOf(rows) {
  const last = rows[rows.length - 1];
  return Date.parse(last.time) + (rows.length > 1 ? 1000 * last.seconds : BUCKET_MS);
}

export const CHARTS_HINT = "Red: an alert fires. Grey: events are missing. Drag to zoom; double-click to go back.";

/** The cards of the charts, for a tab or an incident. */
export function historyCharts() {
  // The library's legend needs inline styles, which the Content-Security-Policy forbids.
  Dygraph.PLUGINS = Dygraph.PLUGINS.filter(plugin => plugin !== Dygraph.Plugins.Legend);
  const panels = CHARTS.map(chart => ({ chart, legend: h("div.legend"), plot: h("div.chart"),
    points: /** @type {any[][]} */ ([]), graph: /** @type {Dygraph | null} */ (null) }));
  /** @type {[number, number, string][]} */
  let shades = [];
  /** @type {number[] | null} */
  let zoom = null;
  /** @type {number[]} */
  let whole = [];
  /** @type {number | false} */
  let pointed = false;
  let shownSpanMs = 0;

  /** @param {number | false} row false for the latest */
  function pointAt(row) {
    pointed = row;
    for (const { chart, graph, legend, points } of panels) {
      const [time, ...values] = (row !== false && points[row]) || points[points.length - 1];
      if (graph) graph.setSelection(row);
      show(legend, values.every(value => value === null)
        ? h("span.muted", {}, chart.isLevel ? "No collection has been seen" : "Not measured in this profile")
        : chart.series.map(([label, , colour], index) => h("span", {},
          h(`span.c${colour}`, {}, "■ "), `${label} `, h("strong", {}, chart.format(values[index])))),
      row !== false && h("span.muted", {}, clock(time)));
    }
  }

  /** @param {CanvasRenderingContext2D} canvas @param {Row} area @param {Dygraph} graph */
  function shade(canvas, area, graph) {
    for (const [from, to, colour] of shades) {
      const left = Math.max(area.x, graph.toDomXCoord(from));
      canvas.fillStyle = colour;
      canvas.fillRect(left, area.y, Math.max(0, graph.toDomXCoord(to) - left), area.h);
    }
  }

  function draw() {
    for (const panel of panels.filter(({ points }) => points.length)) {
      const { chart, points } = panel, isFlat = points.every(([, ...values]) => !values.some(Boolean));
      // The library stacks a series on the outline of the one below, so one that is not measured needs an outline too.
      const heights = points.map(point => point.map(value => value || 0));
      const options = {
        dateWindow: zoom || whole, valueRange: [0, isFlat ? 1 : null],
        colors: chart.series.map(([, , colour]) => cssValue(`c${colour}`)),
        gridLineColor: cssValue("line"), axisLineColor: cssValue("line"),
      };
      if (panel.graph) panel.graph.updateOptions({ ...options, file: heights });
      else panel.graph = new Dygraph(panel.plot, heights, {
        ...options, labels: ["time", ...chart.series.map(([label]) => label)],
        stackedGraph: true, stepPlot: true, fillAlpha: 0.75, strokeWidth: 0, highlightCircleSize: 2,
        axes: { x: { drawGrid: false, pixelsPerLabel: 90 },
          y: { axisLabelFormatter: chart.format, axisLabelWidth: 56, pixelsPerLabel: 32 } },
        underlayCallback: shade,
        highlightCallback: (/** @type {any[]} */ ...about) => pointAt(about[3]),
        unhighlightCallback: () => pointAt(false),
        zoomCallback: (/** @type {number} */ from, /** @type {number} */ to) => {
          zoom = panel.graph && panel.graph.isZoomed("x") ? [from, to] : null;
          draw();
        },
      });
    }
  }
  addEventListener("resize", draw);

  return {
    cards: panels.map(({ chart, legend, plot }) => h("section.card", {}, h("h2", {}, chart.title), legend, plot)),
    dispose() {
      removeEventListener("resize", draw);
      panels.forEach(({ graph }) => graph && graph.destroy());
    },
    /** @param {Row[]} history at least one row @param {Alert[]} alerts @param {number} spanMs the most to show */
    update(history, alerts, spanMs) {
      // The first moment of a bucket would give a wild rate.
      const rows = history.filter((row, index) => !index || index < history.length - 1 || row.seconds >= 2);
      const end = endOf(rows);
      zoom = spanMs === shownSpanMs ? zoom : null;
      shownSpanMs = spanMs;
      whole = [Math.min(end - SHORTEST_SPAN_MS, Math.max(end - spanMs, Date.parse(rows[0].time))), end];
      shades = /** @type {[number, number, string][]} */ ([
        ...rows.filter(row => !row.complete)
          .map(row => [Date.parse(row.time), Date.parse(row.time) + BUCKET_MS, "#8884"]),
        ...alerts.filter(alert => alert.state !== "pending")
          .map(alert => [Date.parse(alert.started), alert.ended ? Date.parse(alert.ended) : end, "#e5533d26"]),
      ]);
      panels.forEach(panel => (panel.points = pointsOf(panel.chart, rows)));
      draw();
      pointAt(pointed);
    },
  };
}

/** @returns {Tab} */
export function chartsTab() {
  const charts = historyCharts(), bar = h("div.bar"), causes = h("div.fill"), below = h("div");
  let isDisposed = false;

  return {
    element: h("div", {}, bar, h("div.columns", {}, charts.cards, causes), below),
    dispose() {
      isDisposed = true;
      charts.dispose();
    },
    async refresh(process, alerts) {
      const [{ history }, jit, findings] = await Promise.all(
        [ask(`processes/${process.id}/history`), askView(process, "jit?limit=1"), askView(process, "findings")]);
      if (isDisposed) return;
      const span = query().get("span") === "1h" ? "1h" : "10m";
      charts.update(history, alerts, SPANS[span]);
      show(bar, Object.keys(SPANS).map(name => h("a", { href: linkWith({ span: name }),
        "aria-current": name === span && "true" }, `Last ${seconds(SPANS[name] / 1000)}`)),
      h("span.muted", {}, CHARTS_HINT),
      h("span.rest", {}, downloadLink(process, "history", "history.json")));
      show(causes, causesCard(jit));
      show(below, findingsCard(findings), otherAlerts(alerts));
    },
  };
}
