/** How anything looks while it is loading, has failed or is empty. */

import { h } from "../core/dom.js";
import { capitalized } from "../core/format.js";
import { icon } from "./icons.js";

/**
 * Shows a resource once it has arrived, and until then that it is on its way or why it is not.
 * @template T
 * @param {Resource<T>} resource
 * @param {(value: T) => Child} show
 * @returns {Child}
 */
export function loaded(resource, show) {
  const { value, error } = resource;
  const isGone = error?.status === 404;
  if (value !== undefined && !isGone) return [error && error.status > 0 && failure(error), show(value)];
  if (!error) return loading();
  const again = h("button.button", { onclick: () => resource.refresh() }, "Try again");
  return empty("warning", isGone ? "Not found" : "This cannot be shown", sentence(error.message), again);
}

export function loading() {
  return h("div.loading", { role: "status", "aria-label": "Loading" }, h("i"), h("i"), h("i"));
}

/**
 * @param {string} picture
 * @param {string} heading
 * @param {Child} [said]
 * @param {...Child} actions
 */
export function empty(picture, heading, said, ...actions) {
  return h("div.empty.stack", h("div.emblem", icon(picture)), h("h2", heading), h("p", said), h("div.row", actions));
}

/** @type {WeakSet<Error>} The failures that have been drawn. */
export const drawnFailures = new WeakSet();

/** @param {Error | undefined} error */
export function failure(error) {
  if (error) drawnFailures.add(error);
  return error && h("div.notice.bad", { role: "alert" }, icon("failed"), h("div", sentence(error.message)));
}

/**
 * @param {string} tone
 * @param {...Child} said
 */
export function notice(tone, ...said) {
  return h("div.notice", { class: tone }, icon(tone === "good" ? "passed" : "warning"), h("div", ...said));
}

/**
 * One of the daemon's messages, begun with a capital unless it begins with a path or a key.
 * @param {string} message
 */
export function sentence(message) {
  return withCode(/^[a-z]+[ ,]/.test(message) && !/^(git|vincent) /.test(message) ? capitalized(message) : message);
}

/**
 * Plain text, with what stands between backticks set as code.
 * @param {string} text
 * @returns {Child}
 */
export function withCode(text) {
  return text.split(/`([^`\n]+)`/, 200).map((part, at) => (at % 2 ? h("code", part) : part));
}
