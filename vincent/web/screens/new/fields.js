/** The fields of a new task, and the request that they make. */

import { ApiError, given } from "../../core/api.js";
import { titleAndRest, wholeText } from "../../core/format.js";
import { asOptions, labelled } from "../../parts/controls.js";
import * as field from "../../parts/field.js";
import { agentFields } from "../../tasks/acting.js";

const LONGEST_TITLE = 80;

/** @type {Record<string, Values>} What each ending adds to the options of `run`. */
const ENDINGS = {
  "": {},
  merge: { merge: true },
  push: { merge: true, push: true },
  pr: { pr: true },
  pr_until: { pr: true, until: "merged" },
  pr_merge: { pr: true, merge: true },
};

/**
 * The options of `vincent run`.
 * @param {string} check the project's
 * @returns {Field[]}
 */
export function runFields(check) {
  return [
    field.code("run.check", "Check", {
      placeholder: check || "pytest -q",
      hint: check
        ? "The project's, unless you give another."
        : "It must pass, or the agent tries again with its output.",
    }),
    field.choice("run.ending", "When it is done", [
      ["", "Wait for my review"],
      ["merge", "Merge it"],
      ["push", "Merge it and push"],
      ["pr", "Open a pull request, and tend it until it is green"],
      ["pr_until", "Open a pull request, and tend it until it is merged"],
      ["pr_merge", "Open a pull request, and merge it when it may"],
    ]),
    field.toggle("run.plan", "Plan", { hint: "The agent plans first, and waits for your approval." }),
    ...field.rare([
      field.code("run.review", "Review", { placeholder: "claude, codex", hint: "Agents that review it." }),
      field.code("run.best_of", "Best of", {
        placeholder: "3, or claude, codex",
        hint: "Try several times, and keep the best.",
      }),
      field.choice("run.prove", "Prove", [["", "If the check is quick"], ...labelled(["always", "never"])]),
      field.code("run.minimize", "Minimize", {
        hint: "A command that prints a number last. Only the tries that lower it are kept.",
      }),
      field.code("run.maximize", "Maximize", { hint: "The same, for a number to raise." }),
      field.number("run.target", "Target", { hint: "It stops at this number." }),
      field.code("run.command", "Command", { hint: "It runs in place of an agent." }),
      field.code("run.allow", "Allow", { hint: "Tools that a restricted agent may use unasked, with commas between." }),
      field.toggle("run.unchecked", "Run no check"),
    ]),
  ];
}

/**
 * The fields that a workflow declares.
 * @param {Api.WorkflowEntry} workflow
 * @returns {Field[]}
 */
export function declaredFields(workflow) {
  return workflow.fields.map((it) => {
    const values = it.type === "boolean" ? ["true", "false"] : it.values;
    const options = values && asOptions(it.default ? values : ["", ...values]);
    const [key, label] = [`fields.${it.name}`, it.label ?? it.name];
    const details = { hint: it.description, value: it.default, required: it.required };
    return options ? field.choice(key, label, options, details) : field.code(key, label, details);
  });
}

export const PROMPT = field.prose("prompt", "What should be done?", {
  placeholder: "The first line is the task's title.",
  required: true,
});

/**
 * @param {Known} known
 * @param {Api.ProjectReply | undefined} first
 * @returns {Field}
 */
export function projectField(known, first) {
  return field.choice("project", "Project", known.projectChoices, { value: String(first?.id) });
}

/**
 * A workflow's own fields around the agent and the budget, with the switches last.
 * @param {Field[]} own
 * @param {Known} known
 * @param {string} [agent] the one that is chosen
 * @returns {Field[]}
 */
export function withAgentAndBudget(own, known, agent) {
  return [
    ...own.filter((it) => it.type !== "switch"),
    ...agentFields(known, agent, false),
    field.number("max_task_cost_usd", "Max cost in dollars", { placeholder: "No cap" }),
    ...own.filter((it) => it.type === "switch"),
  ];
}

