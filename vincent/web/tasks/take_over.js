/** The dialog that hands a task to a person. A page cannot open a shell, so it names the commands that do. */

import { link } from "../core/address.js";
import { h } from "../core/dom.js";
import { copyable } from "../parts/controls.js";
import { askFor } from "../parts/form.js";
import { toast } from "../parts/toast.js";
import { act } from "./acting.js";

/** @param {Task} task */
export function takeOver(task) {
  const isAtWork = task.available_actions.includes("pause");
  askFor({
    title: `Take over task ${task.id}`,
    submit: isAtWork ? "Pause it now" : "Take in my edits",
    about: () => [
      h("p", "For a shell in its worktree:"),
      copyable(`vincent task shell ${task.id}`),
      h("p", "For the agent's own CLI, in its conversation:"),
      copyable(`vincent task attach ${task.id}`),
      h("p", "Or open the worktree in your editor:"),
      copyable(task.worktree_path ?? ""),
      h(
        "p.muted",
        "Resume or retry gives the task back, and the agent is told which files you changed. You can also ",
        h(
          "a",
          { href: link("repository/changes", { project: task.project_id, task: task.id }) },
          "stage, discard and commit",
        ),
        " here.",
      ),
    ],
    send: async () => {
      await act(task, isAtWork ? "take_over" : "refresh");
      toast(isAtWork ? `Task ${task.id} is paused, and yours.` : "Your edits are kept in a checkpoint.");
    },
  });
}
