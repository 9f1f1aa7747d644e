/** What is not committed yet: staging it, discarding it and committing it. */

import { h } from "../../core/dom.js";
import { counted, firstFew } from "../../core/format.js";
import { DiffView } from "../../diff/view.js";
import { badge, button, checkbox, copyable } from "../../parts/controls.js";
import { openDialog } from "../../parts/dialog.js";
import * as field from "../../parts/field.js";
import { askFor } from "../../parts/form.js";
import { icon } from "../../parts/icons.js";
import { empty, loaded, notice } from "../../parts/notices.js";
import { reporting, toast } from "../../parts/toast.js";

/** @type {import("./index.js").OpenTab} */
export function changes(scope, checkout) {
  const diff = new DiffView(scope, {
    inTree: ({ about }) => (about.staged ? icon("check", "good") : undefined),
    inHead: ({ about, path }) => ({
      badges: about.staged && about.unstaged && badge("Partly staged", "warn"),
      controls: [
        button("Discard", () => discard([path]), { kind: "small quiet" }),
        checkbox("Staged", Boolean(about.staged && !about.unstaged), (isStaged) => stage(isStaged, [path])),
      ],
    }),
  });
  /** @type {Resource<Api.WorktreeReply>} */
  const status = checkout.live(
    scope,
    () => checkout.get("worktree", { patches: true }),
    (reply) => diff.setFiles(reply, { ...checkout, base: reply.base, head: "WORKTREE" }),
  );
  /** @type {(route: string, body: object) => Promise<any>} */
  const change = (route, body) => status.write(() => checkout.post(route, body));

  /**
   * @param {boolean} isStaged
   * @param {string[]} paths
   */
  function stage(isStaged, paths) {
    if (status.value) status.value.staged_tree = ""; // Nothing can be committed until it is known again.
    for (const { about } of diff.files.filter((it) => paths.includes(it.path))) {
      Object.assign(about, { staged: isStaged, unstaged: !isStaged });
    }
    return reporting(() => change(isStaged ? "stage" : "unstage", { paths }));
  }

  /** @param {string[]} paths */
  function discard(paths) {
    askFor({
      title: `Discard the changes in ${counted(paths.length, "file")}?`,
      submit: "Discard",
      danger: true,
      about: () => [h("p", h("code", firstFew(paths))), h("p.muted", "They are kept in a checkpoint first.")],
      send: async () => {
        /** @type {Api.Discarded} */
        const { command } = await change("discard", { paths });
        openDialog("Discarded", () => h("div.sheet-body", h("p", "To get the changes back:"), copyable(command)));
      },
    });
  }

  /** @param {Api.WorktreeReply} shown */
  function commit({ files, base, branch, staged_tree }) {
    const staged = files.filter((it) => it.staged);
    const partly = staged.filter((it) => it.unstaged).map((it) => it.path);
    const exactly = h("a", { href: checkout.link("compare", { base, head: staged_tree }) }, "Read what is staged");
    const guards = { expected_tree: staged_tree, expected_branch: branch };
    askFor({
      title: `Commit ${counted(staged.length, "file")} ${branch ? `to ${branch}` : "on no branch"}`,
      submit: "Commit",
      draft: `commit.${checkout.projectId}.${checkout.taskId}`,
      about: () => [
        h("p", h("code", firstFew(staged.map((it) => it.path)))),
        partly.length > 0 &&
          notice("warn", `What is staged of ${firstFew(partly)} is not what this screen shows. `, exactly),
      ],
      fields: [field.prose("message", "Message", { required: true })],
      send: async (body) => toast(`Committed as ${(await change("commit", { ...body, ...guards })).sha.slice(0, 7)}.`),
    });
  }

  /** @param {Api.WorktreeReply} reply */
  function show(reply) {
    const { files, operation } = reply;
    if (!files.length) return empty("passed", "Nothing to commit", "Every file is as the last commit has it.");
    const staged = files.filter((it) => it.staged);
    const hasUnstaged = files.some((it) => it.unstaged);
    const paths = files.map((it) => it.path);
    return [
      diff.toolbar(
        null,
        h(
          "div.decisions",
          button("Discard all", () => discard(paths), { kind: "quiet" }),
          button(hasUnstaged ? "Stage all" : "Unstage all", () => stage(hasUnstaged, paths)),
          button("Commit", () => commit(reply), { kind: "primary", disabled: !(staged.length && reply.staged_tree) }),
        ),
      ),
      operation && notice("warn", `A ${operation} is under way here. Resolve its conflicts before you stage them.`),
      diff.view(),
    ];
  }

  return { view: () => h("div.fill.review", loaded(status, show)), commands: () => diff.commands() };
}
