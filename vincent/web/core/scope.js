/** What a screen reads, listens to and repeats, all of which ends when the screen is left. */

import { ApiError } from "./api.js";
import { redraw } from "./dom.js";
import { listeners } from "./events.js";
import { Latest } from "./latest.js";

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
   * @param {(value: T) => void} [take] puts a reply on the screen. Unlike `read`, it never sees an outdated one.
   */
  resource(read, changes = () => false, take = () => {}) {
    const made = new Resource(read, take, this.signal);
    this.listen((event) => (event === null || changes(event)) && made.refresh());
    made.refresh();
    return made;
  }

  /**
   * Gives a function that gives the thing for the present key. Whenever the key has changed, the thing is made afresh
   * in a scope of its own, and the scope of the one before is closed.
   * @template Key, T
   * @param {() => Key} keyOf
   * @param {(scope: Scope, key: Key) => T} make
   */
  current(keyOf, make) {
    /** @type {{ text: string, scope: Scope, value: T } | undefined} */
    let held;
    return () => {
      const key = keyOf();
      const text = JSON.stringify([key]);
      if (held?.text !== text) {
        held?.scope.close();
        const scope = new Scope(this);
        held = { text, scope, value: make(scope, key) };
      }
      return held.value;
    };
  }
}

/**
 * The last thing that a request gave, which stays while it is read again or cannot be read.
 * Its reads go one at a time, and a reply is dropped if the page has changed the thing since that read began.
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
  /** @type {Promise<unknown>} */
  #written = Promise.resolve();
  #latest = new Latest();
  #read;
  #take;
  #signal;

  /**
   * @param {() => Promise<T>} read
   * @param {(value: T) => void} take
   * @param {AbortSignal} signal
   */
  constructor(read, take, signal) {
    this.#read = read;
    this.#take = take;
    this.#signal = signal;
  }

  /** Reads again. Calls share a request, and a pause follows each, so that many events cost little. */
  refresh() {
    this.#next ??= this.#rested.then(() => {
      this.#next = undefined;
      const began = performance.now();
      const done = this.#load();
      const pause = () => Math.max(SHORTEST_PAUSE, Math.min(performance.now() - began, 2000));
      this.#rested = done.then(() => new Promise((resolve) => setTimeout(resolve, pause())));
      return done;
    });
    return this.#next;
  }

  /** Reads again, and drops any reply that is already on its way. */
  restart() {
    this.#latest.begin();
    return this.refresh();
  }

  /**
   * Sends a change to the thing, after any earlier change, and then reads it again. No reply from before the change is
   * taken, so a screen may show the change at once.
   * @template Reply
   * @param {() => Promise<Reply>} request
   */
  write(request) {
    this.#latest.begin();
    const reply = this.#written.then(request);
    this.#written = reply.catch(() => {});
    return reply.finally(() => this.refresh());
  }

  /** @returns {Promise<void>} */
  async #load() {
    const isLatest = this.#latest.begin();
    await this.#written;
    if (this.#signal.aborted) return;
    try {
      const value = await this.#read();
      if (!isLatest() || this.#signal.aborted) return this.#load();
      this.#take(value);
      this.value = value;
      this.error = undefined;
    } catch (error) {
      if (error instanceof ApiError) this.error = error;
      else reportError(error);
    }
    redraw();
  }
}

/** A request that a person makes: whether it is under way, and why it last failed. */
export class Sending {
  isBusy = false;
  /** @type {ApiError | undefined} */
  error;
  #latest = new Latest();

  /**
   * Gives whether it succeeded. A second call while the first is under way does nothing.
   * @param {() => Promise<unknown>} request
   */
  async run(request) {
    return !this.isBusy && this.replace(request);
  }

  /**
   * As `run`, but it supersedes a request that is under way.
   * @param {(isLatest: () => boolean) => Promise<unknown>} request
   */
  async replace(request) {
    const isLatest = this.#latest.begin();
    this.isBusy = true;
    this.error = undefined;
    try {
      await request(isLatest);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (isLatest()) this.error = error;
    } finally {
      if (isLatest()) this.isBusy = false;
      redraw();
    }
    return isLatest() && !this.error;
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
