/** Sends an action to the daemon, and tells what came of it. */

import { ApiError, get, post } from "../core/api.js";
import { announce } from "../core/events.js";
import { capitalized } from "../core/format.js";
import { asOptions } from "../parts/controls.js";
import * as field from "../parts/field.js";
import { toast } from "../parts/toast.js";

/**
 * @typedef {object} Context
 * @property {Known} known
 * @property {number} [runId] the attempt that a person has chosen
 */
/** @typedef {Api.TaskSummary & Partial<Api.TaskDetail>} Task A row of a list, or a task's detail. */

/**
 * The task with its steps, which a row of a list lacks.
 * @param {Task} task
 * @returns {Promise<Task>}
 */
export async function inDetail(task) {
  return task.steps ? task : get(`/tasks/${task.id}`);
}

/**
 * @param {{ id: number }} task
 * @param {string} route
 * @param {object} [body]
 * @param {string[]} [alreadySaid] warnings that a dialog has shown
 * @returns {Promise<Api.ActionReply>}
 */
export function act(task, route, body, alreadySaid = []) {
  return afterwards(task, post(`/tasks/${task.id}/${route}`, body), alreadySaid);
}

/**
 * Shows a reply's warnings. The task is read again even after a refusal, which often means that it has moved on.
 * @param {{ id: number }} task
 * @param {Promise<any>} request
 * @param {string[]} [alreadySaid]
 */
export async function afterwards(task, request, alreadySaid = []) {
  try {
    const reply = await request;
    tell({ ...reply, warnings: reply.warnings?.filter((/** @type {string} */ it) => !alreadySaid.includes(it)) });
    return reply;
  } catch (error) {
    if (!(error instanceof ApiError && error.details.reason === "stale_tree")) throw error;
    const message =
      "The files have changed since you looked at them, so nothing was done. Review the new changes first.";
    throw new ApiError(error.status, message, error.details);
  } finally {
    announce({ id: 0, ts: "", type: "task.refreshed", task_id: task.id, payload: {} });
  }
}

/** @param {Api.Additions} reply */
export function tell({ warnings = [], saved = [], branch }) {
  if (warnings.length) toast(warnings.map(capitalized).join("\n"), "warn");
  for (const it of saved) toast(`Task ${it.task_id} had unsaved work. To get it back: \`${it.command}\``, "warn");
  if (branch?.error) toast(`The branch ${branch.name} is kept: ${branch.error}`, "warn");
}

/**
 * @param {Known} known
 * @param {string} [chosen] the agent whose models are suggested
 * @returns {Field[]}
 */
export function agentFields(known, chosen = "", rare = true) {
  const agents = known.installedAgents;
  const agent = agents.find((it) => (chosen ? it.name === chosen : it.default));
  return [
    field.choice("agent", "Agent", [["", "The default"], ...asOptions(agents.map((it) => it.name))], { rare }),
    field.code("model", "Model", {
      placeholder: agent?.default_model,
      options: asOptions(agent?.models.map((it) => it.value) ?? []),
      rare,
    }),
    field.code("effort", "Effort", {
      placeholder: agent?.default_effort,
      options: asOptions(agent?.efforts.map((it) => it.value) ?? []),
      rare: true,
    }),
  ];
}
