// The public API, by relative addresses so that the page also works below a proxy's path.

export class Refusal extends Error {
  /** @param {number} status @param {string} detail */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

const TIMEOUT_MS = { GET: 10000, POST: 240000 };

/** @param {string} token */
export function setToken(token) {
  sessionStorage.setItem("token", token);
}

export function hasToken() {
  return sessionStorage.getItem("token") !== null;
}

/** @param {string} path @param {"GET" | "POST"} method */
async function request(path, method) {
  const abort = new AbortController(), timer = setTimeout(() => abort.abort(), TIMEOUT_MS[method]);
  const headers = hasToken() ? { Authorization: `Bearer ${sessionStorage.getItem("token")}` } : undefined;
  const response = await fetch(path, { method, headers, signal: abort.signal }).finally(() => clearTimeout(timer));
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw new Refusal(response.status, problem.detail || `HTTP ${response.status}`);
}

/** @param {string} path below api/v1 @param {"GET" | "POST"} [method] @returns {Promise<any>} */
export async function ask(path, method = "GET") {
  return (await request(`api/v1/${path}`, method)).json();
}

/**
 * Null if the process has no such view.
 * @param {Process} process @param {string} view @returns {Promise<Row?>}
 */
export async function askView(process, view) {
  return process.views.includes(view.split("?")[0]) ? ask(`processes/${process.id}/${view}`) : null;
}

/** @param {Blob} blob @param {string} name */
export function save(blob, name) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  URL.revokeObjectURL(link.href);
}

/**
 * A plain link cannot carry the token.
 * @param {HTMLAnchorElement} link
 */
export async function download(link) {
  save(await (await request(link.href, "GET")).blob(), link.download);
}
