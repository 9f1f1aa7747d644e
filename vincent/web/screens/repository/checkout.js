/** The project's checkout, or a task's worktree, as the git routes offer it. */

import { link } from "../../core/address.js";
import { get, post } from "../../core/api.js";
import { ofType } from "../../core/events.js";

export class Checkout {
  /**
   * @param {number} projectId
   * @param {number} [taskId]
   */
  constructor(projectId, taskId) {
    this.projectId = projectId;
    this.taskId = taskId;
  }

  /** @type {(route: string, query?: Query) => Promise<any>} */
  get(route, query) {
    return get(`/projects/${this.projectId}/git/${route}`, { ...query, task_id: this.taskId });
  }

  /** @type {(route: string, body: object) => Promise<any>} */
  post(route, body) {
    return post(`/projects/${this.projectId}/git/${route}`, body, { task_id: this.taskId });
  }

  /** @type {(tab: string, query?: Query) => string} */
  link(tab, query) {
    return link(`repository/${tab}`, { project: this.projectId, task: this.taskId, ...query });
  }

  /**
   * Reads something that a merge, a step or a person in another window may change.
   * @template T
   * @param {Scope} scope
   * @param {() => Promise<T>} read
   * @param {(value: T) => void} [take]
   */
  live(scope, read, take) {
    const made = scope.resource(read, ofType(/merged|undone|step\.finished/, { projectId: this.projectId }), take);
    addEventListener("focus", () => made.refresh(), { signal: scope.signal });
    return made;
  }
}
