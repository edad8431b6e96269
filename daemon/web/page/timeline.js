// The loader timeline. It is fetched when its filters change, and not on each poll, so that it holds still.

import { change, query } from "./address.js";
import { askView } from "./api.js";
import { downloadLink, needs } from "./details.js";
import { card, choice, h, show, table } from "./dom.js";
import { flameChart } from "./flame.js";
import { code, count, figure, seconds, term } from "./format.js";

const LIMIT = 30000, SLOWEST = 10;

/** In the order of their colours. */
const KINDS = [["type", "Type loads"], ["r2r_found", "Precompiled code found"], ["r2r_not_found", "Not found"],
  ["jit", "JIT"], ["bind", "Binds"], ["assembly", "Assembly loads"]];

/**
 * Flat, each kind has a row of its own.
 * @param {Row} timeline @returns {Track[]}
 */
function tracksOf({ threads, operations }) {
  const busiestFirst = [...threads].sort((a, b) => b.seconds - a.seconds);
  /** @type {Map<number, {title: string, spans: Span[], rows: number[]}>} */
  const tracks = new Map(busiestFirst.map((/** @type {Row} */ row) => [row.thread,
    { title: `Thread ${row.thread}: ${count(row.operations)} in ${seconds(row.seconds)}`, spans: [], rows: [] }]));
  for (const each of operations) {
    const track = tracks.get(each.thread), colour = KINDS.findIndex(([kind]) => kind === each.kind);
    if (!track) continue;
    if (!track.rows.includes(colour)) track.rows.push(colour);
    track.spans.push({
      start: each.start_seconds, end: each.start_seconds + each.inclusive_seconds, colour, label: each.name || "?",
      depth: each.depth === null ? track.rows.indexOf(colour) : each.depth,
      about: [each.kind, each.remark, seconds(each.inclusive_seconds),
        each.depth !== null && `${seconds(each.exclusive_seconds)} of its own`].filter(Boolean).join(", "),
    });
  }
  return [...tracks.values()].filter(track => track.spans.length);
}

/** @param {string} name @param {Content} label */
function checkbox(name, label) {
  const input = /** @type {HTMLInputElement} */ (h("input", { type: "checkbox", name }));
  return { input, label: h("label", {}, input, " ", label) };
}

/** @returns {Tab} */
export function timelineTab() {
  const chart = flameChart(seconds), summary = h("div.bar"), slowest = h("div");
  const kinds = KINDS.map(([kind, text], colour) => checkbox(kind, [h(`span.c${colour}`, {}, "■ "), text]));
  const nested = checkbox("nested", "Nested"), again = h("button", { type: "button" }, "Fetch again");
  const phase = choice("Phase", [["startup", "The first minute"], ["recent", "After it"], ["all", "All"]]);
  const filters = h("div", {}, h("div.bar", {}, phase, nested.label, h("span.rest"), again, chart.reset),
    h("div.bar", {}, kinds.map(box => box.label)));
  let shown = "";

  filters.addEventListener("change", () => change({
    hide: kinds.filter(({ input }) => !input.checked && !input.disabled).map(({ input }) => input.name).join() || null,
    nested: nested.input.checked ? null : "false",
    phase: phase.value,
  }));
  again.addEventListener("click", () => (shown = ""));

  /** @param {Process} process */
  function readAddress(process) {
    const parameters = query(), hidden = (parameters.get("hide") || "").split(",");
    kinds.forEach(({ input }) => (input.checked = !hidden.includes(input.name) && !input.disabled));
    nested.input.checked = parameters.get("nested") !== "false";
    phase.value = parameters.get("phase") || "";
    phase.value = phase.value || (process.seen_from_start ? "startup" : "all");
    const wanted = kinds.filter(({ input }) => input.checked).map(({ input }) => input.name);
    return wanted.length ? `timeline?kind=${wanted}&nested=${nested.input.checked}&phase=${phase.value}` : null;
  }

  return {
    element: h("div", {}, h("section.card", {}, filters, summary, chart.element), slowest),
    dispose: chart.dispose,
    async refresh(process) {
      const address = location.hash, path = readAddress(process);
      if (shown === address) return;
      const timeline = path && await askView(process, `${path}&limit=${LIMIT}`);
      if (address !== location.hash) return;
      shown = address;
      chart.set(timeline ? tracksOf(timeline) : []);
      if (!timeline) {
        show(summary, path ? needs("light") : "No kind is ticked.");
        return show(slowest);
      }
      for (const { input, label } of kinds.filter(box => timeline.needs_profile[box.input.name])) {
        Object.assign(input, { disabled: true, checked: false });
        Object.assign(label, { className: "muted", title: `Needs the profile ${timeline.needs_profile[input.name]}` });
      }
      const { operations, page } = timeline, time = nested.input.checked ? "exclusive_seconds" : "inclusive_seconds";
      show(summary, h("span", {}, `${count(page.total)} operations in ${seconds(timeline.seconds)}`,
        page.next_offset && `; the first ${count(LIMIT)} are shown`,
        timeline.entries_evicted > 0 && "; older ones have made room"), h("span.rest"),
      [["chrome", "timeline.trace.json"], ["csv", "timeline.csv"], ["text", "timeline.txt"]]
        .map(([format, name]) => downloadLink(process, `${path}&format=${format}`, name)));
      show(slowest, card("Slowest", table([code("Name", "name"), term("Kind", "kind"),
        figure("Inclusive", "inclusive_seconds", seconds), figure("Exclusive", "exclusive_seconds", seconds),
      ], [...operations].sort((a, b) => b[time] - a[time]).slice(0, SLOWEST))));
    },
  };
}
