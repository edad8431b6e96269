// Building elements, and bringing those on the page up to date. Text only ever enters as text nodes, so no name from a
// traced program can become markup.

import { printable } from "./format.js";

const SVG_TAGS = new Set(["svg", "path"]);
const HANDLERS = /** @type {const} */ (["onclick", "oninput", "onchange"]);
const READ_BY_PEOPLE = new Set(["title", "aria-label"]);

/** @param {Content} content @returns {Node[]} */
export function nodesOf(content) {
  if (Array.isArray(content)) return content.flatMap(nodesOf);
  if (content === null || content === undefined || content === false || content === "") return [];
  return [content instanceof Node ? content : document.createTextNode(printable(String(content)))];
}

/**
 * @param {string} name a tag, and then any classes, each after a dot
 * @param {Record<string, string | number | boolean | null | undefined | ((event: any) => void)>} [attributes]
 *   a function is one of HANDLERS, and "data-key" tells an element from its siblings
 * @param {...Content} content
 * @returns {HTMLElement}
 */
export function h(name, attributes = {}, ...content) {
  const [tag, ...classes] = name.split(".");
  const space = SVG_TAGS.has(tag) ? "http://www.w3.org/2000/svg" : "http://www.w3.org/1999/xhtml";
  const element = /** @type {HTMLElement} */ (document.createElementNS(space, tag));
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") Object.assign(element, { [key]: value });
    else if (value === undefined || value === null || value === false) continue;
    else element.setAttribute(key, READ_BY_PEOPLE.has(key) ? printable(String(value)) : String(value));
  }
  if (classes.length) element.classList.add(...classes);
  for (const node of nodesOf(content)) element.append(node);
  return element;
}

/**
 * A control that the user has touched no longer follows its attributes.
 * @param {Element} element
 */
function resetControl(element) {
  if (element instanceof HTMLInputElement) {
    element.checked = element.defaultChecked;
    if (element.value.trim() !== element.defaultValue) element.value = element.defaultValue;
  } else if (element instanceof HTMLOptionElement && element.defaultSelected && !element.selected) {
    element.selected = true;
  }
}

/** @param {Node} old @param {Node} fresh */
function patch(old, fresh) {
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  for (const name of HANDLERS) /** @type {HTMLElement} */ (old)[name] = /** @type {any} */ (fresh)[name];
  show(old, [...fresh.childNodes]);
  resetControl(old);
}

/** @param {Node} node */
const identityOf = node => `${node.nodeName} ${node instanceof Element && node.getAttribute("data-key")}`;

/**
 * Changes only what differs, so that focus, selection and scrolling outlast a poll. An element is only ever patched
 * into one with the same tag and key, so the focus follows a row wherever it moves.
 * @param {Element} parent @param {...Content} content
 */
export function show(parent, ...content) {
  /** @type {Map<string, Node[]>} */
  const olds = new Map();
  for (const old of parent.childNodes) olds.set(identityOf(old), [...olds.get(identityOf(old)) || [], old]);
  const nodes = nodesOf(content).map(fresh => {
    const old = (olds.get(identityOf(fresh)) || []).shift();
    if (old) patch(old, fresh);
    return old || fresh;
  });
  for (const unused of [...olds.values()].flat()) parent.removeChild(unused);

  // To move an element takes the focus from it, so the others move around that one.
  const focused = nodes.findIndex(node => node.contains(document.activeElement));
  nodes.forEach((node, index) => {
    while (index === focused && parent.childNodes[index] !== node) parent.append(parent.childNodes[index]);
    if (parent.childNodes[index] !== node) parent.insertBefore(node, parent.childNodes[index] || null);
  });
}

/** @param {string} name */
export function cssValue(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}
