// Building elements. Text only ever enters as text nodes, so no name from a traced program can become markup.

const SVG_TAGS = new Set(["svg", "path"]);

/** @param {Content} content @returns {Node[]} */
function nodesOf(content) {
  if (Array.isArray(content)) return content.flatMap(nodesOf);
  if (content === null || content === undefined || content === false) return [];
  return [content instanceof Node ? content : document.createTextNode(String(content))];
}

/**
 * @param {string} name a tag, and then any classes, each after a dot
 * @param {Record<string, string | number | boolean | undefined>} [attributes]
 * @param {...Content} content
 * @returns {HTMLElement}
 */
export function h(name, attributes = {}, ...content) {
  const [tag, ...classes] = name.split(".");
  const space = SVG_TAGS.has(tag) ? "http://www.w3.org/2000/svg" : "http://www.w3.org/1999/xhtml";
  const element = /** @type {HTMLElement} */ (document.createElementNS(space, tag));
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) element.setAttribute(key, String(value));
  }
  element.append(...nodesOf(content));
  return element;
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
  show(old, [...fresh.childNodes]);
}

/**
 * Changes only what differs, so that focus, selection and scrolling outlast a poll.
 * @param {Element} parent @param {...Content} content
 */
export function show(parent, ...content) {
  const olds = [...parent.childNodes], nodes = nodesOf(content);
  nodes.forEach((node, index) => {
    if (!olds[index]) parent.append(node);
    else if (olds[index].nodeName === node.nodeName) patch(olds[index], node);
    else olds[index].replaceWith(node);
  });
  olds.slice(nodes.length).forEach(node => node.remove());
}

/** @param {Content} title @param {...Content} content */
export function card(title, ...content) {
  return h("section.card", {}, h("h2", {}, title), content);
}

/** @param {Content} text */
export function muted(text) {
  return h("p.muted", {}, text);
}

/** @param {string} kind @param {string} [text] */
export function badge(kind, text = kind) {
  return h(`span.badge.${kind}`, {}, text);
}

/**
 * Leaves out the pairs that have no value.
 * @param {[string, Content][]} pairs
 */
export function facts(pairs) {
  return h("dl", {}, pairs.map(([term, value]) =>
    nodesOf(value).length > 0 && [h("dt", {}, term), h("dd", {}, value)]));
}

/** @template T @param {Column[]} columns @param {T[]} rows @param {(row: T) => string} [classOf] */
export function table(columns, rows, classOf) {
  if (!rows.length) return muted("None.");
  return h("div.scroll", {}, h("table", {},
    h("thead", {}, h("tr", {}, columns.map(({ heading, kind, sorted }) =>
      h("th", { class: kind, scope: "col", "aria-sort": sorted }, heading)))),
    h("tbody", {}, rows.map(row => h("tr", { class: classOf && classOf(row) },
      columns.map(({ cell, kind }) => h("td", { class: kind }, cell(row))))))));
}

/** @param {string} label @param {string[][]} options each a value and its text */
export function choice(label, options) {
  const select = h("select", { "aria-label": label }, options.map(([value, text]) => h("option", { value }, text)));
  return /** @type {HTMLSelectElement} */ (select);
}

/** @param {string} name */
export function cssValue(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}
