// JIT and loader work, for each thread. It is fetched when its filters or its zoom change, and not on each poll, so
// that it holds still. The daemon merges the shortest operations, and a zoom fetches them one by one.

import { change, linkWith, parameter, parameterAmong, zoom, zoomText } from "../core/address.js";
import { ask } from "../core/api.js";
import { cache } from "../core/cache.js";
import { h, show } from "../core/dom.js";
import { count, counted, seconds, words } from "../core/format.js";
import { downloadLink, needs, swatch } from "../parts/blocks.js";
import { button, checkbox, choice, searchBox } from "../parts/controls.js";
import { flameChart, searchTest } from "../parts/flame.js";
import { askPage, namesOf } from "../parts/lists.js";
import { codeName, figure, minor, tableCard, whyMissing } from "../parts/table.js";

const MOST_BARS = 10000;

/** In the order of their colours. */
const KINDS = [["type", "Type loads"], ["r2r_found", "Precompiled code found"], ["r2r_not_found", "Not found"],
  ["jit", "JIT"], ["bind", "Binds"], ["assembly", "Assembly loads"]];
const KIND_NAMES = KINDS.map(([name]) => name);
const PHASES = [["startup", "The first minute"], ["recent", "After it"], ["all", "All"]];
const DOWNLOADS = [["chrome", "timeline.trace.json"], ["csv", "timeline.csv"], ["text", "timeline.txt"]];

/** @param {Api.Operation} operation */
const keyOf = ({ thread, start_seconds: start, kind }) => `${thread}_${start}_${kind}`;

/** @param {Api.Operation} operation */
function linkTo(operation) {
  const start = operation.start_seconds, length = Math.max(Number(operation.inclusive_seconds), 1e-6);
  return linkWith({ zoom: zoomText([Math.max(0, start - length / 2), start + 1.5 * length]), at: keyOf(operation) });
}

/** @type {Table} */
const SLOWEST = {
  name: "slowest", title: "Slowest", key: keyOf, filter: false,
  columns: [
    { heading: "Name", kind: "code", cell: row => h("a", { href: linkTo(row) }, codeName(row.name)) },
    minor({ heading: "Kind", cell: row => words(row.kind) }), figure("Thread", "thread", String),
    figure("Inclusive", "inclusive_seconds", seconds), minor(figure("Exclusive", "exclusive_seconds", seconds)),
  ],
};

/** @param {Api.Operation} each */
function describe(each) {
  const what = each.count > 1 ? `${count(each.count)} short operations, of which this is the longest`
    : [words(each.kind), each.remark].filter(Boolean).join(", ");
  const own = each.exclusive_seconds === null ? "" : `, ${seconds(each.exclusive_seconds)} of its own`;
  const time = each.inclusive_seconds === null ? "Not timed" : seconds(each.inclusive_seconds) + own;
  return `${time} · ${what} · thread ${each.thread}`;
}

/**
 * The busiest thread comes first. Without nesting, each kind has a row of its own.
 * @param {Api.Timeline["threads"]} threads @param {Api.Operation[]} operations @returns {Track[]}
 */
function tracksOf(threads, operations) {
  /** @type {Map<number, {title: string, spans: Span[], kinds: number[]}>} */
  const tracks = new Map([...threads].sort((a, b) => b.seconds - a.seconds).map(row => [row.thread,
    { title: `Thread ${row.thread}: ${count(row.operations)} in ${seconds(row.seconds)}`, spans: [], kinds: [] }]));
  for (const each of [...operations].sort((a, b) => a.start_seconds - b.start_seconds)) {
    const track = tracks.get(each.thread), colour = KINDS.findIndex(([kind]) => kind === each.kind);
    if (!track) continue;
    if (!track.kinds.includes(colour)) track.kinds.push(colour);
    track.spans.push({
      key: keyOf(each), start: each.start_seconds, end: each.start_seconds + Number(each.inclusive_seconds), colour,
      label: each.name || "(unknown)", depth: each.depth === null ? track.kinds.indexOf(colour) : each.depth,
      about: () => describe(each),
    });
  }
  return [...tracks.values()].filter(track => track.spans.length);
}

/**
 * It holds the zoom too, so that no filter moves that.
 * @param {Api.Timeline} timeline @returns {Interval}
 */
function extentOf({ threads }) {
  const ends = [...threads.flatMap(thread => [thread.start_seconds, thread.end_seconds]), ...zoom() || []];
  return ends.length ? [ends.reduce((a, b) => Math.min(a, b)), ends.reduce((a, b) => Math.max(a, b))] : [0, 1];
}

/**
 * A date holds only milliseconds, so the end is rounded up.
 * @param {Api.Timeline} timeline @param {Interval} interval in seconds from its origin
 */
function timesOf({ origin }, [from, to]) {
  /** @param {number} offset */
  const timeAt = offset => new Date(Date.parse(origin) + 1000 * Math.max(0, Math.min(offset, 1e9))).toISOString();
  return { from: timeAt(from), to: timeAt(to + 0.002) };
}

