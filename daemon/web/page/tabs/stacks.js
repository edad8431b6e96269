// Call stacks, as callers and as a flame graph. The daemon keeps the latest capture of each kind, so what is shown is
// always that of the chosen kind, with its time.

import { change, parameter, parameterAmong, zoom } from "../core/address.js";
import { act, ask, hasToken, nullIfAbsent } from "../core/api.js";
import { cache } from "../core/cache.js";
import { h, show } from "../core/dom.js";
import { amount, clock, percent, seconds } from "../core/format.js";
import { badge, card, downloadLink, muted, needsToken, prose, swatch } from "../parts/blocks.js";
import { callerLines } from "../parts/callers.js";
import { action, button, checkbox, choice, searchBox } from "../parts/controls.js";
import { flameChart, searchTest } from "../parts/flame.js";
import { listOf } from "../parts/lists.js";
import { code, figure, tableCard } from "../parts/table.js";

const APPLICATION = 4, OTHER = 2;
const REREAD_MS = 15000; // An alert, or another person, may have made a newer one.
const KINDS = [["jit", "Compilations"], ["exceptions", "Exceptions"], ["allocations", "Allocations"], ["cpu", "CPU"],
  ["wall", "Wall time"], ["contention", "Lock waits"]];

/** @type {Table} */
const TYPES = { name: "types", title: "Types", key: row => row.type,
  columns: [code("Type", "type"), figure("Thrown", "count")] };

/**
 * In order of names, stacks that begin alike lie side by side, and their common frames merge.
 * @param {Stacks} result
 */
function spansOf({ stacks, total, unit }) {
  const sorted = stacks.map(stack => ({ ...stack, path: stack.frames.map(frame => frame.name).join("\0") }))
    .sort((a, b) => a.path < b.path ? -1 : 1);
  /** @type {Span[]} */
  const spans = [];
  /** @type {Span[]} */
  let open = [];
  let position = 0;
  for (const { frames, weight } of sorted) {
    const differing = open.findIndex((span, depth) => !frames[depth] || frames[depth].name !== span.label);
    open = differing < 0 ? open : open.slice(0, differing);
    for (const { name, application } of frames.slice(open.length)) {
      /** @type {Span} */
      const span = { key: `${position} ${open.length} ${name}`, start: position, end: position, depth: open.length,
        label: name, colour: application ? APPLICATION : OTHER,
        about: () => `${amount(span.end - span.start, unit)}, ${percent((span.end - span.start) / total)}` };
      open.push(span);
      spans.push(span);
    }
    position += weight;
    open.forEach(span => (span.end = position));
  }
  return { spans, width: position };
}

/** @param {Stacks} result */
function foundShare({ stacks, total }) {
  const isSought = searchTest();
  const found = stacks.filter(({ frames }) => isSought && frames.some(frame => isSought(frame.name)));
  return isSought && `${percent(found.reduce((sum, stack) => sum + stack.weight, 0) / total)} found`;
}

/** @param {Stacks} result @param {string} label of its kind */
function resultCards(result, label) {
  return [
    card(`${label}, captured at ${clock(result.started)}`,
      h("p", {}, amount(result.total, result.unit), result.unit === "microseconds" && ", summed over threads,",
        ` in a capture of ${seconds(result.seconds)}. `, !result.complete && badge("pending", "incomplete")),
      result.notes.map(note => h("p.caveat", {}, prose(note))),
      result.total > 0 && [h("h2.sub", {}, "Called from"), callerLines(result.callers, result.process_id, result.kind),
        result.callers_problem && muted(prose(result.callers_problem))]),
    result.total > 0 && result.by_type && tableCard(TYPES, listOf(TYPES, result.by_type)),
  ];
}

/** @param {boolean} wantsNames */
function costOf(wantsNames) {
  if (!wantsNames) return "It takes a few seconds, and slows the process a little.";
  return ["The process has to list its code, which can freeze a large one for seconds. ", !hasToken() && needsToken()];
}

/** @returns {Tab} */
export function stacksTab() {
  const chart = flameChart(), top = h("div"), tools = h("div.bar"), capturing = action(), kept = cache(REREAD_MS);
  const graph = h("section.card", { hidden: true }, tools, chart.element);
  let drawn = "";

  /** @param {Stacks} result */
  function draw(result) {
    if (drawn === result.kind + result.started) return chart.draw();
    drawn = result.kind + result.started;
    const { spans, width } = spansOf(result);
    chart.set([{ spans }], [0, width]);
  }

  return {
    element: h("div", {}, top, graph),
    dispose: chart.dispose,
    async refresh(process, _, { mode }) {
      const chosen = parameterAmong("kind", KINDS.map(([name]) => name)), path = `processes/${process.id}/stacks`;
      const [kind, label] = KINDS.find(([name]) => name === chosen) || KINDS[0];
      const wantsNames = Boolean(parameterAmong("names", ["all"]));
      const isPossible = mode !== "replay" && process.state !== "exited";
      /** @type {Stacks?} */
      const result = await kept.get(kind, () => ask(`${path}/latest`, { kind }).catch(nullIfAbsent));

      async function capture() {
        await act(path, { kind, rundown: wantsNames || null });
        kept.clear();
        if (graph.isConnected) change({ zoom: null });
      }

      show(top, h("div.bar", {}, choice("kind", "Kind", KINDS, kind, { zoom: null }),
        capturing.button("Capture", capture, !isPossible || (wantsNames && !hasToken())),
        checkbox("names", "With all names", wantsNames, isChecked => ({ names: isChecked ? "all" : null })),
        capturing.status("Capturing…",
          isPossible ? costOf(wantsNames) : "Stacks come only from a running process of this host.")),
      result ? resultCards(result, label) : card(label, muted("No capture of this kind is kept.")));

      const search = searchBox("search", "Search by name"), isZoomed = Boolean(zoom());
      graph.hidden = !result || !result.total;
      if (!result || graph.hidden) return;
      show(tools, h("h2", {}, "Flame graph"), h("span", {}, swatch(APPLICATION, "application")), search,
        button("Next match", chart.nextMatch, !parameter("search")), h("span.summary", {}, foundShare(result)),
        h("span.rest"), downloadLink("stacks.folded", `${path}/latest`, { kind, format: "folded" }),
        button("Zoom out", () => change({ zoom: null }), !isZoomed));
      draw(result);
    },
  };
}
