/**
 * A list of any length, of which only the rows in sight are in the document. Rows may have any height.
 * The first row in sight stays where it is on the screen, whatever is added or removed around it.
 * A row in which a person is typing stays in the document, however far they scroll from it.
 */

import { isTextField } from "../core/commands.js";
import { h, redraw } from "../core/dom.js";

const MARGIN = 400; // Pixels that are drawn above and below what is in sight.

/** @template {{ key: string }} Row */
export class LongList {
  /** @type {Row[]} */
  rows = [];
  /** The end is kept in sight, until a person scrolls away from it. */
  follows = false;
  /** The first row in sight. */
  top = 0;
  /** How far that row's top lies above the list's. */
  #shift = 0;
  #offsets = new Float64Array(1);
  /** @type {Map<string, number>} */
  #heights = new Map();
  /** @type {HTMLElement | undefined} */
  #element;
  #scrollTop = 0;
  #drawn = { from: 0, to: 0 };
  #options;

  /**
   * @param {object} options
   * @param {string} options.name
   * @param {(row: Row) => number} options.estimate a row's height, until it has been measured
   * @param {(row: Row, index: number) => Child} options.draw
   * @param {boolean} [options.canFollow]
   */
  constructor(options) {
    this.#options = options;
    this.follows = options.canFollow ?? false;
  }

  /** @param {Row[]} rows */
  setRows(rows) {
    if (rows === this.rows) return;
    this.#noteScrolling();
    const places = new Map(rows.map((row, index) => [row.key, index]));
    let at = this.top;
    while (at > 0 && !places.has(this.rows[at]?.key)) at--;
    const isAtStart = this.top === 0 && this.#shift === 0;
    if (at !== this.top) this.#shift = 0;
    this.top = isAtStart ? 0 : (places.get(this.rows[at]?.key) ?? 0);
    this.rows = rows;
    for (const key of this.#heights.keys()) if (!places.has(key)) this.#heights.delete(key);
    this.#sum();
  }

  /**
   * @param {number} index
   * @param {number} [below] how far below the list's top the row is to stand
   */
  scrollTo(index, below = 0) {
    this.#noteScrolling();
    this.follows = false;
    this.top = Math.max(Math.min(index, this.rows.length - 1), 0);
    this.#shift = -below;
    redraw();
  }

  /**
   * Scrolls no further than it takes to show the row, clear of the edges by `inset`.
   * @param {number} index
   */
  reveal(index, inset = 0) {
    this.#noteScrolling();
    const start = this.#offsets[index] - this.#position();
    const room = this.#height() - inset - (this.#offsets[index + 1] - this.#offsets[index]);
    if (start < inset || room < inset) this.scrollTo(index, inset);
    else if (start > room) this.scrollTo(index, room);
  }

  /** @param {number} index */
  centre(index) {
    this.scrollTo(index, this.#height() / 3);
  }

  /** Whether the first row in sight is partly scrolled out of it. */
  get isPastTop() {
    return this.#shift > 0;
  }

  followEnd() {
    this.#noteScrolling();
    this.follows = true;
    redraw();
  }

  view() {
    this.#noteScrolling();
    const from = this.#indexAt(this.#position() - MARGIN);
    const to = Math.min(this.#indexAt(this.#position() + this.#height() + MARGIN) + 1, this.rows.length);
    this.#drawn = { from, to };
    const { name, draw } = this.#options;
    const places = Array.from({ length: to - from }, (_, at) => from + at);
    const typedIn = this.#placeOfTyping();
    if (typedIn >= 0 && !places.includes(typedIn)) places.push(typedIn);
    return h(
      "div.long-list",
      {
        tabindex: 0,
        role: "region",
        "aria-label": name,
        onscroll: () => this.#noteScrolling(),
        drawn: (/** @type {HTMLElement} */ element) => this.#settle(element),
      },
      h(
        "div.rows",
        places.map((at) => {
          const { key } = this.rows[at];
          const apart = (at < from || at >= to) && { class: "apart", style: { "--top": `${this.#offsets[at]}px` } };
          return h("div", { key, "data-key": key, ...apart }, draw(this.rows[at], at));
        }),
      ),
    );
  }

  #placeOfTyping() {
    const field = document.activeElement;
    if (!(isTextField(field) && this.#element?.contains(field))) return -1;
    const key = field.closest(".rows > div")?.getAttribute("data-key");
    return this.rows.findIndex((row) => row.key === key);
  }

  #height() {
    return this.#element?.clientHeight || innerHeight;
  }

  #position() {
    const last = Math.max(this.#offsets[this.rows.length] - this.#height(), 0);
    return this.follows ? last : Math.max(Math.min(this.#offsets[this.top] + this.#shift, last), 0);
  }

  /** @param {number} position */
  #indexAt(position) {
    let [low, high] = [0, Math.max(this.rows.length - 1, 0)];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.#offsets[middle] <= position) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  #sum() {
    this.#offsets = new Float64Array(this.rows.length + 1);
    this.rows.forEach((row, at) => {
      this.#offsets[at + 1] = this.#offsets[at] + (this.#heights.get(row.key) ?? this.#options.estimate(row));
    });
  }

  /** Takes up any scrolling that a person has done since the list was drawn. */
  #noteScrolling() {
    const element = this.#element;
    if (!element?.isConnected || element.scrollTop === this.#scrollTop) return;
    const isAtEnd = element.scrollTop + element.clientHeight >= element.scrollHeight - 8;
    this.follows = Boolean(this.#options.canFollow) && isAtEnd;
    this.#anchorAt(element.scrollTop);
  }

  /** @param {number} position */
  #anchorAt(position) {
    this.#scrollTop = position;
    this.top = this.#indexAt(position + 0.5);
    this.#shift = position - this.#offsets[this.top];
  }

  /**
   * Measures the rows that were drawn, and puts the first in sight back where it was.
   * @param {HTMLElement} element
   */
  #settle(element) {
    this.#element = element;
    const holder = /** @type {HTMLElement} */ (element.firstElementChild);
    const { from, to } = this.#drawn;
    if (!element.clientWidth) return;
    let isChanged = false;
    this.rows.slice(from, to).forEach((row, at) => {
      const height = holder.children[at]?.getBoundingClientRect().height ?? 0;
      isChanged ||= Math.abs(height - this.#offsets[from + at + 1] + this.#offsets[from + at]) > 0.1;
      this.#heights.set(row.key, height);
    });
    if (isChanged) this.#sum();
    holder.style.paddingTop = `${this.#offsets[from]}px`;
    holder.style.height = `${this.#offsets[this.rows.length]}px`;
    const position = this.#position();
    if (Math.abs(element.scrollTop - position) >= 1) element.scrollTop = position;
    const top = this.top;
    this.#anchorAt(element.scrollTop);
    const end = Math.min(position + element.clientHeight, this.#offsets[this.rows.length]);
    const hasGap = this.#offsets[from] > position + 1 || this.#offsets[to] < end - 1;
    if (hasGap || top !== this.top) requestAnimationFrame(redraw);
  }
}
