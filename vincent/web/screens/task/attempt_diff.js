/** What one attempt changed: the difference between its two checkpoints. */

import { changed, parameter, replace } from "../../core/address.js";
import { h } from "../../core/dom.js";
import { Current } from "../../core/scope.js";
import { comparison } from "../../diff/comparison.js";
import { select } from "../../parts/controls.js";
import { empty } from "../../parts/notices.js";
import { actionButton } from "../../tasks/actions.js";
import { attemptOption, hasCheckpoints } from "../../tasks/undo.js";

/**
 * @param {Scope} scope
 * @param {TaskPage} page
 */
export function attemptDiff(scope, page) {
  /** @type {Current<ReturnType<typeof comparison>>} */
  const current = new Current(scope);
  const runs = () => page.runs.filter((it) => hasCheckpoints(it) && it.checkpoint_after);

  function shown() {
    const run =
      runs().find((it) => String(it.id) === parameter("run")) ?? runs().findLast((it) => it.agent) ?? runs().at(-1);
    if (!run) return undefined;
    const sides = {
      projectId: page.task.project_id,
      base: run.checkpoint_before ?? "",
      head: run.checkpoint_after ?? "",
    };
    return { run, changes: current.for(run.id, (inner) => comparison(inner, sides)) };
  }

  function view() {
    const { run, changes } = shown() ?? {};
    if (!(run && changes))
      return empty("file", "No attempt has ended", "Agents' attempts and checks have changes of their own.");
    const options = runs().slice(-500).map(attemptOption);
    const context = { ...page.context, runId: run.id };
    return changes.view(
      select("Attempt", options, String(run.id), (id) => replace(changed({ run: id }))),
      h(
        "div.row",
        ["undo", "fork"].map((it) => actionButton(it, page.task, context)),
      ),
    );
  }

  return { view, commands: () => shown()?.changes.commands() ?? [] };
}
