/** Everything that a person can do to a task, with the CLI's names and the TUI's keys. A field has its flag's name. */

import { go, link } from "../core/address.js";
import { ApiError, given, send } from "../core/api.js";
import { labelled } from "../parts/controls.js";
import * as field from "../parts/field.js";
import { toast } from "../parts/toast.js";
import { act, afterwards, agentFields, inDetail } from "./acting.js";
import { ask } from "./ask.js";
import { acceptVerdict, FIX, MERGE_FIELDS, merge } from "./merge.js";
import { revise, sendRevision } from "./revise.js";
import { seenTree } from "./seen.js";
import { SETTLED } from "./status.js";
import { takeOver } from "./take_over.js";
import { fork, undo } from "./undo.js";

/**
 * @typedef {object} Action
 * @property {string} name its route, and its name among a task's `available_actions`
 * @property {string} [command] the CLI's command for it, unless that is `task` and its name
 * @property {string} label
 * @property {(task: Task) => string | false} [labelFor] in place of `label`, for one task
 * @property {string} hint
 * @property {string} [keys]
 * @property {string} [done] what is said afterwards, as in "Task 3 is approved"
 * @property {(task: Task) => unknown} [offered] in place of `available_actions`
 * @property {(task: Task, context: Context, typed: Values) => Field[]} [fields]
 * @property {boolean} [asks] Its form always opens. Otherwise its key and its button act at once.
 * @property {(task: Task) => unknown} [subject] the part of the task that its form is about; each has its own draft
 * @property {boolean} [danger]
 * @property {boolean} [single] It is not for several tasks at once.
 * @property {(task: Task, values: Values) => Promise<unknown>} [send] in place of a plain POST
 * @property {(task: Task, context: Context) => unknown} [open] a dialog of its own, for one task
 */

const COMMENT = [field.prose("comment", "Comment", { hint: "It becomes the gate's result." })];
const HAND_BACK = [
  field.prose("note", "Note", { hint: "The agent is told this too." }),
  field.toggle("done", "Done", { hint: "You have finished the step yourself, so only its check runs." }),
];

/** @type {(task: Task, name: string) => boolean} */
const can = (task, name) => task.available_actions.includes(name);
/** @type {(task: Task) => boolean} */
const isResting = (task) => ["awaiting_gate", "blocked", "paused", "done", "aborted"].includes(task.state);
/** @type {(task: Task) => boolean} */
const isLanding = (task) => task.merging || ["merge", "pull_request"].includes(task.blocked_step?.type ?? "");
/** @type {(task: Task, body: Values) => Promise<unknown>} */
const amend = (task, body) => afterwards(task, send("PATCH", `/tasks/${task.id}`, { body }));

/** @type {(task: Task, values: Values) => Promise<unknown>} */
const retry = async (task, values) =>
  act(task, "retry", given({ ...values, expected_tree: isLanding(await inDetail(task)) && seenTree(task) }));

/** @type {Record<string, "agent" | "branch">} */
const RETRY_NEEDS = {
  restricted_unsupported: "agent",
  input_unsupported: "agent",
  branch_exists: "branch",
  branch_name_invalid: "branch",
  worktree_missing: "branch",
};

/**
 * The option without which a retry would only block again, if there is one.
 * @param {Task} task
 * @returns {"agent" | "branch" | undefined}
 */
export function retryNeeds(task) {
  return RETRY_NEEDS[task.block_reason ?? ""];
}

/** @param {string} text */
function fromJson(text) {
  try {
    return JSON.parse(text);
  } catch {
    throw new ApiError(400, 'data: must be JSON, such as {"tag": "v2"}');
  }
}

/** @param {Action} action */
export function commandOf({ name, command }) {
  return command ?? `task ${name.replace("_", "-")}`;
}

