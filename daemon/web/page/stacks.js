// Call stacks on request, as a flame graph.

import { callerLine } from "./alerts.js";
import { ask, save } from "./api.js";
import { card, choice, h, muted, show, table } from "./dom.js";
import { flameChart } from "./flame.js";
import { code, count, figure, percent, seconds } from "./format.js";

const APPLICATION = 4, OTHER = 2;

/** @param {Stacks["stacks"][0]} stack */
const folded = stack => stack.frames.map(frame => frame.name).join(";");

/** In order of names, stacks that begin alike lie side by side, and their common frames merge. */
function spansOf(/** @type {Stacks} */ result) {
  /** @type {Span[]} */
  const spans = [];
  /** @type {Span[]} */
  let open = [];
  let position = 0;
  for (const { frames, weight } of [...result.stacks].sort((a, b) => folded(a) < folded(b) ? -1 : 1)) {
    const differing = open.findIndex((span, depth) => !frames[depth] || frames[depth].name !== span.label);
    open = differing < 0 ? open : open.slice(0, differing);
    for (const { name, application } of frames.slice(open.length)) {
      open.push({ start: position, end: 0, depth: open.length, label: name, about: "",
        colour: application ? APPLICATION : OTHER });
      spans.push(open[open.length - 1]);
    }
    position += weight;
    open.forEach(span => (span.end = position));
  }
  return spans.map(span => ({ ...span,
    about: `${count(span.end - span.start)} ${result.unit}, ${percent((span.end - span.start) / position)}` }));
}

/** @returns {Tab} */
export function stacksTab() {
  const kind = choice("Kind", [["jit", "Compilations"], ["exceptions", "Exceptions"], ["allocations", "Allocations"],
    ["cpu", "CPU"]]);
  const start = /** @type {HTMLButtonElement} */ (h("button", { type: "button" }, "Capture"));
  const keep = h("button", { type: "button" }, "↓ stacks.folded"), chart = flameChart();
  const word = h("span.muted", { role: "status" }, "Asks the process for a few seconds, which slows it a little.");
  const callers = h("div"), graph = h("section.card", { hidden: true },
    h("div.bar", {}, h("h2", {}, "Flame graph"), h("span", {}, h(`span.c${APPLICATION}`, {}, "■ "), "application"),
      h("span.rest"), keep, chart.reset), chart.element);
  let id = "", text = "";

  /** @param {Stacks} result */
  function present(result) {
    text = result.stacks.map(stack => `${folded(stack)} ${stack.weight}\n`).join("");
    show(word, `${count(result.total)} ${result.unit} in ${seconds(result.seconds)}. `, result.notes.join(" "));
    show(callers, result.total > 0 && card("Called from", result.callers.map(callerLine),
      result.callers_problem && muted(result.callers_problem)),
    result.total > 0 && result.by_type &&
      card("Types", table([code("Type", "type"), figure("Thrown", "count")], result.by_type)));
    graph.hidden = !result.total;
    chart.set([{ title: "Outermost first", spans: spansOf(result) }]);
  }

  start.addEventListener("click", () => {
    start.disabled = true;
    show(word, "Capturing…");
    ask(`processes/${id}/stacks?kind=${kind.value}`, "POST")
      .then(present, error => show(word, h("span.bad", {}, error.message)))
      .finally(() => (start.disabled = false));
  });
  keep.addEventListener("click", () => save(new Blob([text]), "stacks.folded"));

  return {
    element: h("div", {}, h("div.bar", {}, kind, start, word), callers, graph),
    dispose: chart.dispose,
    async refresh(process) {
      id = process.id;
    },
  };
}
