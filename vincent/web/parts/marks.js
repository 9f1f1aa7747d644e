/** Sets stretches of a text apart: its syntax, its changed words, and what a search has found. */

import { h } from "../core/dom.js";

/** @typedef {[start: number, end: number, className: string]} Mark */

const MOST_MARKS = 40; // Of each kind in a line, which bounds the size of the document.

/**
 * @param {string} text
 * @param {string} words
 * @returns {Mark[]}
 */
export function occurrences(text, words) {
  if (!words) return [];
  const found = text.matchAll(patternFor(words, "g")).take(MOST_MARKS);
  return [...found].map((it) => [it.index, it.index + it[0].length, "found"]);
}

/**
 * @param {string} words
 * @param {string} [flags]
 */
export function patternFor(words, flags = "") {
  return new RegExp(words.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), `i${flags}`);
}

/**
 * The text, with a span wherever the marks that cover it change.
 * @param {string} text
 * @param {...Mark[]} kinds
 * @returns {Child}
 */
export function marked(text, ...kinds) {
  const marks = kinds.flatMap((it) => it.slice(0, MOST_MARKS));
  const cuts = [...new Set([0, text.length, ...marks.map(([start]) => start), ...marks.map(([, end]) => end)])];
  cuts.sort((a, b) => a - b);
  return cuts.slice(1).map((end, at) => {
    const start = cuts[at];
    const classes = marks.filter((it) => it[0] <= start && end <= it[1]).map((it) => it[2]);
    return classes.length ? h("span", { class: classes }, text.slice(start, end)) : text.slice(start, end);
  });
}
