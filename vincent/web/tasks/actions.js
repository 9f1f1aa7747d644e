/** Offers the actions of the table as commands and buttons, for one task or several. */

import { ApiError, given } from "../core/api.js";
import { h } from "../core/dom.js";
import { counted } from "../core/format.js";
import { button } from "../parts/controls.js";
import { askFor } from "../parts/form.js";
import { openPalette } from "../parts/palette.js";
import { reporting, toast } from "../parts/toast.js";
import { act, inDetail } from "./acting.js";
import { ACTIONS, commandOf } from "./action_table.js";
import { evidence } from "./status.js";

/** @typedef {import("./action_table.js").Action} Action */

/** A second press within this time is taken for a slip. By then another task may be under the pointer. */
const DOUBLE_PRESS = 500;
let actedAt = -DOUBLE_PRESS;

/** Whether a press that acts at once counts. */
export function isMeant() {
  if (performance.now() - actedAt < DOUBLE_PRESS) return false;
  actedAt = performance.now();
  return true;
}

/**
 * @param {Action} action
 * @param {Task} task
 */
function isOffered(action, task) {
  return Boolean(action.offered ? action.offered(task) : task.available_actions.includes(action.name));
}

/**
 * @param {Action} action
 * @param {Task[]} tasks
 */
function labelOf(action, tasks) {
  return (tasks.length === 1 && action.labelFor?.(tasks[0])) || action.label;
}

/**
 * @param {Task[]} tasks
 * @param {Context} context
 * @returns {Command[]}
 */
export function actionCommands(tasks, context) {
  return ACTIONS.flatMap((action) => {
    const able = tasks.filter((task) => isOffered(action, task));
    if (!able.length || (action.single && tasks.length > 1)) return [];
    const name = tasks.length > 1 ? `${action.label} (${counted(able.length, "task")})` : labelOf(action, able);
    const plain = {
      name,
      keys: action.keys,
      hint: action.hint,
      alias: commandOf(action),
      run: () => start(action, able, context),
    };
    const withOptions = { name: `${name}, with options`, run: () => askAbout(action, able, context) };
    return action.fields && !action.asks ? [plain, withOptions] : [plain];
  });
}

/**
 * The action's button, if the task offers it.
 * @param {string} name
 * @param {Task} task
 * @param {Context} context
 * @param {string} [kind]
 * @param {boolean} [withOptions] It opens the action's form.
 */
export function actionButton(name, task, context, kind, withOptions = false) {
  const action = ACTIONS.find((it) => it.name === name);
  if (!(action && isOffered(action, task))) return null;
  const label = labelOf(action, [task]) + (withOptions ? ", with options" : "");
  const run = withOptions ? askAbout : start;
  return button(label, () => run(action, [task], context), { kind, title: action.hint });
}

/**
 * @param {Task[]} tasks
 * @param {Context} context
 */
export function allActionsButton(tasks, context, text = "Actions") {
  const title = tasks.length > 1 ? counted(tasks.length, "task") : `Task ${tasks[0].id}`;
  return button(text, () => openPalette(title, actionCommands(tasks, context)), { icon: "more" });
}

/**
 * @param {Action} action
 * @param {Task[]} tasks
 * @param {Context} context
 */
function start(action, tasks, context) {
  const [task] = tasks;
  if (action.open && tasks.length === 1) {
    const open = action.open;
    return reporting(async () => open(await inDetail(task), context));
  }
  if (action.asks) return askAbout(action, tasks, context);
  return isMeant() && reporting(() => sendToEach(action, tasks, {}));
}

/**
 * @param {Action} action
 * @param {Task[]} tasks
 * @param {Context} context
 */
function askAbout(action, tasks, context) {
  const [first] = tasks;
  const isOne = tasks.length === 1;
  const left = [...tasks];
  const row = (/** @type {Task} */ it) =>
    h(
      "div.row",
      h("b.grow", it.title),
      !isOne && evidence(it),
      action.name === "merge" && h("small", `into ${it.merge_into}`),
    );
  askFor({
    title: `${labelOf(action, tasks)}: ${isOne ? `task ${first.id}` : counted(tasks.length, "task")}`,
    submit: action.name === "cancel" ? `Cancel the ${isOne ? "task" : "tasks"}` : labelOf(action, tasks),
    danger: action.danger,
    draft: isOne ? `${action.name}.${first.id}.${action.subject?.(first) ?? ""}` : "",
    about: () => [
      tasks.slice(0, 20).map(row),
      h("p.muted", tasks.length > 20 && `And ${tasks.length - 20} more. `, `${action.hint}.`),
    ],
    fields: (typed) => action.fields?.(first, context, typed) ?? [],
    send: (values) => sendToEach(action, left, values),
  });
}

/**
 * Takes from `tasks` each one that accepts, so that sending again goes only to those that refused.
 * @param {Action} action
 * @param {Task[]} tasks
 * @param {Values} values
 */
async function sendToEach(action, tasks, values) {
  const all = [...tasks];
  const refusals = [];
  for (const task of all) {
    try {
      await (action.send ? action.send(task, values) : act(task, action.name, given(values)));
      tasks.splice(tasks.indexOf(task), 1);
      const progress = `${action.label}: ${all.length - tasks.length} of ${all.length} done.`;
      if (action.done) toast(all.length > 1 ? progress : `Task ${task.id} ${action.done}.`);
    } catch (error) {
      if (!(error instanceof ApiError) || all.length === 1) throw error;
      refusals.push(`Task ${task.id}: ${error.message}`);
    }
  }
  if (refusals.length) throw new ApiError(409, refusals.join("\n"));
}
