/** The tasks that match some queries, read a page at a time and kept up to date by events. */

import { get } from "../../core/api.js";

const PAGE = 200;
const MOST_IDS = 500; // In one request.

export class TaskSet {
  /** @type {Map<number, Api.TaskReply>} */
  #tasks = new Map();
  /** @type {Set<number>} */
  #touched = new Set();
  #mustReadAll = true;
  #wantsMore = false;
  #lists;
  #belongs;

  /**
   * @param {Scope} scope
   * @param {Query[]} queries
   * @param {(task: Api.TaskReply, isListed: boolean) => boolean} belongs whether a task that has changed is among them
   */
  constructor(scope, queries, belongs) {
    this.#lists = queries.map((query) => ({ query: { ...query, include_children: true }, oldest: 0, hasMore: false }));
    this.#belongs = belongs;
    scope.listen((event) => {
      if (event?.task_id) this.#touched.add(event.task_id);
      else if (!event || event.type.startsWith("project.")) this.#mustReadAll = true;
    });
    /** A new array after each change. */
    this.resource = scope.resource(
      () => this.#read(),
      () => this.#mustReadAll || this.#touched.size,
    );
  }

  get hasMore() {
    return this.#lists.some((it) => it.hasMore);
  }

  readMore() {
    this.#wantsMore = true;
    return this.resource.refresh();
  }

  async #read() {
    const [readsAll, readsMore, touched] = [this.#mustReadAll, this.#wantsMore, [...this.#touched]];
    [this.#mustReadAll, this.#wantsMore] = [false, false];
    this.#touched.clear();
    try {
      const old = readsAll ? [...this.#tasks.keys()] : [];
      const pages = readsAll ? this.#lists.map((it) => this.#readPage(it, 0)) : [];
      const fresh = new Set((await Promise.all(pages)).flat());
      await this.#readAgain([...new Set([...old, ...touched])].filter((id) => !fresh.has(id)));
      const next = this.#lists.find((it) => it.hasMore);
      if (readsMore && next) await this.#readPage(next, next.oldest);
    } catch (error) {
      this.#mustReadAll = true;
      throw error;
    }
    return [...this.#tasks.values()];
  }

  /**
   * Gives the ids that it read.
   * @param {{ query: Query, oldest: number, hasMore: boolean }} list
   * @param {number} before 0 for the newest
   */
  async #readPage(list, before) {
    /** @type {Api.TaskReply[]} */
    const page = await get("/tasks", { ...list.query, limit: PAGE, before_id: before || undefined });
    for (const task of page) this.#tasks.set(task.id, task);
    list.oldest = page.at(-1)?.id ?? list.oldest;
    list.hasMore = page.length === PAGE;
    return page.map((it) => it.id);
  }

  /** @param {number[]} ids */
  async #readAgain(ids) {
    for (let at = 0; at < ids.length; at += MOST_IDS) {
      const some = ids.slice(at, at + MOST_IDS);
      /** @type {Api.TaskReply[]} */
      const found = await get("/tasks", { ids: some.join(), include_children: true });
      const kept = found.filter((it) => this.#belongs(it, this.#tasks.has(it.id)));
      for (const id of some) this.#tasks.delete(id);
      for (const task of kept) this.#tasks.set(task.id, task);
    }
  }
}
