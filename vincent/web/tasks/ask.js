/** The dialog that asks an agent a question about a project, or about a task's work. */

import { go, link } from "../core/address.js";
import { given, post } from "../core/api.js";
import { h } from "../core/dom.js";
import { attachmentIds, attachments } from "../parts/attachments.js";
import * as field from "../parts/field.js";
import { askFor } from "../parts/form.js";
import { agentFields, tell } from "./acting.js";

/**
 * Has an agent write a workflow. Its task's page then leads to the editor.
 * @param {Known} known
 * @param {number | undefined} projectId
 */
export function askForWorkflow(known, projectId) {
  askFor({
    title: "Have an agent write a workflow",
    submit: "Write it",
    draft: "ask.workflow",
    about: () => h("p.muted", "It reads the project's code. Nothing is saved until you have seen the result."),
    fields: (typed) => [
      field.prose("question", "What it should do", { required: true }),
      ...agentFields(known, typed.agent),
    ],
    send: async (values) => {
      const made = await post("/ask", given({ ...values, workflow: true, project_id: projectId }));
      go(link(`tasks/${made.id}`));
    },
  });
}

/**
 * @param {Known} known
 * @param {Task} [task]
 */
export function ask(known, task) {
  askFor({
    title: task ? `Ask about task ${task.id}` : "Ask a question",
    submit: "Ask",
    draft: `ask.${task?.id ?? ""}`,
    about: () => h("p.muted", "An agent reads the code and answers. Nothing is changed."),
    fields: (typed) => [
      field.prose("question", "Question", { required: true }),
      ...(task ? [] : [field.choice("project", "Project", known.projectChoices)]),
      field.toggle("continue", "Continue", { hint: "Go on with the last question's conversation." }),
      ...agentFields(known, typed.agent),
      field.code("base_branch", "Base branch", { hint: "Or a tag, or a commit.", rare: true }),
      field.number("max_task_cost_usd", "Max cost in dollars", { rare: true }),
    ],
    below: attachments,
    send: async ({ project, ...values }, form) => {
      const about = task ? { task_id: task.id } : { project_id: Number(project) || undefined };
      const made = await post("/ask", given({ ...values, ...about, attachments: attachmentIds(form) }));
      tell(made);
      go(link(`tasks/${made.id}`));
    },
  });
}
