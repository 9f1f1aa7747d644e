/** The bar that finds words in something of which only a part is drawn. */

import { focus } from "../core/commands.js";
import { afterRedraw, h, redraw } from "../core/dom.js";
import { debounced, Sending } from "../core/scope.js";
import { iconButton, SearchBox } from "./controls.js";
import { failure } from "./notices.js";

/** @template Match */
export class Finder {
  isOpen = false;
  /** The words that `matches` are for. */
  sought = "";
  /** @type {Match[]} */
  matches = [];
  #at = 0;
  #isCapped = false;
  #sending = new Sending();
  #options;
  #box;

  /**
   * @param {object} options
   * @param {string} options.name
   * @param {(words: string, isWanted: () => boolean) => Promise<{ matches: Match[], isCapped?: boolean }>} options.search
   * @param {(match: Match) => unknown} options.show
   */
  constructor(options) {
    this.#options = options;
    const searchSoon = debounced(() => this.#search());
    this.#box = new SearchBox(options.name, searchSoon);
  }

  #open() {
    this.isOpen = true;
    afterRedraw(() => focus(".finder input"));
  }

  #close() {
    this.isOpen = false;
    this.#box.text = this.sought = "";
    this.matches = [];
  }

  async #search() {
    const words = this.#box.text;
    await this.#sending.replace(async (isLatest) => {
      const isWanted = () => isLatest() && words === this.#box.text;
      const found = words ? await this.#options.search(words, isWanted) : { matches: [] };
      if (!isWanted()) return;
      [this.sought, this.matches, this.#isCapped, this.#at] = [words, found.matches, Boolean(found.isCapped), 0];
      await this.#step(0);
    });
  }

  /** @param {number} by */
  async #step(by) {
    if (!this.matches.length) return;
    this.#at = (this.#at + by + this.matches.length) % this.matches.length;
    await this.#options.show(this.matches[this.#at]);
    redraw();
  }

  /** @returns {Command[]} */
  commands() {
    const whileOpen = [
      { name: "The next match", keys: "n", moves: true, run: () => this.#step(1) },
      { name: "The previous match", keys: "N", moves: true, run: () => this.#step(-1) },
      { name: "Stop finding", keys: "Escape", moves: true, run: () => this.#close() },
    ];
    return [{ name: this.#options.name, keys: "/", run: () => this.#open() }, ...(this.isOpen ? whileOpen : [])];
  }

  button() {
    return iconButton("search", this.#options.name, () => this.#open());
  }

  view() {
    if (!this.isOpen) return null;
    const { text } = this.#box;
    const onkeydown = (/** @type {KeyboardEvent} */ event) =>
      event.key === "Enter" && this.#step(event.shiftKey ? -1 : 1);
    const count = this.matches.length
      ? `${this.#at + 1} of ${this.matches.length}${this.#isCapped ? "+" : ""}`
      : "No match";
    return h(
      "div.finder",
      this.#box.view({ onkeydown }),
      h("span.muted", { role: "status" }, text && (text === this.sought ? count : "Searching…")),
      iconButton("up", "The previous match", () => this.#step(-1)),
      iconButton("down", "The next match", () => this.#step(1)),
      iconButton("close", "Stop finding", () => this.#close()),
      failure(this.#sending.error),
    );
  }
}
