/** What one attempt changed: the difference between its two checkpoints. */

import { changed, parameter, replace } from "../../core/address.js";
import { h } from "../../core/dom.js";
import { comparison } from "../../diff/comparison.js";
import { select } from "../../parts/controls.js";
import { empty } from "../../parts/notices.js";
import { actionButton } from "../../tasks/actions.js";
import { attemptOption, hasCheckpoints } from "../../tasks/undo.js";

/** @type {OpenTaskTab} */
export function attemptDiff(scope, page) {
  const runs = () => page.runs.filter((it) => hasCheckpoints(it) && it.checkpoint_after);
  const chosen = () =>
    runs().find((it) => String(it.id) === parameter("run")) ?? runs().findLast((it) => it.agent) ?? runs().at(-1);
  const runId = () => chosen()?.id;
  const changes = scope.current(runId, (inner) => {
    const { checkpoint_before: base, checkpoint_after: head } = chosen() ?? {};
    return base && head ? comparison(inner, { projectId: page.task.project_id, base, head }) : undefined;
  });

  function view() {
    const shown = changes();
    if (!shown) return empty("file", "No attempt has ended", "Agents' attempts and checks have changes of their own.");
    const options = runs().slice(-500).map(attemptOption);
    const actions = ["undo", "fork"].map((it) => actionButton(it, page.task, { ...page.context, runId: runId() }));
    const attempts = select("Attempt", options, String(runId()), (run) => replace(changed({ run })));
    return shown.view(attempts, h("div.row", actions));
  }

  return { view, commands: () => changes()?.commands() ?? [] };
}
