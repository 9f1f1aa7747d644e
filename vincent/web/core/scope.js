/** What a screen reads, listens to and repeats, all of which ends when the screen is left. */

import { ApiError } from "./api.js";
import { redraw } from "./dom.js";
import { listeners } from "./events.js";

const SHORTEST_PAUSE = 120;

export class Scope {
  #controller = new AbortController();
  signal = this.#controller.signal;

  /** @param {Scope} [parent] */
  constructor(parent) {
    parent?.signal.addEventListener("abort", () => this.close(), { signal: this.signal });
  }

  close() {
    this.#controller.abort();
  }

  /** @param {() => void} work */
  onClose(work) {
    this.signal.addEventListener("abort", work);
  }

  /** @param {import("./events.js").Listener} listener */
  listen(listener) {
    listeners.add(listener);
    this.onClose(() => listeners.delete(listener));
  }

  /**
   * @param {number} milliseconds
   * @param {() => void} work
   */
  every(milliseconds, work) {
    const timer = setInterval(work, milliseconds);
    this.onClose(() => clearInterval(timer));
  }

  /**
   * Reads something now, after each reconnection, and after each event that `changes` it.
   * @template T
   * @param {() => Promise<T>} read
   * @param {(event: Api.EventReply) => unknown} [changes]
   */
  resource(read, changes = () => false) {
    const made = new Resource(read, this.signal);
    this.listen((event) => (event === null || changes(event)) && made.refresh());
    made.refresh();
    return made;
  }
}

/**
 * The last thing that a request gave, which stays while it is read again or cannot be read.
 * @template T
 */
export class Resource {
  /** @type {T | undefined} */
  value;
  /** @type {ApiError | undefined} */
  error;
  /** @type {Promise<void> | undefined} */
  #next;
  #rested = Promise.resolve();
  #read;
  #signal;

  /**
   * @param {() => Promise<T>} read
   * @param {AbortSignal} signal
   */
  constructor(read, signal) {
    this.#read = read;
    this.#signal = signal;
  }

  /** Reads again. Calls share a request, and a pause follows each, so that many events cost little. */
  refresh() {
    this.#next ??= this.#rested.then(() => {
      this.#next = undefined;
      const began = performance.now();
      const done = this.#readOnce();
      const pause = () => Math.max(SHORTEST_PAUSE, Math.min(performance.now() - began, 2000));
      this.#rested = done.then(() => new Promise((resolve) => setTimeout(resolve, pause())));
      return done;
    });
    return this.#next;
  }

  async #readOnce() {
    if (this.#signal.aborted) return;
    try {
      this.value = await this.#read();
      this.error = undefined;
    } catch (error) {
      if (error instanceof ApiError) this.error = error;
      else reportError(error);
    }
    redraw();
  }
}

/**
 * One thing at a time, made afresh in a scope of its own whenever its key changes.
 * @template T
 */
export class Current {
  /** @type {{ key: string, scope: Scope, value: T } | undefined} */
  #held;
  #parent;

  /** @param {Scope} parent */
  constructor(parent) {
    this.#parent = parent;
  }

  /**
   * @param {unknown} key
   * @param {(scope: Scope) => T} make
   */
  for(key, make) {
    const text = JSON.stringify([key]);
    if (this.#held?.key !== text) {
      this.#held?.scope.close();
      const scope = new Scope(this.#parent);
      this.#held = { key: text, scope, value: make(scope) };
    }
    return this.#held.value;
  }
}

/** A request that a person makes: whether it is under way, and why it last failed. */
export class Sending {
  isBusy = false;
  /** @type {ApiError | undefined} */
  error;

  /**
   * Gives whether it succeeded. A second call while the first is under way does nothing.
   * @param {() => Promise<unknown>} request
   */
  async run(request) {
    if (this.isBusy) return false;
    this.isBusy = true;
    this.error = undefined;
    try {
      await request();
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      this.error = error;
    } finally {
      this.isBusy = false;
      redraw();
    }
    return !this.error;
  }
}

/**
 * Gives what runs `work` once calls have paused, as they do when someone stops typing.
 * @param {() => void} work
 */
export function debounced(work, milliseconds = 250) {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, milliseconds);
  };
}