export const RARE_FIELDS = field.rare([
  field.code("base_branch", "Base branch"),
  field.code("branch_name", "Branch"),
  field.code("start_from", "From", { hint: "Start with the work of this branch or commit." }),
  field.number("github_pull", "From PR", { hint: "Start with the work of this pull request." }),
  field.code("after", "After", { hint: "The numbers of the tasks to wait for." }),
  field.number("priority", "Priority", { hint: "A higher one starts first." }),
  field.number("max_task_tokens", "Max tokens"),
  field.code("runner", "Runner", { hint: "One of config.yaml's." }),
  field.toggle("restricted", "Restricted", { hint: "The agent edits, and asks about anything else." }),
  field.toggle("stack", "Stack", { hint: "Start from the branch of the task that it waits for." }),
  field.toggle("fetch", "Fetch", { hint: "Start from the base's upstream, as it is now." }),
  field.toggle("paused", "Paused", { hint: "Hold it until you resume it." }),
]);

/**
 * The body that creates the task.
 * @param {Values} values
 * @returns {Values}
 */
export function request({ prompt, project, workflow, after, ...rest }) {
  const part = (/** @type {string} */ prefix) =>
    Object.fromEntries(
      Object.entries(rest).flatMap(([key, it]) => (key.startsWith(prefix) ? [[key.slice(prefix.length), it]] : [])),
    );
  const { title, rest: description } = titleAndRest(prompt, LONGEST_TITLE);
  const waitsFor = list(after)
    .flatMap((it) => it.split(/\s+/))
    .map((it) => Number(it.replace("#", "")));
  if (!waitsFor.every(Number.isSafeInteger)) throw new ApiError(400, `“${after}” is not a list of tasks' numbers.`);
  return given({
    ...Object.fromEntries(Object.entries(rest).filter(([key]) => !key.includes("."))),
    ...(workflow === "run" ? { run: runOptions(prompt, part("run.")) } : { workflow, fields: given(part("fields.")) }),
    ...{ title, description, project_id: Number(project), after: waitsFor },
  });
}

/**
 * The values of the fields from which `request` would make this body.
 * @param {Values} body
 * @returns {Values}
 */
export function valuesOf({ title, description, project_id, workflow, run, fields = {}, ...rest }) {
  const { prompt, prove, check, ...options } = run ?? {};
  const ending = Object.keys(ENDINGS).findLast((name) =>
    Object.entries(ENDINGS[name]).every(([key, it]) => options[key] === it),
  );
  const ofRun = {
    ...options,
    check,
    ending,
    unchecked: check === "",
    prove: prove ? "always" : prove === false && "never",
  };
  /** @type {(prefix: string, values: Values) => [string, unknown][]} */
  const typed = (prefix, values) =>
    Object.entries(given(values)).map(([key, it]) => [prefix + key, it === true ? it : [it].flat().join(", ")]);
  return {
    ...Object.fromEntries([...typed("", rest), ...typed("run.", ofRun), ...typed("fields.", fields)]),
    prompt: prompt || wholeText(title ?? "", description ?? ""),
    project: String(project_id),
    workflow: run ? "run" : (workflow ?? ""),
  };
}

/**
 * @param {string} prompt
 * @param {Values} values
 */
function runOptions(prompt, { ending, review, allow, best_of: tries, prove, unchecked, ...rest }) {
  return {
    ...given({
      ...rest,
      prompt,
      review: list(review),
      allow: list(allow),
      best_of: /^\d+$/.test(tries) ? Number(tries) : list(tries),
    }),
    ...ENDINGS[ending],
    ...(prove && { prove: prove === "always" }),
    ...(unchecked && { check: "" }),
  };
}

/** @param {string} [text] */
function list(text = "") {
  return text
    .split(",")
    .map((it) => it.trim())
    .filter(Boolean);
}
