/** The form that adds a trigger or edits one. Its task has the fields of a new task. */

import { go, link } from "../../core/address.js";
import { given, send } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { asOptions, section } from "../../parts/controls.js";
import * as field from "../../parts/field.js";
import { Form, submitting } from "../../parts/form.js";
import { failure } from "../../parts/notices.js";
import { toast } from "../../parts/toast.js";
import { workflowsOf } from "../../shell/known.js";
import {
  declaredFields,
  PROMPT,
  projectField,
  RARE_FIELDS,
  request,
  runFields,
  valuesOf,
  withAgentAndBudget,
} from "../new/fields.js";
import { withProjects } from "../settings/projects.js";
import { OVERLAPS, shortDuration } from "./words.js";

/** @typedef {import("../../parts/controls.js").Option} Option */

const FOR_ONE_TASK = ["after", "stack", "branch_name", "start_from", "github_pull", "restricted"];
/** @type {Record<string, string[]>} The workflow's fields that the source fills in. */
const FILLED_IN = { command: ["item"], issues: ["issue", "labels", "assignee", "milestone"] };
const CLEARED = { cron: null, timezone: null, every: null, issues: null, command: null, overlap: null, catch_up: null };

/**
 * Gives the form's view. Without `trigger`, it adds one.
 * @param {Scope} scope
 * @param {Known} known
 * @param {Api.TriggerDetail} [trigger]
 */
export function openForm(scope, known, trigger) {
  const form = new Form(`trigger.${trigger ? `${trigger.id}.${trigger.updated_at}` : "new"}`);
  const stored = trigger ? { ...valuesOf(trigger.task), ...settingsOf(trigger) } : {};

  /** @type {(fields: Field[]) => Field[]} */
  const filled = (fields) => fields.map((it) => ({ ...it, value: stored[it.key] ?? it.value }));
  const source = (typed = form.typed) => typed.source ?? stored.source ?? "cron";

  const project = () => known.projectOrNewest(stored.project ?? form.typed.project);
  const workflows = scope.current(() => project()?.id, workflowsOf);

  /** @param {Values} typed */
  function taskFields(typed) {
    const entries = workflows().value?.workflows.filter((it) => it.name !== "run") ?? [];
    const usual = stored.workflow ?? project()?.default_workflow ?? "run";
    const names = [...new Set(["run", usual, ...entries.map((it) => it.name)])];
    const unnamed = trigger?.task.workflow_yaml ? "Its own text" : "The project's default";
    /** @type {Option[]} */
    const options = names.map((it) => [it, it === "run" ? "run: an agent and a check" : it || unnamed]);
    const chosen = names.includes(typed.workflow) ? typed.workflow : usual;
    const entry = entries.find((it) => it.name === chosen);
    const declared = entry?.fields.filter((it) => !FILLED_IN[source(typed)]?.includes(it.name)) ?? [];
    const own = chosen === "run" ? runFields("") : entry ? declaredFields({ ...entry, fields: declared }) : [];
    return filled([
      {
        ...PROMPT,
        hint: { issues: "The agent gets the issue too.", command: "The agent gets the line too." }[
          String(source(typed))
        ],
        required: chosen === "run" && source(typed) !== "issues" && !trigger,
      },
      field.choice("workflow", "Workflow", options, { value: usual }),
      ...withAgentAndBudget(own, known, typed.agent ?? stored.agent),
      field.toggle("restricted", "Restricted", {
        hint: "The agent only edits. Otherwise it can run any command as you, unasked.",
        value: trigger?.task.restricted ?? source(typed) === "issues",
      }),
      ...RARE_FIELDS.filter((it) => !FOR_ONE_TASK.includes(it.key)),
    ]);
  }

  function ownFields() {
    return filled([
      field.line("name", "Name", { placeholder: "nightly", required: true }),
      ...(trigger ? [] : [projectField(known, project())]),
      ...whenFields(source()),
    ]);
  }

  /** @param {Form} from */
  function task(from) {
    const values = from.values(taskFields(from.typed));
    const body = request({ ...values, project: project()?.id });
    return source(from.typed) === "issues" ? { ...body, restricted: values.restricted } : body;
  }

  function save() {
    return form.send(async () => {
      const { source: _, project: __, label, ...settings } = form.values(ownFields());
      const body = {
        ...CLEARED,
        max_per_day: null,
        ...given(settings),
        catch_up: settings.catch_up ?? null,
        ...(label && { issues: { label } }),
      };
      /** @type {Api.WrittenTrigger} */
      const saved = trigger
        ? await send("PATCH", `/triggers/${trigger.id}`, {
            body: { ...body, task: changes(trigger.task, task(new Form("")), task(form)) },
          })
        : await send("POST", "/triggers", { body: { ...body, task: task(form) } });
      form.clear();
      for (const warning of saved.warnings) toast(warning, "warn");
      if (!scope.signal.aborted) go(link(`triggers/${saved.id}`));
    });
  }

  const formView = () =>
    h(
      "form.new-task.stack",
      submitting(save),
      section("When", form.fields(ownFields())),
      section("Its task", failure(workflows().error), form.fields(taskFields(form.typed))),
      h(
        "div.stack.start",
        failure(form.sending.error),
        h(
          "div.row",
          h("span.grow"),
          h("a.button", { href: link(trigger ? `triggers/${trigger.id}` : "triggers") }, "Not now"),
          form.submitButton(trigger ? "Save" : "Add the trigger", Boolean(workflows().value)),
        ),
      ),
    );
  return () => [
    h("header.page-head", h("h1.cut", trigger ? `Edit ${trigger.name}` : "Add a trigger")),
    withProjects(known, formView),
  ];
}