/** @param {string} kind */
function isTicked(kind) {
  const hidden = parameter("hide", value => value.split(",").every(name => KIND_NAMES.includes(name)));
  return !(hidden || "").split(",").includes(kind);
}

/** @param {Process} process */
function filterOf(process) {
  return {
    kind: KIND_NAMES.filter(isTicked).join(),
    nested: parameterAmong("nested", ["true", "false"]) !== "false",
    phase: parameterAmong("phase", PHASES.map(([name]) => name)) || (process.seen_from_start ? "startup" : "all"),
  };
}

/** @param {Record<string, string>} lacking the profile for each kind */
function kindBoxes(lacking) {
  return KINDS.map(([kind, text], colour) => checkbox(kind, swatch(colour, text), isTicked(kind) && !lacking[kind],
    isChecked => ({ hide: KIND_NAMES.filter(name => name === kind ? !isChecked : !isTicked(name)).join() }),
    lacking[kind] && `Needs the profile ${lacking[kind]}`));
}

/** @param {Api.Timeline} timeline */
const operationsIn = ({ threads }) => threads.reduce((sum, thread) => sum + thread.operations, 0);

/** @returns {Tab} */
export function timelineTab() {
  const chart = flameChart(seconds), controls = h("div"), slowest = h("div"), answers = cache();
  /** @type {unknown[]} */
  let drawn = [];
  /** @type {string?} */
  let visited = null;

  function fetchAgain() {
    answers.clear();
    change({});
  }

  /**
   * All of it, the part that is zoomed to, and what the search finds there.
   * @param {string} path @param {Changes} filter
   */
  async function load(path, filter) {
    /** @param {Changes} more @returns {Promise<Api.Timeline>} */
    const get = more => answers.get([filter, more], () => ask(path, { ...filter, ...more, bars: MOST_BARS }));
    const whole = await get({}), interval = zoom(), search = parameter("search");
    const span = interval && whole.merged_below_seconds ? timesOf(whole, interval) : {};
    return { whole, part: await get(span), found: search ? await get({ ...span, search }) : null };
  }

  /** @param {Awaited<ReturnType<typeof load>>} loaded */
  function draw({ whole, part, found }) {
    const inputs = [whole, part, found, ...extentOf(whole)], isSought = searchTest();
    if (inputs.every((input, index) => input === drawn[index])) return chart.draw();
    drawn = inputs;
    const others = part.operations.filter(each => !isSought || !isSought(each.name || ""));
    chart.set(tracksOf(whole.threads, [...others, ...found ? found.operations : []]), extentOf(whole));
  }

  /** Goes to the operation that a link of "Slowest" names, once. */
  function visit() {
    const key = parameter("at");
    if (key && key !== visited) {
      chart.find(span => span.key === key);
      chart.element.scrollIntoView({ block: "center" });
    }
    visited = key;
  }

  return {
    element: h("div", {}, h("section.card", {}, controls, chart.element), slowest),
    dispose: chart.dispose,
    async refresh(process) {
      const path = `processes/${process.id}/timeline`, filter = filterOf(process);
      chart.element.hidden = slowest.hidden = !filter.kind || !process.views.includes("timeline");
      if (!process.views.includes("timeline")) return show(controls, needs("light"));
      const loaded = filter.kind ? await load(path, filter) : null;
      const filters = [
        h("div.bar", {}, choice("phase", "Phase", PHASES, filter.phase), searchBox("search", "Search by name"),
          button("Next match", chart.nextMatch, !parameter("search")), h("span.rest"),
          button("Fetch again", fetchAgain), button("Zoom out", () => change({ zoom: null, at: null }), !zoom())),
        h("div.bar", {}, kindBoxes(loaded ? loaded.whole.needs_profile : {}),
          checkbox("nested", "Nested", filter.nested, isChecked => ({ nested: isChecked ? null : false })))];
      if (!loaded) return show(controls, filters, h("p.muted", {}, "No kind is ticked."));

      const { whole, part, found } = loaded, asked = { ...filter, table: "slowest", search: parameter("search") };
      show(controls, filters, h("div.bar.tight", {},
        h("span.summary", {}, `${counted(operationsIn(whole), "operation")} in ${seconds(whole.seconds)}, on `,
          counted(whole.threads.length, "thread"), found && `; ${count(operationsIn(found))} found`,
          part.merged_below_seconds && `. Those below ${seconds(part.merged_below_seconds)} are merged until you zoom`),
        h("span.rest"), DOWNLOADS.map(([format, name]) => downloadLink(name, path, { ...filter, format }))),
      whyMissing(whole.missing));
      draw(loaded);
      const list = await answers.get([asked, Object.values(namesOf(SLOWEST)).map(name => parameter(name))],
        () => askPage(SLOWEST, path, { ...asked, bars: 1 }));
      show(slowest, tableCard(SLOWEST, { rows: list.slowest, page: list.page }));
      visit();
    },
  };
}
