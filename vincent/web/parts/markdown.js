/** The Markdown that agents write. HTML stays text, links are http(s) only, and an image is only a link. */

import { h } from "../core/dom.js";
import { externalLink } from "./controls.js";
import { marked, occurrences } from "./marks.js";

const MOST_ELEMENTS = 600; // What is left after these stays plain text.
const DEEPEST = 6;
const FENCE = /^ {0,3}(`{3,}|~{3,})[^`]*$/;
const HEADING = /^ {0,3}#{1,6} +(.*)/;
const RULE = /^ {0,3}(?:-{3,}|\*{3,}|_{3,}) *$/;
const QUOTE = /^ {0,3}> ?/;
const ITEM = /^ {0,3}(?:[-*+]|(\d{1,9})[.)]) +/;
const TABLE_RULE = /^(?=.*\|)(?=.*-)[ |:-]+$/;
const INLINE = new RegExp(
  [
    "`(?<code>[^`\\n]{1,500})`",
    String.raw`\*\*(?<strong>[^\s*][^\n]{0,300}?)\*\*`,
    String.raw`(?<![\w*])(?<sign>[*_])(?<emphasis>[^\s*_](?:[^\n*_]{0,300}[^\s*_])?)\k<sign>(?![\w*])`,
    String.raw`!?\[(?<label>[^\[\]\n]{0,300})\]\((?<target>https?://[^\s()]{1,2000})\)`,
    String.raw`(?<bare>https?://[^\s<>()]{0,2000}[^\s<>().,;:!?'"])`,
  ].join("|"),
  "g",
);

/**
 * @param {string} text
 * @param {string} [sought] words to mark
 */
export function markdown(text, sought = "") {
  return h("div.markdown.stack", new Reader(sought).blocks(text.split(/\r?\n/), 0));
}

class Reader {
  #room = MOST_ELEMENTS;
  #sought;

  /** @param {string} sought */
  constructor(sought) {
    this.#sought = sought;
  }

  /**
   * @param {string[]} lines
   * @param {number} depth
   * @returns {Child}
   */
  blocks(lines, depth) {
    const made = [];
    let at = 0;
    while (at < lines.length && this.#room > 0 && depth < DEEPEST) {
      if (lines[at].trim()) {
        this.#room--;
        const [block, end] = this.#block(lines, at, depth);
        made.push(block);
        at = end;
      } else {
        at++;
      }
    }
    return [made, at < lines.length && h("p", this.#text(lines.slice(at).join("\n")))];
  }

  /**
   * The block that begins at a line, and the line after it.
   * @param {string[]} lines
   * @param {number} at
   * @param {number} depth
   * @returns {[Child, number]}
   */
  #block(lines, at, depth) {
    const first = lines[at];
    const until = (/** @type {(line: string) => unknown} */ ends, from = at + 1) => {
      let end = from;
      while (end < lines.length && !ends(lines[end])) end++;
      return end;
    };
    const fence = FENCE.exec(first)?.[1];
    if (fence) {
      const end = until((it) => it.trim().startsWith(fence) && !it.replaceAll(fence[0], "").trim());
      return [h("pre", this.#text(lines.slice(at + 1, end).join("\n"))), end + 1];
    }
    const heading = HEADING.exec(first)?.[1];
    if (heading) return [h("p.heading", this.#inline(heading)), at + 1];
    if (RULE.test(first)) return [h("hr"), at + 1];
    if (QUOTE.test(first)) {
      const end = until((it) => !QUOTE.test(it));
      const quoted = lines.slice(at, end).map((it) => it.replace(QUOTE, ""));
      return [h("blockquote", this.blocks(quoted, depth + 1)), end];
    }
    if (ITEM.test(first)) return this.#list(lines, at, depth);
    if (first.includes("|") && TABLE_RULE.test(lines[at + 1] ?? "")) {
      const end = until((it) => !it.includes("|"));
      const rows = [first, ...lines.slice(at + 2, end)].map((it) =>
        it
          .trim()
          .replace(/^\||\|$/g, "")
          .split("|"),
      );
      if (rows.flat().length < this.#room) return [this.#table(rows), end];
    }
    const end = until((it) => !it.trim() || [FENCE, HEADING, QUOTE, ITEM, RULE].some((start) => start.test(it)));
    return [h("p", this.#inline(lines.slice(at, end).join("\n"))), end];
  }

  /**
   * @param {string[]} lines
   * @param {number} first
   * @param {number} depth
   * @returns {[Child, number]}
   */
  #list(lines, first, depth) {
    const start = ITEM.exec(lines[first])?.[1];
    const items = [];
    let at = first;
    while (this.#room > 0) {
      const marker = ITEM.exec(lines[at] ?? "");
      if (!marker || Boolean(marker[1]) !== Boolean(start)) break;
      const indent = new RegExp(`^ {${Math.min(marker[0].search(/\S/) + 2, marker[0].length)},${marker[0].length}}`);
      const own = [lines[at++].slice(marker[0].length)];
      while (at < lines.length && (!lines[at].trim() || indent.test(lines[at]))) {
        own.push(lines[at++].replace(indent, ""));
      }
      this.#room--;
      items.push(h("li", this.blocks(own, depth + 1)));
    }
    return [h(start ? "ol" : "ul", { start }, items), at];
  }

  /** @param {string[][]} rows */
  #table(rows) {
    this.#room -= rows.flat().length;
    const cells = rows.map((row, at) =>
      h(
        "tr",
        row.map((cell) => h(at ? "td" : "th", this.#inline(cell.trim()))),
      ),
    );
    return h("div.table", { tabindex: 0 }, h("table", h("tbody", cells)));
  }

  /**
   * @param {string} text
   * @returns {Child}
   */
  #inline(text) {
    const made = [];
    let at = 0;
    for (const found of text.matchAll(INLINE)) {
      if (this.#room-- <= 0) break;
      const { code, strong, emphasis, label, target, bare } = found.groups ?? {};
      made.push(
        this.#text(text.slice(at, found.index)),
        code && h("code", this.#text(code)),
        strong && h("strong", this.#inline(strong)),
        emphasis && h("em", this.#text(emphasis)),
        (target ?? bare) && externalLink(target ?? bare, this.#text(label || (target ?? bare))),
      );
      at = found.index + found[0].length;
    }
    return [made, this.#text(text.slice(at))];
  }

  /** @param {string} text */
  #text(text) {
    return this.#sought ? marked(text, occurrences(text, this.#sought)) : text;
  }
}
