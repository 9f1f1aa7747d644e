/** The fields of a new task, and the request that they make. */

import { ApiError, given } from "../../core/api.js";
import { titleAndRest } from "../../core/format.js";

/** @typedef {import("../../parts/form.js").Field} Field */
/** @typedef {import("../../parts/form.js").Values} Values */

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
    { key: "run.plan", label: "Plan first, and wait for my approval", type: "switch" },
    {
      key: "run.review",
      label: "Reviewers",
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
      label: "Proof",
      type: "choice",
      options: [
        ["", "If the check is quick"],
        ["always", "Always"],
        ["never", "Never"],
      ],
      rare: true,
    },
    {
      key: "run.minimize",
      label: "A number to lower",
      type: "code",
      hint: "A command that prints it last. Only the tries that improve it are kept.",
      rare: true,
    },
    { key: "run.maximize", label: "A number to raise", type: "code", rare: true },
    { key: "run.target", label: "Stop at this number", type: "number", rare: true },
    { key: "run.command", label: "A command in place of an agent", type: "code", rare: true },
    {
      key: "run.allow",
      label: "Tools that need no asking",
      type: "code",
      hint: "If it is restricted. Put commas between them.",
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
    /** @type {[string, string][] | undefined} */
    const options = values && (it.default ? values : ["", ...values]).map((value) => [value, value]);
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
export const BUDGET = { key: "max_task_cost_usd", label: "Budget in dollars", type: "number", placeholder: "No cap" };

/** @type {Field[]} */
export const RARE_FIELDS = [
  { key: "base_branch", label: "Base branch", type: "code" },
  { key: "branch_name", label: "Name of its branch", type: "code" },
  { key: "start_from", label: "Start with the work of", type: "code", placeholder: "A branch or a commit" },
  { key: "github_pull", label: "Start with a pull request", type: "number", placeholder: "Its number" },
  { key: "after", label: "Wait for tasks", type: "code", placeholder: "Their numbers" },
  { key: "priority", label: "Priority", type: "number", hint: "A higher one starts first." },
  { key: "max_task_tokens", label: "Budget in tokens", type: "number" },
  { key: "runner", label: "Runner", type: "code", hint: "One of config.yaml's." },
  { key: "restricted", label: "Restrict the agent to edits", type: "switch", hint: "It asks you about anything else." },
  { key: "stack", label: "Start from the branch of the task that it waits for", type: "switch" },
  { key: "fetch", label: "Start from the base's upstream, as it is now", type: "switch" },
  { key: "paused", label: "Hold it until I resume it", type: "switch" },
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
