/** What a task was asked, and the settings that it runs with. */

import { link } from "../../core/address.js";
import { h } from "../../core/dom.js";
import { moment, price, tokens } from "../../core/format.js";
import { copyable, externalLink, facts, scrollingPage, section } from "../../parts/controls.js";
import { markdown } from "../../parts/markdown.js";

/** @type {OpenTaskTab} */
export function details(_, page) {
  return { view: () => scrollingPage(sections(page.task)) };
}

/** @param {Api.TaskDetail} task */
function sections(task) {
  const named = (/** @type {number} */ id) => [h("a", { href: link(`tasks/${id}`) }, `Task ${id}`), " "];
  const words = (/** @type {unknown[]} */ ...parts) => parts.filter(Boolean).join(", ");
  const browse = link("repository/files", { project: task.project_id, task: task.id });
  return [
    section("What it was asked", h("b", task.title), markdown(task.description)),
    section(
      "Settings",
      facts([
        ["Project", task.project_name],
        ["Workflow", task.workflow],
        ["Branch", task.branch_name && [h("code", task.branch_name), " from ", h("code", task.base_branch)]],
        [
          "Worktree",
          task.worktree_path && [copyable(task.worktree_path), h("a", { href: browse }, "Browse its files")],
        ],
        [
          "Agent",
          words(task.agent_override, task.model_override, task.effort_override, task.restricted && "restricted"),
        ],
        ["Runner", words(task.runner_override, task.confined_by && `in the sandbox ${task.confined_by}`)],
        [
          "Issue",
          task.github_issue &&
            externalLink(task.github_issue.url, `#${task.github_issue.number} ${task.github_issue.title}`),
        ],
        ["Trigger", task.trigger && h("a", { href: link(`triggers/${task.trigger.id}`) }, task.trigger.name)],
        ["Fork of", task.forked_from && named(task.forked_from.task_id)],
        ["After", task.after?.map(named)],
        ["Attached", words(...(task.attachments ?? []).map((it) => it.name))],
        ...Object.entries(task.fields ?? {}),
        ["Priority", task.priority],
        [
          "Budget",
          words(
            task.max_task_cost_usd && price(task.max_task_cost_usd),
            task.max_task_tokens && `${task.max_task_tokens} tokens`,
          ),
        ],
        ["Tokens", tokens(task)],
        ["Created", moment(task.created_at)],
        ["Finished", task.finished_at && moment(task.finished_at)],
      ]),
    ),
    task.pull_request?.other_comments.length
      ? section(
          "Comments that no agent gets",
          task.pull_request.other_comments.map((it) => h("p", externalLink(it.url, it.author), `: ${it.summary}`)),
        )
      : null,
    section("Its workflow, as it was when the task was made", h("pre", { tabindex: 0 }, task.workflow_snapshot)),
  ];
}
