/** The fields of a new task, and the request that they make. */

import { ApiError, given } from "../../core/api.js";
import { titleAndRest } from "../../core/format.js";
import { asOptions, labelled } from "../../parts/controls.js";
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
    {
      key: "run.check",
      label: "Check",
      type: "code",
      placeholder: check || "pytest -q",
      hint: check
        ? "The project's, unless you give another."
        : "It must pass, or the agent tries again with its output.",
    },
    {
      key: "run.ending",
      label: "When it is done",
      type: "choice",
      options: [
        ["", "Wait for my review"],
        ["merge", "Merge it"],
        ["push", "Merge it and push"],
        ["pr", "Open a pull request, and tend it until it is green"],
        ["pr_until", "Open a pull request, and tend it until it is merged"],
        ["pr_merge", "Open a pull request, and merge it when it may"],
      ],
    },
    { key: "run.plan", label: "Plan", type: "switch", hint: "The agent plans first, and waits for your approval." },
    {
      key: "run.review",
      label: "Review",
      type: "code",
      placeholder: "claude, codex",
      hint: "Agents that review it.",
      rare: true,
    },
    {
      key: "run.best_of",
      label: "Best of",
      type: "code",
      placeholder: "3, or claude, codex",
      hint: "Try several times, and keep the best.",
      rare: true,
    },
    {
      key: "run.prove",
      label: "Prove",
      type: "choice",
      options: [["", "If the check is quick"], ...labelled(["always", "never"])],
      rare: true,
    },
    {
      key: "run.minimize",
      label: "Minimize",
      type: "code",
      hint: "A command that prints a number last. Only the tries that lower it are kept.",
      rare: true,
    },
    { key: "run.maximize", label: "Maximize", hint: "The same, for a number to raise.", type: "code", rare: true },
    { key: "run.target", label: "Target", hint: "It stops at this number.", type: "number", rare: true },
    { key: "run.command", label: "Command", hint: "It runs in place of an agent.", type: "code", rare: true },
    {
      key: "run.allow",
      label: "Allow",
      type: "code",
      hint: "Tools that a restricted agent may use unasked, with commas between.",
      rare: true,
    },
    { key: "run.unchecked", label: "Run no check", type: "switch", rare: true },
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
    const type = options ? "choice" : "code";
    return {
      key: `fields.${it.name}`,
      label: it.label ?? it.name,
      type,
      options,
      hint: it.description,
      value: it.default,
      required: it.required,
    };
  });
}

/** @type {Field} */
export const PROMPT = {
  key: "prompt",
  label: "What should be done?",
  type: "prose",
  placeholder: "The first line is the task's title.",
  required: true,
};

/**
 * @param {Known} known
 * @param {Api.ProjectReply | undefined} first
 * @returns {Field}
 */
export function projectField(known, first) {
  return { key: "project", label: "Project", type: "choice", options: known.projectChoices, value: String(first?.id) };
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
    { key: "max_task_cost_usd", label: "Max cost in dollars", type: "number", placeholder: "No cap" },
    ...own.filter((it) => it.type === "switch"),
  ];
}

/** @type {Field[]} */
export const RARE_FIELDS = [
  { key: "base_branch", label: "Base branch", type: "code" },
  { key: "branch_name", label: "Branch", type: "code" },
  { key: "start_from", label: "From", type: "code", hint: "Start with the work of this branch or commit." },
  { key: "github_pull", label: "From PR", type: "number", hint: "Start with the work of this pull request." },
  { key: "after", label: "After", type: "code", hint: "The numbers of the tasks to wait for." },
  { key: "priority", label: "Priority", type: "number", hint: "A higher one starts first." },
  { key: "max_task_tokens", label: "Max tokens", type: "number" },
  { key: "runner", label: "Runner", type: "code", hint: "One of config.yaml's." },
  { key: "restricted", label: "Restricted", type: "switch", hint: "The agent edits, and asks about anything else." },
  { key: "stack", label: "Stack", type: "switch", hint: "Start from the branch of the task that it waits for." },
  { key: "fetch", label: "Fetch", type: "switch", hint: "Start from the base's upstream, as it is now." },
  { key: "paused", label: "Paused", type: "switch", hint: "Hold it until you resume it." },
].map((it) => /** @type {Field} */ ({ ...it, rare: true }));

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
  const isCut = title?.endsWith("…") && description?.startsWith(title.slice(0, -1));
  /** @type {(prefix: string, values: Values) => [string, unknown][]} */
  const typed = (prefix, values) =>
    Object.entries(given(values)).map(([key, it]) => [prefix + key, it === true ? it : [it].flat().join(", ")]);
  return {
    ...Object.fromEntries([...typed("", rest), ...typed("run.", ofRun), ...typed("fields.", fields)]),
    prompt: prompt || [!isCut && title, description].filter(Boolean).join("\n\n"),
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
