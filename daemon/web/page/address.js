// All that a view shows is in the address, as #/PATH?QUERY, so that it can be shared.

export function path() {
  return location.hash.replace(/^#\/?/, "").split("?")[0];
}

export function query() {
  return new URLSearchParams(location.hash.split("?").slice(1).join("?"));
}

/**
 * The address with these parameters changed; null removes one.
 * @param {Record<string, string | null>} changes
 */
export function linkWith(changes) {
  const parameters = query();
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) parameters.delete(name);
    else parameters.set(name, value);
  }
  return `#/${path()}?${parameters}`.replace(/\?$/, "");
}

/**
 * For typing and ticking, which should not fill the history.
 * @param {Record<string, string | null>} changes
 */
export function change(changes) {
  location.replace(linkWith(changes));
}

/** @param {string} id @param {string} [tab] */
export function processLink(id, tab) {
  return `#/process/${id}${tab ? `/${tab}` : ""}`;
}

/** @param {string} id */
export function incidentLink(id) {
  return `#/incident/${id}`;
}
