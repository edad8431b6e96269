// Chooses the view, and polls for it while the tab is visible.

import { beginView, ignoredParameters, path } from "./core/address.js";
import { Cancelled, Refusal, Silence, ask, beginRound, download, hasToken, setToken } from "./core/api.js";
import { show } from "./core/dom.js";
import { enterAddress, restoreScroll } from "./core/scroll.js";
import { failure, healthOf, ignored, locked, overdue, silent } from "./parts/health.js";
import { compareView } from "./views/compare.js";
import { incidentList, incidentView } from "./views/incidents.js";
import { overview } from "./views/overview.js";
import { processView } from "./views/process.js";
import { serviceList, serviceView } from "./views/services.js";

const POLL_MS = 2000, OVERDUE_MS = 7000;

/** @param {string} id */
const part = id => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * By the first word of the path: the link of the header that it belongs to, and the view.
 * @type {Map<string, [string, (id: string, tab: string) => View]>}
 */
const VIEWS = new Map([
  ["", ["#/", overview]],
  ["process", ["#/", processView]],
  ["services", ["#/services", serviceList]],
  ["service", ["#/services", serviceView]],
  ["compare", ["#/compare", compareView]],
  ["incidents", ["#/incidents", incidentList]],
  ["incident", ["#/incidents", incidentView]],
]);

/** @type {View} */
let view;
/** @type {string?} */
let viewPath = null;
let isPathKnown = true, pollTimer = 0, overdueTimer = 0, shownAt = 0;

function openView() {
  const [kind, id = "", tab = ""] = (viewPath = path()).split("/");
  const found = /^(process|incident)$/.test(kind) === /^\w+$/.test(id) ? VIEWS.get(kind) : undefined;
  const [section, create] = found || ["#/", overview];
  isPathKnown = Boolean(found);
  if (view && view.dispose) view.dispose();
  beginView();
  view = create(id, tab);
  part("view").replaceChildren(view.element);
  show(part("notes"));
  for (const link of part("sections").children) {
    link.setAttribute("aria-current", String(link.getAttribute("href") === section));
  }
}

/** @param {Health} health */
function showHealth({ state, badge, banners, firing }) {
  part("view").className = state;
  show(part("feed"), badge);
  show(part("problems"), banners);
  document.title = `${firing ? `(${firing}) ` : ""}${state === "live" ? "" : `[${state}] `}clrwatch`;
}

/** @param {boolean} isNeeded */
function promptForToken(isNeeded) {
  part("sign-in").hidden = !isNeeded;
  part("view").hidden = isNeeded;
  if (!isNeeded) return;
  if (hasToken()) show(part("sign-in-hint"), "That token is wrong.");
  part("token").focus();
}

/** Health is shown only when the view has its data, so that "Live" speaks for all that is on the screen. */
async function refresh() {
  const [status, { alerts }] = await Promise.all([ask("status"), ask("alerts")]);
  promptForToken(false);
  const health = healthOf(status, alerts);
  try {
    await view.refresh(alerts, status);
  } catch (error) {
    if (!(error instanceof Refusal) || error.status === 401) throw error;
    return showHealth({ ...health, state: "stale", banners: [health.banners, failure(error)] });
  }
  shownAt = Date.now();
  showHealth(health);
  show(part("notes"), ignored([...isPathKnown ? [] : [`/${viewPath}`], ...ignoredParameters()]));
  restoreScroll();
}

async function poll() {
  clearTimeout(pollTimer);
  if (document.hidden) return;
  beginRound();
  enterAddress(path());
  if (viewPath !== path()) openView();
  try {
    await refresh();
    clearTimeout(overdueTimer);
    overdueTimer = setTimeout(() => showHealth(overdue(shownAt)), OVERDUE_MS);
  } catch (error) {
    if (error instanceof Cancelled) return;
    clearTimeout(overdueTimer);
    if (error instanceof Refusal && error.status === 401) {
      showHealth(locked());
      return promptForToken(true);
    }
    const isExpected = error instanceof Silence || error instanceof Refusal;
    if (!isExpected) console.error(error);
    showHealth(silent(shownAt, isExpected ? error.message : "The page cannot read its answer. Reloading may help."));
  }
  clearTimeout(pollTimer);
  pollTimer = setTimeout(poll, POLL_MS);
}

part("sign-in").addEventListener("submit", event => {
  event.preventDefault();
  setToken(/** @type {HTMLInputElement} */ (part("token")).value.trim().replace(/[^ -~]/g, "?"));
  poll();
});
part("view").addEventListener("click", event => {
  const link = event.target;
  if (!(link instanceof HTMLAnchorElement && link.download && hasToken())) return;
  event.preventDefault();
  download(link).catch(error => show(part("problems"), failure(error)));
});
addEventListener("hashchange", poll);
document.addEventListener("visibilitychange", poll);
poll();
