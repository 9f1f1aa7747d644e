/** The form for a new task, with a preview of what it would run. Its draft survives a reload. */

import { go, link, parameter, replace } from "../../core/address.js";
import { given, post, send } from "../../core/api.js";
import { isTouched } from "../../core/commands.js";
import { h } from "../../core/dom.js";
import { debounced } from "../../core/scope.js";
import { attachmentIds, attachments, takingFiles } from "../../parts/attachments.js";
import { asOptions, button, iconButton } from "../../parts/controls.js";
import * as field from "../../parts/field.js";
import { Form, submitting } from "../../parts/form.js";
import { icon } from "../../parts/icons.js";
import { failure, notice, sentence } from "../../parts/notices.js";
import { toast } from "../../parts/toast.js";
import { workflowsOf } from "../../shell/known.js";
import { tell } from "../../tasks/acting.js";
import { withProjects } from "../settings/projects.js";
import { declaredFields, PROMPT, projectField, RARE_FIELDS, request, runFields, withAgentAndBudget } from "./fields.js";
import { pickIssue } from "./issues.js";

const PREVIEWED = [
  "project_id",
  "title",
  "description",
  "workflow",
  "run",
  "fields",
  "base_branch",
  "branch_name",
  "agent",
  "model",
  "effort",
];

/** @type {OpenScreen} */
export function open(scope, known) {
  const previewSoon = debounced(() => preview.refresh(), 400);
  const form = new Form("new", (key) => {
    if (key === "project") form.set("issue", undefined);
    previewSoon();
  });
  /** @type {Resource<Api.ResolvedWorkflow | null>} */
  const preview = scope.resource(async () => {
    if (!(form.typed.prompt?.trim() && offered().workflows.value)) return null;
    const body = request(form.values(allFields()));
    return post("/resolve", given({ ...Object.fromEntries(PREVIEWED.map((key) => [key, body[key]])), expand: true }));
  });

  const project = () => known.projectOrNewest(form.typed.project);
  const projectId = () => project()?.id;
  const offered = scope.current(projectId, (inner, id) => ({
    workflows: workflowsOf(inner, id, previewSoon),
    check: inner.resource(async () => {
      /** @type {Api.RenderedWorkflow | undefined} */
      const rendered =
        id && (await post("/workflows/render", { project_id: id, title: "A task", run: { command: "true" } }));
      return rendered?.steps[0].check ?? "";
    }),
  }));

  /** @returns {{ choices: Field[], own: Field[], entry?: Api.WorkflowEntry }} */
  function sections() {
    const entries = offered().workflows.value?.workflows.filter((it) => it.name !== "run") ?? [];
    const choices = [
      projectField(known, project()),
      field.choice(
        "workflow",
        "Workflow",
        [["run", "run: an agent and a check"], ...asOptions(entries.map((it) => it.name))],
        { value: project()?.default_workflow ?? "run" },
      ),
    ];
    const entry = entries.find((it) => it.name === form.values(choices).workflow);
    return { choices, entry, own: entry ? declaredFields(entry) : runFields(offered().check.value ?? "") };
  }

  function settings() {
    const { choices, own } = sections();
    return [...choices, ...withAgentAndBudget(own, known, form.typed.agent), ...RARE_FIELDS];
  }

  function allFields() {
    return [PROMPT, ...settings()];
  }

  function create() {
    return form.send(async () => {
      const body = given({
        ...request(form.values(allFields())),
        issue: form.typed.issue,
        attachments: attachmentIds(form),
      });
      const made = await send("POST", "/tasks", { body, headers: { "Idempotency-Key": form.requestId } });
      form.clear(given({ project: form.typed.project }));
      tell(made);
      if (scope.signal.aborted) toast(`Task ${made.id} is created.`);
      else go(link(`tasks/${made.id}`));
    });
  }

  /** @param {Api.ListedIssue} issue */
  function takeIssue({ number, title, prefill }) {
    form.set("issue", number);
    if (!form.typed.prompt?.trim()) form.set("prompt", prefill ? `${prefill.title}\n\n${prefill.description}` : title);
    for (const [name, value] of Object.entries(prefill?.fields ?? {})) {
      if (!form.typed[`fields.${name}`]) form.set(`fields.${name}`, value);
    }
  }

  function formView() {
    const { entry } = sections();
    const { issue, restricted } = form.typed;
    const hasNoAgent = known.agents.value && !known.installedAgents.length;
    return h(
      "form.new-task.stack",
      submitting(create),
      h(
        "div.card.prompt",
        form.field(PROMPT, {
          rows: 6,
          created: (/** @type {HTMLElement} */ it) => isTouched() || it.focus(),
          ...takingFiles(form),
        }),
        h(
          "div.row",
          attachments(form),
          issue
            ? h(
                "span.chip",
                `Issue #${issue}`,
                iconButton("close", "Remove the issue", () => form.set("issue", undefined)),
              )
            : button("Start from an issue", () => pickIssue(projectId(), entry?.name ?? "", takeIssue), {
                kind: "quiet",
                icon: "done",
              }),
        ),
      ),
      hasNoAgent &&
        notice("warn", "No agent is installed. ", h("a", { href: link("settings/agents") }, "See the agents")),
      failure(offered().workflows.error),
      entry?.error && notice("bad", sentence(entry.error)),
      h("div.card.section", entry?.description && h("p.muted", entry.description), form.fields(settings())),
      preview.error ? notice("warn", sentence(preview.error.message)) : preview.value && previewView(preview.value),
      failure(form.sending.error),
      h(
        "div.row.start",
        h(
          "small.grow",
          restricted
            ? "The agent asks before it does anything but edit."
            : "The agent runs in full-auto: it can run any command as you, unasked.",
        ),
        form.submitButton("Start the task", Boolean(offered().workflows.value)),
      ),
    );
  }

  for (const key of ["project", "workflow"].filter(parameter)) form.set(key, parameter(key));
  replace(link("new"));
  return {
    title: () => "New task",
    view: () =>
      h("div.scrolls", h("div.page", h("header.page-head", h("h1", "New task")), withProjects(known, formView))),
  };
}

/** @param {Api.ResolvedWorkflow} resolved */
function previewView({ steps, branch }) {
  return h(
    "div.row.plan",
    steps
      .slice(0, 12)
      .map((it, at) => [
        at > 0 && icon("right", "muted"),
        h("span.chip", it.name, it.agent && h("span.muted", [it.agent.value, it.model?.value].join(" "))),
      ]),
    branch && h("span.muted", "on ", h("code", branch.value)),
  );
}
