// The small pieces that views are made of.

import { urlOf } from "../core/api.js";
import { h, nodesOf } from "../core/dom.js";

/** @param {string} title @param {...Content} content */
export function card(title, ...content) {
  return h("section.card", { "data-key": title }, h("h2", {}, title), content);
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
 * A name from a traced program. It breaks after its dots, and its direction stays its own.
 * @param {string} name
 */
export function named(name) {
  return h("bdi", {}, name.split(/(?<=\w\.)/).map((part, index) => [index > 0 && h("wbr"), part]));
}

/** @param {number} colour @param {Content} label */
export function swatch(colour, label) {
  return [h(`span.c${colour}`, { "aria-hidden": "true" }, "■ "), label];
}

/**
 * A message of the daemon as a sentence, with what it has between backticks as code. The backtick in the name of a
 * generic type follows a letter, and stays.
 * @param {string | null | undefined} message
 */
export function prose(message) {
  if (!message) return null;
  const sentence = message.replace(/^(?!clrwatch)[a-z]+ /, word => word[0].toUpperCase() + word.slice(1))
    .replace(/[^.?!]$/, "$&.");
  return sentence.split(/\B`([^`]+)`\B/).map((piece, index) => index % 2 ? h("code", {}, piece) : piece);
}

/**
 * Leaves out the pairs that have no value.
 * @param {[string, Content][]} pairs
 */
export function facts(pairs) {
  return h("dl", {}, pairs.map(([term, value]) =>
    nodesOf(value).length > 0 && [h("dt", {}, term), h("dd", { "data-key": term }, value)]));
}

/**
 * With dots between those that are there, each isolated from the direction of the others.
 * @param {Content[]} items
 */
export function dotted(items) {
  return items.filter(Boolean).map((item, index) => [index > 0 && " · ", h("bdi", {}, item)]);
}

/** @param {string} fileName @param {string} path below api/v1 @param {Changes} [parameters] */
export function downloadLink(fileName, path, parameters) {
  return h("a", { href: urlOf(path, parameters), download: fileName }, `↓ ${fileName}`);
}

/** @param {string} profile */
export function needs(profile) {
  return muted(`Not recorded. The session and the process both need the profile ${profile}.`);
}

/**
 * Says why a part of a view is null. The process's notes have the reason if no profile would help.
 * @param {Api.View} view @param {string} part
 */
export function missing(view, part) {
  return view.needs_profile[part] ? needs(view.needs_profile[part]) : muted("Not measured for this process.");
}