/** @type {Action[]} */
export const ACTIONS = [
  {
    name: "approve",
    label: "Approve",
    keys: "a",
    hint: "Pass the gate that it waits at",
    done: "is approved",
    fields: () => COMMENT,
    send: (task, values) =>
      act(task, "approve", given({ ...values, run_id: task.run_id, expected_tree: seenTree(task) })),
  },
  {
    name: "reject",
    label: "Reject",
    keys: "x",
    hint: "Refuse the gate, which blocks the task",
    done: "is rejected",
    asks: true,
    danger: true,
    fields: () => COMMENT,
    send: (task, values) => act(task, "reject", given({ ...values, run_id: task.run_id })),
  },
  {
    name: "merge",
    label: "Merge",
    keys: "M",
    hint: "Merge it into its base, once the result has passed its checks",
    done: "is queued to merge",
    offered: (task) => can(task, "merge") && !task.joins_parent,
    asks: true,
    fields: () => MERGE_FIELDS,
    open: merge,
    send: (task, values) => act(task, "merge", given({ ...values, expected_tree: seenTree(task) })),
  },
  {
    name: "accept",
    command: "task merge --accept",
    label: "Accept the verdict",
    hint: "Let the merge go on despite its proof",
    offered: (task) => task.block_reason === "not_proven" && can(task, "merge"),
    single: true,
    open: acceptVerdict,
  },
  {
    name: "revise",
    label: "Revise",
    keys: "f",
    hint: "Ask the agent for changes, with the open findings; its checks then run",
    offered: (task) => can(task, "revise") && !task.ask,
    single: true,
    open: revise,
  },
  {
    name: "resolve_conflict",
    command: "task revise",
    label: "Revise to resolve it",
    hint: "Ask the agent to resolve the conflict; the task then goes on",
    offered: (task) => task.block_reason === "merge_conflict",
    send: (task) => sendRevision(task, { text: "Resolve the conflict." }),
  },
  {
    name: "steer",
    label: "Steer",
    keys: "m",
    hint: "Send a message to the agent while it runs",
    done: "has your message",
    asks: true,
    single: true,
    fields: () => [field.prose("text", "Text", { required: true })],
  },
  {
    name: "poke",
    label: "Poke",
    keys: "Z",
    hint: "End its wait now",
    done: "is poked",
    offered: (task) => task.queued_reason === "waiting",
    asks: true,
    fields: () => [
      field.prose("message", "Message", { hint: "It becomes the wait's result." }),
      field.code("data", "Data", { hint: "JSON, which becomes the wait's output.", rare: true }),
    ],
    send: (task, { message, data }) => act(task, "poke", { message, data: data ? fromJson(data) : null }),
  },
  {
    name: "retry",
    label: "Retry",
    keys: "r",
    hint: "Try the blocked step again, with all its retries",
    done: "tries again",
    send: retry,
    fields: (task, { known }, typed) => [
      ...HAND_BACK,
      field.code("check_override", "Check", { hint: "A new one for the step.", rare: true }),
      field.code("branch_override", "Branch", { hint: "A new name for it.", rare: retryNeeds(task) !== "branch" }),
      field.line("message", "Message", { hint: "A new one for its commits.", rare: true }),
      ...agentFields(known, typed.agent, retryNeeds(task) !== "agent"),
    ],
  },
  {
    name: "edit_step",
    command: "task retry --prompt --command",
    label: "Edit the step and retry",
    keys: "E",
    hint: "Change the blocked step's prompt or command, which is a template",
    done: "tries again",
    offered: ({ blocked_step }) => blocked_step?.prompt ?? blocked_step?.run,
    subject: ({ blocked_step }) => blocked_step?.id,
    asks: true,
    single: true,
    fields: ({ blocked_step: step }) => [
      step?.prompt
        ? field.prose("prompt_override", "Prompt", { value: step.prompt, required: true })
        : field.script("run_override", "Command", { value: step?.run, required: true }),
    ],
    send: (task, values) => act(task, "retry", values),
  },
  {
    name: "repair",
    label: "Repair",
    keys: "R",
    hint: "Have an agent mend the worktree; it is told about the failure",
    done: "is being repaired",
    asks: true,
    single: true,
    fields: (_, { known }, typed) => [
      field.prose("prompt", "Prompt", { hint: "What to mend.", required: true }),
      ...agentFields(known, typed.agent),
    ],
  },
  {
    name: "skip",
    label: "Skip",
    keys: "s",
    hint: "Move past the blocked step or the gate",
    done: "has skipped that, and goes on",
    send: (task) => act(task, "skip", given({ run_id: task.run_id })),
  },
  { name: "pause", label: "Pause", keys: "p", hint: "Hold it at its next step", done: "is pausing" },
  {
    name: "pause_now",
    command: "task pause --now",
    label: "Pause now",
    keys: "P",
    hint: "Stop its attempt at once; that uses no retry",
    done: "is paused",
    offered: (task) => can(task, "pause") && task.state !== "queued",
    send: (task) => act(task, "pause", { now: true }),
  },
  { name: "resume", label: "Resume", keys: "p", hint: "Let it go on", done: "goes on", fields: () => HAND_BACK },
  {
    name: "check",
    label: "Check",
    keys: "K",
    hint: "Run its checks on its files as they are now",
    done: "is being checked",
  },
  {
    name: "prove",
    label: "Prove",
    keys: "T",
    hint: "Find out whether its checks pass because of its change",
    done: "is being proved",
    fields: () => [
      field.toggle("hunks", "Hunks", { hint: "Put back each hunk alone, to find the untested ones." }),
      field.code("check", "Check", { hint: "In place of the usual checks.", rare: true }),
    ],
  },
  {
    name: "sync",
    label: "Sync",
    hint: "Bring its base in without landing it, and run its checks again",
    done: "is queued to sync",
    asks: true,
    fields: () => [
      field.choice("method", "Method", labelled(["merge", "rebase"])),
      field.toggle("fetch", "Fetch", { hint: "Take the base's upstream, as it is now." }),
      FIX,
    ],
  },
  {
    name: "pull_request",
    command: "task pr",
    label: "Open a PR",
    labelFor: (task) => task.pull_request?.state === "open" && "Update its PR",
    hint: "Push its branch, and open or update its pull request",
    offered: (task) => isResting(task) && task.started_at && !task.joins_parent && !task.ask,
    asks: true,
    single: true,
    fields: (task) => [
      field.line("title", "Title", { placeholder: task.title }),
      field.prose("body", "Description", { placeholder: task.description }),
      field.toggle("draft", "Draft", { value: task.state !== "done" }),
      field.toggle("watch", "Watch", { hint: "Send its red CI and its comments to the agent." }),
      ...field.rare([
        field.choice("until", "Watch it until it is", [["", "As usual"], ...labelled(["green", "merged"])]),
        field.choice("merge", "Merge it when it may", [["", "No"], ...labelled(["squash", "merge", "rebase"])]),
      ]),
    ],
    send: async (task, values) => {
      const { url } = /** @type {any} */ (await act(task, "github/pull/create", given(values)));
      toast(`Its pull request is at ${url}`);
    },
  },
  {
    name: "follow_up",
    label: "Follow up",
    hint: "Do more work on it, with no check",
    done: "has more to do",
    asks: true,
    single: true,
    fields: (_, { known }, typed) => [
      field.prose("prompt", "Prompt"),
      field.code("run", "Command", { hint: "It runs in place of an agent." }),
      field.code("workflow", "Workflow", { hint: "A workflow instead." }),
      ...agentFields(known, typed.agent),
    ],
  },
  {
    name: "take_over",
    command: "task shell, task attach",
    label: "Take over",
    keys: "w W",
    hint: "Work in its worktree yourself",
    offered: (task) => task.worktree_path && (isResting(task) || can(task, "pause")),
    single: true,
    open: takeOver,
  },
  {
    name: "ask",
    command: "ask --task",
    label: "Ask about it",
    hint: "Have an agent explain its work; nothing is changed",
    offered: (task) => task.worktree_path && !task.ask,
    single: true,
    open: (task, { known }) => ask(known, task),
  },
  {
    name: "undo",
    label: "Undo an attempt",
    keys: "u",
    hint: "Put the files back to before it",
    offered: (task) => isResting(task) && task.started_at,
    single: true,
    open: undo,
  },
  {
    name: "fork",
    label: "Fork",
    keys: "F",
    hint: "Try an attempt again as a new task, perhaps with another agent",
    offered: (task) => task.started_at && !task.ask,
    single: true,
    open: fork,
  },
  {
    name: "edit",
    label: "Edit",
    hint: "Change it before it starts",
    done: "is changed",
    offered: (task) => !task.started_at && !SETTLED.includes(task.state),
    asks: true,
    single: true,
    fields: (task) => [
      field.line("title", "Title", { value: task.title, required: true }),
      field.prose("description", "Description", { value: task.description }),
      ...Object.entries(task.fields ?? {}).map(([name, value]) => field.line(`fields.${name}`, name, { value })),
    ],
    send: (task, { title, description, ...rest }) => {
      const fields = Object.entries(rest).map(([key, value]) => [key.slice("fields.".length), value]);
      return amend(task, { title, description, ...(fields.length > 0 && { fields: Object.fromEntries(fields) }) });
    },
  },
  {
    name: "priority",
    label: "Set its priority",
    hint: "A higher one starts first",
    done: "has its new priority",
    offered: (task) => ["queued", "paused"].includes(task.state),
    asks: true,
    fields: (task) => [field.number("priority", "Priority", { value: String(task.priority), required: true })],
    send: amend,
  },
  {
    name: "budget",
    label: "Set its budget",
    hint: "For the task and its lanes; 0 is no cap, and an empty field leaves its cap alone",
    done: "has its new budget",
    offered: (task) => task.state !== "archived" && !task.lane_id,
    asks: true,
    fields: (task) => [
      field.number("max_task_cost_usd", "Max cost in dollars", { placeholder: String(task.max_task_cost_usd ?? "") }),
      field.number("max_task_tokens", "Max tokens", { placeholder: String(task.max_task_tokens ?? "") }),
    ],
    send: (task, values) => amend(task, given(values)),
  },
  { name: "reopen", label: "Reopen", keys: "O", hint: "Take it up again", done: "is reopened" },
  {
    name: "cancel",
    label: "Cancel",
    keys: "c",
    hint: "Stop it and its lanes, keeping the work",
    done: "is aborted",
    asks: true,
    danger: true,
  },
  {
    name: "archive",
    label: "Archive",
    keys: "A",
    hint: "Remove its worktree; a branch with commits stays",
    done: "is archived",
    asks: true,
    fields: () => [
      field.toggle("delete_branch", "Delete branch", { hint: "Only if all of its work has landed." }),
      field.toggle("force", "Force", { hint: "Even with uncommitted work, which a checkpoint keeps." }),
    ],
  },
  {
    name: "delete",
    command: "task rm",
    label: "Delete",
    hint: "Delete it for good, with its transcripts and checkpoints",
    done: "is deleted",
    offered: (task) => task.state === "archived",
    asks: true,
    danger: true,
    fields: () => [field.toggle("force", "Force", { hint: "Even if only its checkpoint has its work." })],
    send: async (task, { force }) => {
      await send("DELETE", `/tasks/${task.id}`, { query: { force } });
      if (location.hash.startsWith(link("tasks"))) go(link("board"));
    },
  },
];
