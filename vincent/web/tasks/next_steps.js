/** The buttons for what a task most likely needs next. */

import { link } from "../core/address.js";
import { h } from "../core/dom.js";
import { retryNeeds } from "./action_table.js";
import { actionButton } from "./actions.js";
import { castsDoubt } from "./status.js";

/** @type {Record<string, string[]>} Where a plain retry would only block again. */
const FOR_A_BLOCK = {
  merge_conflict: ["resolve_conflict", "take_over", "retry"],
  review_blocked: ["review", "revise"],
  not_proven: ["receipt", "revise", "accept"],
  rejected: ["revise", "retry", "cancel"],
  worktree_dirty: ["review", "retry"],
  cost_limit: ["budget", "retry"],
  machine_failed: ["machine", "retry", "skip"],
  dependency_failed: ["skip", "retry", "cancel"],
};
/** @type {Record<string, string>} The steps that are tabs of the task, and not actions. */
const TABS = { review: "Review the diff", receipt: "See the receipt", machine: "See the machine" };

/**
 * The names of actions or tabs, the most fitting first.
 * @param {Task} task
 */
function fitting(task) {
  if (task.state === "awaiting_gate") return ["approve", "review", "revise", "reject"];
  if (task.state === "blocked" && retryNeeds(task)) return ["retry", "cancel"];
  if (task.state === "blocked") return FOR_A_BLOCK[task.block_reason ?? ""] ?? ["retry", "revise", "edit_step"];
  if (task.queued_reason === "waiting") return ["poke"];
  if (task.state === "paused") return ["resume"];
  if (task.state === "aborted") return ["reopen", "archive"];
  if (task.state === "archived") return task.ask ? [] : ["reopen"];
  if (task.state !== "done" || task.joins_parent) return [];
  if (task.outcome === "no_changes") return ["revise", "archive"];
  if (task.merged && !task.has_unmerged_work) return ["archive"];
  if (task.verification === "failed") return ["revise", "review", "check"];
  if (task.pull_request) return ["review", "pull_request"];
  if (task.verification === "unverified") return ["review", "check", "merge"];
  if (task.proof_outdated) return ["review", "prove", "merge"];
  return castsDoubt(task.proof) ? ["review", "receipt", "revise"] : ["review", "merge"];
}

/**
 * @param {Task} task
 * @param {Context} context
 * @param {string[]} [without] what the screen offers in another way
 */
export function nextSteps(task, context, without = []) {
  return fitting(task)
    .filter((name) => !without.includes(name))
    .map((name, at) => {
      const kind = at === 0 && !["archive", "reopen"].includes(name) ? "primary" : undefined;
      const href = link(`tasks/${task.id}/${name}`);
      if (name in TABS) return h("a.button", { href, class: kind }, TABS[name]);
      return actionButton(name, task, context, kind, name === "retry" && Boolean(retryNeeds(task)));
    });
}

/**
 * A block's message without the sentences that only name a task's commands, for which there are buttons.
 * One that says what to choose for a retry stays.
 * @param {string} message
 */
export function cause(message) {
  const onlyAdvises = (/** @type {string} */ it) =>
    /`vincent task /.test(it) && !/`(git|vincent (?!task))|--(agent|branch) NAME/.test(it);
  const [first, ...rest] = message.split(/(?<=\.) (?=[A-Z`])/);
  return [first, ...rest.filter((it) => !onlyAdvises(it))].join(" ");
}
