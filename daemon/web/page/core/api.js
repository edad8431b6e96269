// The one way to load data. Addresses are relative, so that the page also works below a proxy's path.
//
// Questions belong to a round, which is one poll. A new round cancels those of the last, so a late answer cannot
// overwrite a newer one, or reach a view that has gone.

import { parameter, reject } from "./address.js";

const QUESTION_SECONDS = 10, ACTION_SECONDS = 600;

/** The daemon has answered, and said no. */
export class Refusal extends Error {
  /** @param {number} status @param {Api.Problem} problem */
  constructor(status, problem) {
    super(problem.detail);
    this.status = status;
    this.parameter = problem.parameter;
  }
}

/** No whole answer has come from the daemon. */
export class Silence extends Error {}

export class Cancelled extends Error {}

let round = new AbortController();

export function beginRound() {
  round.abort();
  round = new AbortController();
}

/** @param {string} token */
export function setToken(token) {
  sessionStorage.setItem("token", token);
}

export function hasToken() {
  return sessionStorage.getItem("token") !== null;
}

/** @param {Response} response one that is not OK */
async function errorOf(response) {
  return response.headers.get("Content-Type") === "application/problem+json"
    ? new Refusal(response.status, await response.json())
    : new Silence(`Something on the way to it has answered with the HTTP status ${response.status}.`);
}

/**
 * The deadline covers the body too.
 * @template T
 * @param {string} url @param {(response: Response) => Promise<T>} read
 * @param {{method?: string, seconds: number, cancel?: AbortSignal}} how
 */
async function request(url, read, { method, seconds, cancel }) {
  const deadline = new AbortController(), stop = () => deadline.abort(), timer = setTimeout(stop, 1000 * seconds);
  const headers = hasToken() ? { Authorization: `Bearer ${sessionStorage.getItem("token")}` } : undefined;
  if (cancel) cancel.addEventListener("abort", stop);
  try {
    const response = await fetch(url, { method, headers, signal: deadline.signal });
    if (!response.ok) throw await errorOf(response);
    const body = await read(response);
    if (deadline.signal.aborted) throw new Cancelled();
    return body;
  } catch (error) {
    if (cancel && cancel.aborted) throw new Cancelled();
    if (error instanceof Refusal || error instanceof Silence) throw error;
    if (deadline.signal.aborted) throw new Silence(`No whole answer came within ${seconds} seconds.`);
    throw new Silence(error instanceof SyntaxError ? "What came is not an answer of clrwatch."
      : "The connection failed.");
  } finally {
    clearTimeout(timer);
  }
}

/** @param {string} path below api/v1 @param {Changes} [parameters] those that are null are left out */
export function urlOf(path, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value !== null);
  return `api/v1/${path}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`
    .replace(/\?$/, "");
}

/**
 * A value from the address that the daemon refuses is rejected there, and the question is asked again without it.
 * @param {string} path below api/v1
 * @param {Changes} [parameters]
 * @param {Record<string, string>} [linked] parameters that the address can override, each with its name there
 * @returns {Promise<any>}
 */
export async function ask(path, parameters = {}, linked = {}) {
  const overrides = Object.fromEntries(
    Object.entries(linked).map(([name, inAddress]) => [name, parameter(inAddress)]).filter(([, value]) => value));
  try {
    return await request(urlOf(path, { ...parameters, ...overrides }), response => response.json(),
      { seconds: QUESTION_SECONDS, cancel: round.signal });
  } catch (error) {
    if (!(error instanceof Refusal && error.parameter && error.parameter in overrides)) throw error;
    reject(linked[error.parameter]);
    return ask(path, parameters, linked);
  }
}

/**
 * For `catch`: makes null of "not found".
 * @param {unknown} error
 */
export function nullIfAbsent(error) {
  if (error instanceof Refusal && error.status === 404) return null;
  throw error;
}

/**
 * For `catch`: gives back a refusal that is an answer to show.
 * @param {unknown} error
 */
export function refusalIfImpossible(error) {
  if (error instanceof Refusal && [404, 409].includes(error.status)) return error;
  throw error;
}

/**
 * Null if the process has no such view.
 * @param {Process} process @param {string} view
 */
export async function askView(process, view) {
  return process.views.includes(view) ? ask(`processes/${process.id}/${view}`) : null;
}

/**
 * Makes the daemon do something. No round cancels it.
 * @param {string} path below api/v1 @param {Changes} [parameters] @param {string} [method] @returns {Promise<any>}
 */
export function act(path, parameters, method = "POST") {
  return request(urlOf(path, parameters), response => response.json(), { method, seconds: ACTION_SECONDS });
}

/**
 * A plain link cannot carry the token.
 * @param {HTMLAnchorElement} link
 */
export async function download(link) {
  const blob = await request(link.href, response => response.blob(), { seconds: ACTION_SECONDS });
  const copy = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: link.download });
  copy.click();
  URL.revokeObjectURL(copy.href);
}
