// Chooses the view, and polls for it while the tab is visible.

import { path } from "./address.js";
import { Refusal, ask, download, hasToken, setToken } from "./api.js";
import { show } from "./dom.js";
import { failure, feedBadge, feedProblems, noAnswer } from "./health.js";
import { incidentList, incidentView } from "./incidents.js";
import { overview } from "./overview.js";
import { processView } from "./process.js";

const POLL_MS = 2000;

/** @param {string} id */
const part = id => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {View | undefined} */
let view;
let viewPath = "", timer = 0, latestPoll = 0, answeredAt = 0;

/** @param {string} address */
function viewAt(address) {
  const [kind, id = "", tab = ""] = address.split("/"), hasId = /^\w+$/.test(id);
  if (kind === "process" && hasId) return processView(id, tab);
  if (kind === "incident" && hasId) return incidentView(id);
  return kind === "incidents" ? incidentList() : overview();
}

function currentView() {
  if (view && viewPath === path()) return view;
  if (view && view.dispose) view.dispose();
  view = viewAt(viewPath = path());
  part("view").replaceChildren(view.element);
  return view;
}

/** @param {boolean} isNeeded */
function promptForToken(isNeeded) {
  part("sign-in").hidden = !isNeeded;
  part("view").hidden = isNeeded;
  if (!isNeeded) return;
  if (hasToken()) show(part("sign-in-hint"), "That token is wrong.");
  show(part("problems"));
  part("token").focus();
}

async function refresh() {
  const [status, { alerts }] = await Promise.all([ask("status"), ask("alerts")]);
  answeredAt = Date.now();
  promptForToken(false);
  show(part("feed"), feedBadge(status));
  show(part("problems"), feedProblems(status, alerts));
  const firing = alerts.filter((/** @type {Alert} */ alert) => alert.state === "firing").length;
  document.title = `${firing ? `(${firing}) ` : ""}clrwatch`;
  await currentView().refresh(alerts, status);
  part("view").classList.remove("stale");
}

async function poll() {
  const number = ++latestPoll, askedAt = Date.now();
  clearTimeout(timer);
  if (document.hidden) return;
  try {
    await refresh();
  } catch (error) {
    if (error instanceof Refusal && error.status === 401) return promptForToken(true);
    if (error instanceof Refusal && answeredAt >= askedAt) {
      part("problems").append(failure(error));
    } else {
      show(part("feed"), feedBadge(null));
      show(part("problems"), noAnswer(answeredAt, /** @type {Error} */ (error)));
    }
    part("view").classList.add("stale");
  }
  if (number === latestPoll) timer = setTimeout(poll, POLL_MS);
}

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

function applyTheme() {
  const chosen = localStorage.getItem("theme");
  document.documentElement.classList.toggle("dark", chosen ? chosen === "dark" : systemIsDark.matches);
  dispatchEvent(new Event("resize")); // what is drawn on a canvas has to be drawn again
}

part("theme").addEventListener("click", () => {
  localStorage.setItem("theme", document.documentElement.classList.contains("dark") ? "light" : "dark");
  applyTheme();
});
part("sign-in").addEventListener("submit", event => {
  event.preventDefault();
  setToken(/** @type {HTMLInputElement} */ (part("token")).value.trim().replace(/[^ -~]/g, "?"));
  poll();
});
part("view").addEventListener("click", event => {
  const link = event.target;
  if (!(link instanceof HTMLAnchorElement && link.download && hasToken())) return;
  event.preventDefault();
  download(link).catch(error => part("problems").append(failure(error)));
});
systemIsDark.addEventListener("change", applyTheme);
addEventListener("hashchange", poll);
document.addEventListener("visibilitychange", poll);
applyTheme();
poll();
