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
 * With what it has between backticks as code. The backtick in the name of a generic type follows a letter, and stays.
 * @param {string} text
 */
export function withCode(text) {
  return text.split(/\B`([^`]+)`\B/).map((piece, index) => index % 2 ? h("code", {}, piece) : piece);
}

/**
 * A message of the daemon as a sentence. It is not for an alert's summary, which begins with a service's own name.
 * @param {string | null | undefined} message
 */
export function prose(message) {
  return message ? withCode(message.replace(/^(?!clrwatch)[a-z]+ /, word => word[0].toUpperCase() + word.slice(1))
    .replace(/[^.?!]$/, "$&.")) : null;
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
  return items.filter(Boolean).map((item, index) => [index > 0 && " · ", h("bdi.item", {}, item)]);
}

/** @param {string} fileName @param {string} path below api/v1 @param {Changes} [parameters] */
export function downloadLink(fileName, path, parameters) {
  return h("a", { href: urlOf(path, parameters), download: fileName }, `↓ ${fileName}`);
}

/** @param {string} profile */
export function needs(profile) {
  return muted(`Not recorded. The session and the process both need the profile ${profile}.`);
}

/** For what can freeze a process, which a daemon without a token refuses. */
export function needsToken() {
  return prose("The daemon does this only if it has a token. Set `token_file`.");
}

/**
 * Says why a part of a view is null. The process's notes have the reason if no profile would help.
 * @param {Api.View} view @param {string} part
 */
export function missing(view, part) {
  return view.needs_profile[part] ? needs(view.needs_profile[part]) : muted("Not measured for this process.");
}
