/** The part of the URL after `#`, which names the screen and what it shows. */

import { queryString } from "./api.js";
import { redraw } from "./dom.js";

/** The path's segments and the query, as in `#/tasks/12/review?since=1`. */
export function address() {
  const [path = "", ...rest] = location.hash.replace(/^#\/?/, "").split("?");
  return { parts: path.split("/").filter(Boolean), query: new URLSearchParams(rest.join("?")) };
}

/** @param {string} name */
export function parameter(name) {
  return address().query.get(name) ?? "";
}

/**
 * @param {string} path
 * @param {Query} [query]
 */
export function link(path, query = {}) {
  return `#/${path}${queryString(query)}`;
}

/**
 * The present address with some of its query changed.
 * @param {Query} changes
 */
export function changed(changes) {
  const { parts, query } = address();
  return link(parts.join("/"), { ...Object.fromEntries(query), ...changes });
}

/** @param {string} target */
export function go(target) {
  location.hash = target;
  redraw();
}

/**
 * Goes there without a new entry in the history.
 * @param {string} target
 */
export function replace(target) {
  history.replaceState(null, "", target);
  redraw();
}
