/** The merges that wait for their turn, for each project and base. */

import { link } from "../../core/address.js";
import { get } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { ofType } from "../../core/events.js";
import { icon } from "../../parts/icons.js";
import { failure } from "../../parts/notices.js";
import { stateStatus, statusIcon } from "../../tasks/status.js";

const MOST_SHOWN = 20;

/**
 * Gives the view of the queues.
 * @param {Scope} scope
 * @param {Known} known
 */
export function mergeQueues(scope, known) {
  const projects = () => known.projectChoices;
  const queues = scope.current(projects, (inner, all) =>
    all.map(([id, name]) => ({ name, queue: queueOf(inner, Number(id)) })),
  );
  return () =>
    queues().map(({ name, queue }) => [
      queue.error?.status ? failure(queue.error) : null,
      [...Map.groupBy(queue.value?.entries ?? [], (it) => it.into)].map(([into, entries]) =>
        h(
          "div.merge-queue.bar",
          icon("merge", "merged"),
          h("b", `Merging into ${into}`, projects().length > 1 && ` of ${name}`),
          entries.slice(0, MOST_SHOWN).map(entry),
          entries.length > MOST_SHOWN && h("span.muted", `and ${entries.length - MOST_SHOWN} more`),
        ),
      ),
    ]);
}

/** @type {(scope: Scope, projectId: number) => Resource<Api.MergeQueueReply>} */
function queueOf(scope, projectId) {
  return scope.resource(() => get(`/projects/${projectId}/merge_queue`), ofType(/merge|state_changed/, { projectId }));
}

/** @param {Api.MergeQueueReply["entries"][number]} it */
function entry({ task_id, state, position, title }) {
  const href = link(`tasks/${task_id}`);
  return h("a.chip", { href }, statusIcon(stateStatus(state)), h("span.cut", `${position}. ${title}`));
}
