/** The order of the board's rows: groups, with lanes and waiting dependants under their task. */

import { label } from "../../core/format.js";
import { SETTLED } from "../../tasks/status.js";

/** @typedef {{ key: string, task: Api.TaskReply, depth: number, below: number, cost: number | null }} TaskRow */
/** @typedef {TaskRow | { key: string, heading: string, count: number } | { key: "more" }} Row */

const URGENCY = ["awaiting_input", "awaiting_gate", "blocked", "running", "awaiting_children", "queued", "paused"];
const STAGES = ["Needs you", "Working", "Waiting", "Finished", "Archived"];

/** @type {Record<string, { label: string, heading: (task: Api.TaskReply) => string }>} */
export const GROUPINGS = {
  "": { label: "By urgency", heading: stage },
  project: { label: "By project", heading: (task) => task.project_name },
  workflow: { label: "By workflow", heading: (task) => task.workflow },
  state: { label: "By state", heading: (task) => label(task.state) },
  none: { label: "No groups", heading: () => "" },
};

/** @param {Api.TaskReply} task */
function stage(task) {
  if (task.inbox) return "Needs you";
  if (SETTLED.includes(task.state)) return task.state === "archived" ? "Archived" : "Finished";
  return ["running", "awaiting_children"].includes(task.state) ? "Working" : "Waiting";
}

/** @param {Api.TaskReply} task */
function urgency(task) {
  return URGENCY.includes(task.state) ? URGENCY.indexOf(task.state) : URGENCY.length + Number(!task.inbox);
}

/**
 * A lane that needs a person stands by itself, so that no fold can hide it.
 * @param {Api.TaskReply[]} tasks
 * @param {string} grouping
 * @param {(task: Api.TaskReply) => boolean} isUnfolded
 * @returns {Row[]}
 */
export function arrange(tasks, grouping, isUnfolded) {
  const ids = new Set(tasks.map((it) => it.id));
  const parentOf = (/** @type {Api.TaskReply} */ task) => {
    const id =
      task.parent_task_id ?? (task.queued_reason === "dependency" ? task.after?.findLast((it) => ids.has(it)) : 0);
    return id && ids.has(id) && !task.inbox ? id : 0;
  };
  const families = Map.groupBy(
    tasks.toSorted((a, b) => a.id - b.id),
    parentOf,
  );
  const lanes = Map.groupBy(tasks, (it) => it.parent_task_id);
  /** @type {(task: Api.TaskReply) => number[]} */
  const costs = (task) => [task.cost_usd ?? [], (lanes.get(task.id) ?? []).flatMap(costs)].flat();
  /** @type {(task: Api.TaskReply, depth: number) => TaskRow[]} */
  const rowsOf = (task, depth) => {
    const [below, priced] = [families.get(task.id) ?? [], costs(task)];
    const cost = priced.length ? priced.reduce((a, b) => a + b) : null;
    const shown = isUnfolded(task) ? below.flatMap((it) => rowsOf(it, depth + 1)) : [];
    return [{ key: String(task.id), task, depth, below: below.length, cost }, ...shown];
  };
  const roots = (families.get(0) ?? []).sort((a, b) => urgency(a) - urgency(b) || b.id - a.id);
  const groups = [...Map.groupBy(roots, (GROUPINGS[grouping] ?? GROUPINGS[""]).heading)];
  if (!grouping) groups.sort(([a], [b]) => STAGES.indexOf(a) - STAGES.indexOf(b));
  return groups.flatMap(([heading, members]) => [
    ...(heading ? [{ key: `heading ${heading}`, heading, count: members.length }] : []),
    ...members.flatMap((task) => rowsOf(task, 0)),
  ]);
}

/**
 * Whether a task has all of the words in what its row shows.
 * @param {Api.TaskReply} task
 * @param {string[]} words in lower case
 */
export function matches(task, words) {
  const { id, title, state, block_reason, queued_reason, outcome, project_name, workflow, step_name } = task;
  const text = [`#${id}`, title, state, block_reason, queued_reason, outcome, project_name, workflow, step_name].join(
    " ",
  );
  return words.every((it) => text.toLowerCase().includes(it));
}
