// The scroll position of each entry of the history. The browser would restore it before the view has its data, when
// the page is still too short.

let entry = "", entryPath = "";
/**
 * Where to go once the view is shown.
 * @type {number?}
 */
let wanted = null;

function remember() {
  if (entry && wanted === null) sessionStorage.setItem(`scroll ${entry}`, String(scrollY));
}

/**
 * Call it when the address may have changed, while the old view is still shown.
 * @param {string} path
 */
export function enterAddress(path) {
  if (history.state === entry) return;
  remember();
  if (history.state) wanted = Number(sessionStorage.getItem(`scroll ${history.state}`));
  else wanted = path === entryPath ? null : 0;
  entry = history.state || String(Math.random());
  entryPath = path;
  history.replaceState(entry, "");
}

export function restoreScroll() {
  if (wanted !== null) scrollTo(0, wanted);
  wanted = null;
}

history.scrollRestoration = "manual";
addEventListener("pagehide", remember);
