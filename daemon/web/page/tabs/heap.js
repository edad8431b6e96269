// What holds the heap. A graph stops the process, so the expected pause comes first, and nothing is taken unasked.

import { Refusal, act, ask, hasToken, nullIfAbsent, refusalIfImpossible } from "../core/api.js";
import { cache } from "../core/cache.js";
import { h, show } from "../core/dom.js";
import { bytes, clock, count, counted, seconds, signed, words } from "../core/format.js";
import { card, downloadLink, muted, named, needsToken, prose } from "../parts/blocks.js";
import { action } from "../parts/controls.js";
import { listOf } from "../parts/lists.js";
import { figure, minor, tableCard } from "../parts/table.js";

const REREAD_MS = 15000;

/** @param {Api.HeapRoot} root */
const rootName = ({ kind, field }) => field ? `static field ${field}` : words(kind);

/** @param {Api.HeapHolder} holder */
function holderLine({ root, path, bytes: held }) {
  const steps = path.map(({ type, repeats, follows_gap: followsGap }) =>
    `${followsGap ? "…\n" : ""}→ ${type}${repeats ? " (one or more)" : ""}`);
  return h("details", {}, h("summary", {}, h("code", {}, rootName(root)), ` ${bytes(held)}`),
    h("pre", {}, steps.join("\n")));
}

/** @type {Column} */
const ROOT = { heading: "Root", kind: "code", value: row => `${rootName(row.root)} ${row.root.type}`,
  cell: ({ root }) => [h("strong", {}, rootName(root)), h("small", {}, root.type)] };

/** @param {(row: any) => Api.HeapHolder[]} holdersOf @returns {Column} */
const typeColumn = holdersOf => ({ heading: "Type, and what holds it", sort: "name", kind: "code",
  cell: row => [h("strong", {}, named(row.name)), holdersOf(row).map(holderLine)] });

/** @param {string} heading @param {string} field @param {Format} format @returns {Column} */
const growth = (heading, field, format) => ({ ...figure(heading, field),
  cell: row => `${row.exact ? "" : "≤ "}${signed(format)(row[field])}` });

const GROWTH = [growth("Grew by", "bytes_change", bytes), minor(growth("Objects", "count_change", count)),
  minor(figure("Now", "bytes", bytes))];

/** @param {Row} row */
const rootKey = ({ root }) => JSON.stringify(root);

/** @type {Table} */
const ROOTS = { name: "roots", title: "Holders", key: rootKey, sort: "bytes", size: 5,
  columns: [ROOT, figure("Holds", "bytes", bytes), minor(figure("Objects", "count"))] };

/** @type {Table} */
const TYPES = { name: "types", title: "Types", key: row => row.name, sort: "retained_bytes",
  columns: [typeColumn(row => row.holders), figure("Retained", "retained_bytes", bytes),
    minor(figure("Own size", "bytes", bytes)), minor(figure("Objects", "count"))] };

/** @type {Table} */
const GROWN_ROOTS = { name: "grown_roots", title: "What grew, by holder", key: rootKey, sort: "bytes_change", size: 5,
  columns: [ROOT, ...GROWTH] };

/** @type {Table} */
const GROWN_TYPES = { name: "grown_types", title: "What grew, by type", key: row => row.name, sort: "bytes_change",
  size: 5, columns: [typeColumn(row => row.holder ? [row.holder] : []), ...GROWTH] };

/** @param {string[]} notes */
const caveats = notes => notes.map(note => h("p.caveat", {}, prose(note)));

/** @param {number} omitted */
const cut = omitted => caveats(omitted ? [`${count(omitted)} smaller ones are left out.`] : []);

/** @param {Api.HeapGrowth} change */
function growthCards({ before, bytes_change: grown, notes, roots, types }) {
  return [tableCard(GROWN_ROOTS, listOf(GROWN_ROOTS, roots),
    { about: `${signed(bytes)(grown)} since ${clock(before.taken_at)}`, below: caveats(notes) }),
  tableCard(GROWN_TYPES, listOf(GROWN_TYPES, types))];
}

/** @param {Api.HeapGraph} graph @param {Api.HeapGrowth?} change @param {string} path */
function graphCards(graph, change, path) {
  return [
    card(`The graph of ${clock(graph.taken_at)}`,
      h("p", {}, `${bytes(graph.bytes)} in ${counted(graph.objects, "object")}`,
        graph.pause_seconds !== null && `, for a pause of ${seconds(graph.pause_seconds)}`, ". ",
        downloadLink("heap.json", `${path}/latest`)),
      caveats(graph.notes), !change && muted("Take another one later, to see what grows.")),
    change && growthCards(change),
    tableCard(ROOTS, listOf(ROOTS, graph.roots), { below: cut(graph.roots_omitted) }),
    tableCard(TYPES, listOf(TYPES, graph.types), { below: cut(graph.types_omitted) }),
  ];
}

/** @param {Api.HeapEstimate} estimate */
function cost({ heap_bytes: size, pause_seconds: pause, buffer_bytes: buffer, may_be_incomplete: isTight }) {
  return [h("p", {}, "It forces a full collection, and ",
    h("strong", {}, `stops the process for about ${seconds(pause)}`),
    `. The heap is at most ${bytes(size)}, and the process may grow by ${bytes(buffer)} for a moment.`),
  caveats(isTight ? ["A heap of small objects would not fit, so the graph may be incomplete."] : [])];
}

/** @param {string} path @returns {Promise<{graph: Api.HeapGraph?, change: Api.HeapGrowth?}>} */
async function loadKept(path) {
  const graph = await ask(`${path}/latest`).catch(nullIfAbsent);
  return { graph, change: graph && await ask(`${path}/growth`).catch(nullIfAbsent) };
}

/** @returns {Tab} */
export function heapTab() {
  const element = h("div"), taking = action(), answers = cache(REREAD_MS), title = "Take a heap graph";
  return {
    element,
    async refresh({ host_pid: pid, state }, _, { mode }) {
      // The routes go by the pid, which after an exit may be another process's.
      if (!pid || state !== "running" || mode === "replay")
        return show(element, card(title, muted("A heap graph comes only from a running process of this host.")));
      const path = `heap/${pid}`;
      const [estimate, { graph, change }] = await answers.get(path,
        () => Promise.all([ask(`${path}/estimate`).catch(refusalIfImpossible), loadKept(path)]));
      show(element, card(title, estimate instanceof Refusal ? muted(prose(estimate.message)) : [
        cost(estimate), h("div.bar.tight", {},
          taking.button("Take it", () => act(`${path}/graph`).then(answers.clear),
            Boolean(estimate.refusal) || !hasToken()),
          taking.status("Taking it…", hasToken() ? prose(estimate.refusal) : needsToken()))]),
      graph && graphCards(graph, change, path));
    },
  };
}
