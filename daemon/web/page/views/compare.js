// Two processes, or two versions of a service, side by side. The result holds still until it is asked for again.

import { change, parameter } from "../core/address.js";
import { Refusal, ask, refusalIfImpossible } from "../core/api.js";
import { cache } from "../core/cache.js";
import { h, show } from "../core/dom.js";
import { bytes, count, counted, nameOf, percent, seconds, signed, words } from "../core/format.js";
import { badge, card, dotted, facts, muted, prose } from "../parts/blocks.js";
import { button, choice } from "../parts/controls.js";
import { listOf } from "../parts/lists.js";
import { codeName, minor, tableCard } from "../parts/table.js";

const CHOICES_MS = 30000;
const SIDES = /** @type {const} */ (["a", "b"]);

/** @type {Record<string, string>} */
const FIGURES = {
  "jit.by_class.first": "Methods compiled for the first time", "jit.methods": "Compilations",
  "jit.unbounded_methods": "Generated methods", "jit.seconds": "JIT time", "loader.assemblies_loaded": "Assembly loads",
  "exceptions.thrown": "Exceptions", "gc.allocated_bytes": "Allocation", "gc.collections": "Collections",
  "gc.by_generation.gen2": "Full collections", "gc.pause_seconds": "GC pauses", "gc.pause_max_seconds": "Longest pause",
};
/** @type {Record<string, string>} */
const PHASES = { startup: "start-up", steady: "steady", life: "whole life" };
/** @type {Record<string, string>} */
const VERDICTS = { worse: "B is worse than A", better: "B is better than A", same: "B is the same as A",
  unknown: "It cannot be told whether B is worse than A", not_judged: "Nothing could be judged" };
/**
 * Each follows the name of a side.
 * @type {Record<string, string>}
 */
const DOUBTS = {
  events_missing: "lacks events", still_starting: "is still starting",
  may_have_died: "fell silent, and may have been killed", start_not_counted: "was not watched from its start",
  no_start: "has no start-up in the last hour", never_steady: "has not yet had 30 seconds with few compilations",
  not_measured: "does not measure every figure", partly_measured: "measures some figures in only some processes",
};

/** @param {Row} row @param {Api.Estimate} estimate */
function estimateText({ name = "", per_second: isRate }, { value, doubt }) {
  const format = name.endsWith("seconds") ? seconds : name.endsWith("bytes") ? bytes : count;
  return value === null ? format(null) : `${doubt ? "≥ " : ""}${format(value)}${isRate ? "/s" : ""}`;
}

/** @param {number?} share */
const changeText = share => share !== null && share >= 9 ? `${count(share + 1)} times` : signed(percent)(share);

/** @param {Record<string, string>} names of the verdicts, where they differ @returns {Column[]} */
const verdictColumns = names => [
  ...SIDES.map(side => /** @type {Column} */ (
    { heading: side.toUpperCase(), kind: "number", cell: row => estimateText(row, row[side]) })),
  minor({ heading: "Change", sort: "change", kind: "number", cell: row => changeText(row.change) }),
  { heading: "Verdict", sort: "verdict",
    cell: ({ verdict }) => verdict !== "not_judged" && badge(verdict, names[verdict] || verdict) },
];

/** @param {string} name such as "steady.jit.methods" */
function figureName(name) {
  const [phase, ...path] = name.split(".");
  return [FIGURES[path.join(".")] || words(path.join(" ")), " ", h("span.muted", {}, PHASES[phase])];
}

/** @type {Table} */
const FIGURE_TABLE = { name: "figures", title: "Figures", key: row => row.name, size: 30,
  columns: [{ heading: "Figure", kind: "name", cell: row => figureName(row.name) }, ...verdictColumns({})] };

/** @type {Table} */
const CAUSE_TABLE = { name: "causes", title: "Generated methods, by cause", key: row => row.cause, size: 30,
  columns: [{ heading: "Cause", kind: "name", cell: row => [words(row.cause), h("small", {}, codeName(row.family))] },
    ...verdictColumns({ worse: "came", better: "went" })] };

/** @param {Api.Comparison} comparison @param {"a" | "b"} side */
function sideText(comparison, side) {
  const { service, version, process_ids: ids, seconds: phases } = comparison[side];
  const doubts = new Set([...comparison.figures, ...comparison.causes].map(row => row[side].doubt || ""));
  return [dotted([nameOf({ service }), version, ids.length > 1 && `the mean of ${counted(ids.length, "replica")}`,
    ...Object.keys(PHASES).map(phase => phases[phase] !== null && `${PHASES[phase]} ${seconds(phases[phase])}`)]),
  [...doubts].map(doubt => doubt && h("div.caveat", {}, `It ${DOUBTS[doubt]}.`))];
}

/** @param {Api.Comparison} comparison */
function result(comparison) {
  const { verdict, threshold, figures, causes } = comparison;
  return [
    h(`section.card.verdict.${verdict}`, {}, h("h2", {}, VERDICTS[verdict]),
      facts(SIDES.map(side => [side.toUpperCase(), sideText(comparison, side)])),
      muted(`A difference counts if it is above ${percent(threshold)} and too large to be noise. Times are not ` +
        "judged, since a busy machine multiplies them. Rates are for each second, so both sides need the same load.")),
    tableCard(FIGURE_TABLE, listOf(FIGURE_TABLE, figures)), tableCard(CAUSE_TABLE, listOf(CAUSE_TABLE, causes)),
  ];
}

/**
 * Each version of each service, and then each process.
 * @param {Api.Services} answer @returns {string[][]}
 */
function optionsOf({ services }) {
  return services.flatMap(({ service, processes }) => [
    ...[...new Set(processes.map(({ version }) => service && version))].filter(Boolean)
      .map(version => [`${service}@${version}`, `${service} ${version}, all replicas`]),
    ...processes.map(({ id, pid, version }) => [id, `${nameOf({ service })} ${version || ""}, pid ${pid}`]),
  ]);
}

/** @returns {View} */
export function compareView() {
  const element = h("div"), choices = cache(CHOICES_MS), results = cache();

  function again() {
    results.clear();
    change({});
  }

  return {
    element,
    async refresh() {
      const [a, b] = SIDES.map(side => parameter(side));
      const options = optionsOf(await choices.get("services", () => ask("services")));
      const outcome = a && b && await results.get([a, b], () => ask("compare", { a, b }).catch(refusalIfImpossible));
      /** @param {string} side @param {string?} chosen */
      const picker = (side, chosen) => h("label.picker", {}, `${side.toUpperCase()} `, choice(side, `Side ${side}`,
        [...options.some(([value]) => value === chosen) ? [] : [[chosen || "", chosen || "Choose…"]], ...options],
        chosen));
      show(element,
        h("div.bar", {}, h("h1", {}, "Compare"), picker("a", a), picker("b", b),
          button("Swap", () => change({ a: b, b: a })), button("Compare again", again, !outcome)),
        !outcome ? card("Is B worse than A?", muted("Choose two processes, or two versions of a service."))
          : outcome instanceof Refusal ? card("These cannot be compared", muted(prose(outcome.message)))
            : result(outcome));
    },
  };
}
