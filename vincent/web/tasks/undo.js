/** The dialogs that go back to before an attempt: in the task itself, or in a new one. */

import { go, link } from "../core/address.js";
import { given } from "../core/api.js";
import * as field from "../parts/field.js";
import { askFor } from "../parts/form.js";
import { toast } from "../parts/toast.js";
import { act, agentFields } from "./acting.js";
import { runName } from "./status.js";

const KEPT = "The files as they are now are kept in a checkpoint, so you can come back to them.";

/**
 * @param {Api.StepRunReply} run
 * @returns {import("../parts/controls.js").Option}
 */
export function attemptOption(run) {
  return [String(run.id), `${runName(run)} (run ${run.id})`];
}

/** @param {Api.StepRunReply} run */
export function hasCheckpoints(run) {
  return Boolean(run.checkpoint_before) && run.step_type !== "reviewer";
}

/**
 * @param {Task} task
 * @param {Context} context
 */
export function undo(task, { runId }) {
  askFor({
    title: `Undo an attempt of task ${task.id}`,
    submit: "Undo",
    danger: true,
    about: `The files and the branch go back to before the attempt. ${KEPT}`,
    fields: [attemptField(task, runId)],
    send: ({ run }) => restore(task, given({ run_id: Number(run) || undefined })),
  });
}

/**
 * @param {Task} task
 * @param {string} sha
 */
export function undoTo(task, sha) {
  askFor({
    title: `Undo to checkpoint ${sha.slice(0, 12)}`,
    submit: "Undo",
    danger: true,
    about: KEPT,
    send: () => restore(task, { checkpoint: sha }),
  });
}

/**
 * @param {Task} task
 * @param {Context} context
 */
export function fork(task, { known, runId }) {
  askFor({
    title: `Fork task ${task.id}`,
    submit: "Fork",
    about: "A new task starts from the files as they were before the attempt.",
    fields: (typed) => [
      attemptField(task, runId),
      field.line("title", "Title", { placeholder: task.title }),
      ...agentFields(known, typed.agent, false),
    ],
    send: async ({ run, ...values }) => {
      const made = await act(task, "fork", given({ ...values, run_id: Number(run) || undefined }));
      go(link(`tasks/${made.id}`));
    },
  });
}

/**
 * @param {Task} task
 * @param {object} body
 */
async function restore(task, body) {
  const { undo } = /** @type {Api.UndoReply} */ (await act(task, "undo", body));
  toast(`Task ${task.id} is back at checkpoint ${undo.restored.slice(0, 12)}.`);
}

/**
 * A choice that starts on the given attempt, or else on the last agent's.
 * @param {Task} task
 * @param {number} [runId]
 * @returns {Field}
 */
function attemptField(task, runId) {
  const runs = (task.steps ?? []).filter(hasCheckpoints).sort((a, b) => b.id - a.id);
  const first = runs.find((it) => it.id === runId) ?? runs.find((it) => it.agent);
  return field.choice("run", "Attempt", runs.slice(0, 500).map(attemptOption), { value: first && String(first.id) });
}