/**
 * @param {string} source
 * @returns {Field[]}
 */
function whenFields(source) {
  const looks = field.code("every", "Look every", { value: "5m", required: true });
  const ofASchedule = [
    field.choice("overlap", "Overlap", OVERLAPS, { hint: "What to do if its last task is unfinished." }),
    field.toggle("catch_up", "Catch up", {
      hint: "After a sleep or a stop, make one task for the missed times.",
      value: true,
    }),
  ];
  /** @type {Record<string, Field[]>} */
  const own = {
    cron: [
      field.code("cron", "Cron expression", {
        placeholder: "0 3 * * *",
        hint: "Minute, hour, day, month and day of the week.",
        required: true,
      }),
      field.code("timezone", "Time zone", {
        placeholder: "The daemon's",
        options: asOptions(Intl.supportedValuesOf("timeZone")),
      }),
      ...ofASchedule,
    ],
    every: [field.code("every", "Every", { placeholder: "6h", required: true }), ...ofASchedule],
    issues: [
      field.code("label", "Label", { hint: "It counts if someone with write access gave it.", required: true }),
      looks,
    ],
    command: [
      field.script("command", "For each line of", {
        hint: "It runs in the project's checkout, and must exit 0.",
        required: true,
      }),
      looks,
    ],
  };
  return [
    field.choice("source", "A task", [
      ["cron", "At set times"],
      ["every", "At an interval"],
      ["issues", "For each labelled issue"],
      ["command", "For each new line of a command"],
    ]),
    ...own[source].filter((it) => it.type !== "switch"),
    field.number("max_per_day", "Max per day", { placeholder: "50" }),
    ...own[source].filter((it) => it.type === "switch"),
  ];
}

/**
 * @param {Api.TriggerDetail} trigger
 * @returns {Values}
 */
function settingsOf({ name, source, cron, timezone, every, issues, command, overlap, catch_up, max_per_day }) {
  return {
    ...{ name, cron, timezone, command, overlap, catch_up, label: issues?.label, max_per_day: String(max_per_day) },
    source: source !== "schedule" ? source : cron ? "cron" : "every",
    every: every && shortDuration(every),
  };
}

/**
 * The keys of a task that the person has changed, with null for one that is cleared. What the form has no field
 * for stays as it is stored.
 * @param {Values} stored
 * @param {Values} before the form's request before any typing
 * @param {Values} after
 */
function changes(stored, before, after) {
  /** @type {(old: Values, now: Values) => Values} */
  const differences = (old, now) =>
    Object.fromEntries(
      Object.keys({ ...old, ...now })
        .filter((key) => JSON.stringify(old[key]) !== JSON.stringify(now[key]))
        .map((key) => [key, now[key] ?? null]),
    );
  const changed = differences(before, after);
  for (const key of ["run", "fields"].filter((it) => it in changed && (after[it] || it === "fields"))) {
    const merged = { ...stored[key], ...differences(before[key] ?? {}, after[key] ?? {}) };
    changed[key] = Object.fromEntries(Object.entries(merged).filter(([, it]) => it !== null));
  }
  return changed.run || changed.workflow ? { workflow_yaml: null, ...changed } : changed;
}
