/** A window on one attempt's transcript, which may be far too long to read whole. */

import { jsonLines, open } from "../../core/api.js";
import { Sending } from "../../core/scope.js";
import { blocksOf } from "./blocks.js";

/** @typedef {{ start: number, end: number, records: Api.TranscriptRecord[] }} Chunk */

const PAGE = 192 * 1024;
const LARGEST_WINDOW = 5 * PAGE;

export class Transcript {
  /** @type {Chunk[]} */
  #chunks = [];
  /** @type {ReturnType<typeof blocksOf> | undefined} */
  content;
  size = 0;
  /** It was last read once its attempt had ended, so it will not grow. */
  isFinal = false;
  reading = new Sending();
  #path;
  #isRunning;
  #changed;

  /**
   * @param {string} path
   * @param {() => boolean} isRunning
   * @param {() => void} changed
   */
  constructor(path, isRunning, changed) {
    this.#path = path;
    this.#isRunning = isRunning;
    this.#changed = changed;
  }

  get start() {
    return this.#chunks[0]?.start ?? 0;
  }

  get end() {
    return this.#chunks.at(-1)?.end ?? 0;
  }

  get isFull() {
    return this.end - this.start > LARGEST_WINDOW;
  }

  readEnd() {
    return this.#change(async () => [await this.#read({ tail: PAGE })]);
  }

  readStart() {
    return this.#change(async () => [await this.#read({ offset: 0, limit: PAGE })]);
  }

  readEarlier() {
    return this.#change(async () => {
      const chunk = await this.#read({ tail: PAGE, before: this.start });
      return [chunk, ...this.#chunks.filter((it, at) => !at || it.start - chunk.start < LARGEST_WINDOW)];
    });
  }

  /** @param {boolean} [mayLeap] to the end, if the output comes faster than it can be read */
  readLater(mayLeap = false) {
    return this.#change(async () => {
      if (mayLeap && this.size - this.end > LARGEST_WINDOW) return [await this.#read({ tail: PAGE / 4 })];
      const chunk = await this.#read({ offset: this.end, limit: PAGE });
      if (chunk.end === chunk.start) return this.#chunks;
      return [...this.#chunks.filter((it) => chunk.start - it.end < LARGEST_WINDOW), chunk];
    });
  }

  /** @param {number} offset at which a record begins */
  readAround(offset) {
    const halves = [
      { tail: PAGE / 4, before: offset },
      { offset, limit: PAGE / 4 },
    ];
    return this.#change(() => Promise.all(halves.map((it) => this.#read(it))));
  }

  /**
   * Moves the window. Any read that is under way is superseded.
   * @param {() => Promise<Chunk[]>} read
   */
  async #change(read) {
    const [hasEnded, size, error] = [!this.#isRunning(), this.size, this.reading.error];
    const before = this.#chunks;
    await this.reading.replace(async (isLatest) => {
      const chunks = await read();
      if (!isLatest()) return;
      if (chunks !== before) this.content = blocksOf(chunks, this.#path);
      [this.#chunks, this.isFinal] = [chunks, hasEnded];
    });
    if (this.#chunks !== before || this.size !== size || this.reading.error !== error || this.isFinal) this.#changed();
  }

  /**
   * @param {Query} query
   * @returns {Promise<Chunk>}
   */
  async #read(query) {
    const reply = await open("GET", this.#path, { query: { ...query, format: "detailed" } });
    const [start, end, size] = ["X-Offset", "X-Next-Offset", "X-Size"].map((it) => Number(reply.headers.get(it)));
    this.size = Math.max(this.size, size);
    return { start, end, records: await jsonLines(reply) };
  }
}
