/** The merges that wait for their turn, for each project and base. */

import { link } from "../../core/address.js";
import { get } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { Current } from "../../core/scope.js";
import { icon } from "../../parts/icons.js";
import { failure } from "../../parts/notices.js";
import { stateStatus, statusIcon } from "../../tasks/status.js";

const MOST_SHOWN = 20;

export class MergeQueue {
  /** @type {Current<{ name: string, queue: Resource<Api.MergeQueueReply> }[]>} */
  #queues;
  #known;

  /**
   * @param {Scope} scope
   * @param {Known} known
   */
  constructor(scope, known) {
    this.#queues = new Current(scope);
    this.#known = known;
  }

  view() {
    const projects = this.#known.projectChoices;
    const queues = this.#queues.for(projects, (scope) =>
      projects.map(([id, name]) => {
        const changes = (/** @type {Api.EventReply} */ it) =>
          String(it.project_id) === id && /merge|state_changed/.test(it.type);
        return { name, queue: scope.resource(() => get(`/projects/${id}/merge_queue`), changes) };
      }),
    );
    return queues.map(({ name, queue }) => [
      queue.error?.status ? failure(queue.error) : null,
      [...Map.groupBy(queue.value?.entries ?? [], (it) => it.into)].map(([into, entries]) =>
        h(
          "div.merge-queue",
          icon("merge", "merged"),
          h("b", `Merging into ${into}`, projects.length > 1 && ` of ${name}`),
          entries
            .slice(0, MOST_SHOWN)
            .map((it) =>
              h(
                "a.chip",
                { href: link(`tasks/${it.task_id}`) },
                statusIcon(stateStatus(it.state)),
                h("span.cut", `${it.position}. ${it.title}`),
              ),
            ),
          entries.length > MOST_SHOWN && h("span.muted", `and ${entries.length - MOST_SHOWN} more`),
        ),
      ),
    ]);
  }
}
