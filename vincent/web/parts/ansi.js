/** A program's output with its colours. Every other escape sequence and control character is dropped. */

const ESCAPE = String.fromCharCode(27);
const BELL = String.fromCharCode(7);
const SEQUENCE = new RegExp(
  String.raw`${ESCAPE}(?:\[([0-?]*)[ -/]*([@-~])|\][^${BELL}${ESCAPE}]*(?:${BELL}|${ESCAPE}\\)?|[ -/]*[0-~])|(?!\t)\p{Cc}`,
  "gu",
);
/** By a terminal's numbers, whose bits are red, green and blue. Black and white keep the page's own colour. */
const COLOURS = ["", "red", "green", "yellow", "blue", "magenta", "cyan", ""];

/** Reads lines in order, since a colour holds until it is changed. */
export class Colouring {
  #colour = "";
  #weight = "";

  /**
   * @param {string} raw
   * @returns {{ text: string, marks: Mark[] }}
   */
  line(raw) {
    // A terminal would show only what follows a progress bar's last carriage return.
    const line = raw.split("\r").findLast(Boolean) ?? "";
    /** @type {Mark[]} */
    const marks = [];
    let [text, at] = ["", 0];
    const take = (/** @type {number} */ end) => {
      const style = `${this.#colour && `ansi-${this.#colour}`} ${this.#weight && `ansi-${this.#weight}`}`.trim();
      if (style && end > at) marks.push([text.length, text.length + end - at, style]);
      text += line.slice(at, end);
    };
    for (const found of line.matchAll(SEQUENCE)) {
      take(found.index);
      at = found.index + found[0].length;
      if (found[2] === "m") this.#apply(found[1].split(/[;:]/).map(Number));
    }
    take(line.length);
    return { text, marks };
  }

  /** @param {number[]} codes */
  #apply(codes) {
    while (codes.length) {
      const code = codes.shift() ?? 0;
      if (code === 0 || code === 39) this.#colour = "";
      if (code === 0 || code === 22) this.#weight = "";
      if (code === 1 || code === 2) this.#weight = code === 1 ? "bold" : "faint";
      if ((code >= 30 && code <= 37) || (code >= 90 && code <= 97)) this.#colour = COLOURS[code % 10];
      if (code === 38 || code === 48) {
        const colour = nearest(codes.splice(0, codes[0] === 5 ? 2 : 4).slice(1));
        if (code === 38) this.#colour = colour;
      }
    }
  }
}

/**
 * The nearest of the page's colours, which can be read in both themes.
 * @param {number[]} given one of 256 colours, or red, green and blue
 */
function nearest(given) {
  const [number = 0] = given;
  if (given.length === 1 && (number < 16 || number > 231)) return number < 16 ? COLOURS[number % 8] : "";
  const parts = given.length === 1 ? [36, 6, 1].map((it) => Math.floor((number - 16) / it) % 6) : given;
  const threshold = Math.max(...parts) * 0.6;
  return COLOURS[parts.reduce((sum, part, bit) => sum + (part > threshold ? 2 ** bit : 0), 0)] ?? "";
}
