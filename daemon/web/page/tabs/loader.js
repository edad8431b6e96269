// Assemblies, the binds that failed, and exceptions.

import { parameter, stacksLink } from "../core/address.js";
import { h } from "../core/dom.js";
import { count, seconds, words } from "../core/format.js";
import { card, downloadLink, needs } from "../parts/blocks.js";
import { choice } from "../parts/controls.js";
import { CATCHERS, EXCEPTION_TYPES } from "../parts/evidence.js";
import { askPage } from "../parts/lists.js";
import { openView, plainTab } from "../parts/tab.js";
import { code, figure, minor, tableCard, time } from "../parts/table.js";

const STATES = [["", "Loaded or not"], ["loaded", "Still loaded"], ["unloaded", "Unloaded"]];
const FLAGS = ["dynamic", "collectible", "ready_to_run", "unloaded"];

/** @type {Table} */
const ASSEMBLIES = {
  name: "assemblies", title: "Assemblies", size: 25, key: row => `${row.loaded} ${row.name}`,
  columns: [code("Name", "name"), minor({ heading: "Version", sort: "version", cell: row => row.version }),
    { heading: "Is", cell: row => FLAGS.filter(flag => row[flag]).map(words).join(", ") },
    time("Loaded", "loaded"), minor(figure("Bind", "bind_seconds", seconds))],
};

/** @type {Table} */
const FAILED_BINDS = { name: "failed_binds", title: "Failed binds", key: row => row.name,
  columns: [code("Assembly", "simple_name"), code("For", "requester_name"), figure("Times", "count")] };

/** @param {Process} process */
async function assembliesCard({ id, state, views }) {
  if (!views.includes("loader")) return card(ASSEMBLIES.title, needs("light"));
  const { assemblies, page, live } = await askPage(ASSEMBLIES, `processes/${id}/loader`, {}, { state: "state" });
  return tableCard(ASSEMBLIES, { rows: assemblies, page }, {
    about: live !== null && `${count(live)} ${state === "exited" ? "were loaded when it ended" : "are loaded"}`,
    tools: [choice("state", "State", STATES, parameter("state"), { "assemblies.offset": null }),
      downloadLink("loader.json", `processes/${id}/loader`, { limit: 10000 })] });
}

export const loaderTab = () => plainTab(async process => {
  const [loader, thrown, assemblies] = await Promise.all(
    [openView(process, "loader", "light"), openView(process, "exceptions", "standard"), assembliesCard(process)]);
  const capture = h("a", { href: stacksLink(process.id, { kind: "exceptions" }) }, "Who throws them?");
  const [catchers, types, binds] = await Promise.all(
    [thrown.card(CATCHERS), thrown.card(EXCEPTION_TYPES, { tools: capture }), loader.card(FAILED_BINDS)]);
  return [h("div.columns", {}, catchers, h("div.pile", {}, types, binds)), assemblies];
});
