/** The dialog that asks an agent a question about a project, or about a task's work. */

import { go, link } from "../core/address.js";
import { given, post } from "../core/api.js";
import { h } from "../core/dom.js";
import { attachmentIds, attachments } from "../parts/attachments.js";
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
      { key: "question", label: "What it should do", type: "prose", required: true },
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
    fields: (typed) => {
      /** @type {Field[]} */
      const project = task ? [] : [{ key: "project", label: "Project", type: "choice", options: known.projectChoices }];
      return [
        { key: "question", label: "Question", type: "prose", required: true },
        ...project,
        { key: "continue", label: "Continue", type: "switch", hint: "Go on with the last question's conversation." },
        ...agentFields(known, typed.agent),
        { key: "base_branch", label: "Base branch", hint: "Or a tag, or a commit.", type: "code", rare: true },
        { key: "max_task_cost_usd", label: "Max cost in dollars", type: "number", rare: true },
      ];
    },
    below: attachments,
    send: async ({ project, ...values }, form) => {
      const about = task ? { task_id: task.id } : { project_id: Number(project) || undefined };
      const made = await post("/ask", given({ ...values, ...about, attachments: attachmentIds(form) }));
      tell(made);
      go(link(`tasks/${made.id}`));
    },
  });
}
