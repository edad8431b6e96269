// All that a view shows is in the address, as #/PATH?QUERY, so that it can be shared. A parameter that makes no sense
// is ignored, and `ignoredParameters` lists it.

/**
 * The names that the current view has asked for.
 * @type {Set<string>}
 */
const known = new Set();
/**
 * The values that it has rejected, by name.
 * @type {Map<string, string>}
 */
const rejected = new Map();

export function path() {
  return location.hash.replace(/^#\/?/, "").split("?")[0];
}

function query() {
  return new URLSearchParams(location.hash.split("?").slice(1).join("?"));
}

/** Forgets what the view before made of its parameters. */
export function beginView() {
  known.clear();
  rejected.clear();
}

/** @param {string} name */
export function reject(name) {
  rejected.set(name, query().get(name) || "");
}

/**
 * Null if it is absent, empty or rejected.
 * @param {string} name @param {(value: string) => boolean} [isValid]
 */
export function parameter(name, isValid = () => true) {
  const value = (query().get(name) || "").trim();
  known.add(name);
  if (value && !isValid(value)) reject(name);
  return value && rejected.get(name) !== query().get(name) ? value : null;
}

/** @param {string} name @param {string[]} values */
export function parameterAmong(name, values) {
  return parameter(name, value => values.includes(value));
}

/** @param {string} name */
export function countParameter(name) {
  return Number(parameter(name, value => /^\d{1,9}$/.test(value)));
}

/** Each as "name=value". */
export function ignoredParameters() {
  return [...query()].filter(([name, value]) => !known.has(name) || rejected.get(name) === value)
    .map(pair => pair.join("="));
}

/**
 * The address with these parameters changed, and without the rejected ones. Null or "" removes one.
 * @param {Changes} changes
 */
export function linkWith(changes) {
  const parameters = query();
  for (const [name, value] of rejected) {
    if (parameters.get(name) === value) parameters.delete(name);
  }
  for (const [name, value] of Object.entries(changes)) {
    if (value === null || value === "") parameters.delete(name);
    else parameters.set(name, String(value));
  }
  return `#/${path()}?${parameters}`.replace(/\?$/, "");
}

/**
 * For typing, ticking and zooming, which should not fill the history.
 * @param {Changes} changes
 */
export function change(changes) {
  history.replaceState(history.state, "", linkWith(changes));
  dispatchEvent(new Event("hashchange"));
}

/** @param {string} text @returns {Interval} */
const intervalOf = text => /** @type {Interval} */ (text.split("_").map(Number));

/** @returns {Interval?} */
export function zoom() {
  const text = parameter("zoom", value => {
    const ends = intervalOf(value);
    return ends.length === 2 && ends.every(Number.isFinite) && ends[0] < ends[1];
  });
  return text ? intervalOf(text) : null;
}

/**
 * The value of the parameter `zoom`.
 * @param {Interval?} interval
 */
export function zoomText(interval) {
  return interval && interval.map(end => Number(end.toPrecision(13))).join("_");
}

/** @param {string} id @param {string} [tab] */
export function processLink(id, tab) {
  return `#/process/${id}${tab ? `/${tab}` : ""}`;
}

/** @param {string} id of a process @param {Record<string, string>} parameters */
export function stacksLink(id, parameters) {
  return `${processLink(id, "stacks")}?${new URLSearchParams(parameters)}`;
}

/** @param {string} id */
export function incidentLink(id) {
  return `#/incident/${id}`;
}

/** @param {string} name */
export function serviceLink(name) {
  return `#/service?${new URLSearchParams({ name })}`;
}

/** @param {string} a @param {string} [b] each a process's id, or SERVICE@VERSION */
export function compareLink(a, b) {
  return `#/compare?${new URLSearchParams(b ? { a, b } : { a })}`;
}
