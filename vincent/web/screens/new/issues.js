/** The dialog that picks one of a project's open issues. The forge is asked only when it opens. */

import { ApiError, get } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { Scope } from "../../core/scope.js";
import { SearchBox } from "../../parts/controls.js";
import { openDialog } from "../../parts/dialog.js";
import { empty, loaded } from "../../parts/notices.js";

/**
 * @param {number | undefined} projectId
 * @param {string} workflow whose fields the issue is to fill, if any
 * @param {(issue: Api.ListedIssue) => void} choose
 */
export function pickIssue(projectId, workflow, choose) {
  const scope = new Scope();
  const box = new SearchBox("Find an issue");
  const issues = scope.resource(async () => {
    /** @type {Api.GitHubProbe} */
    const probe = await get(`/projects/${projectId}/github`);
    if (!probe.available) throw new ApiError(409, probe.message ?? "the project has no forge");
    return get(`/projects/${projectId}/github/issues`, { workflow });
  });
  const row = (/** @type {Api.ListedIssue} */ it) => {
    const onclick = () => {
      scope.close();
      choose(it);
    };
    const about = [`#${it.number}`, it.author, ...it.labels].join(" · ");
    return h("button", { onclick }, h("span", it.title, h("small", about)));
  };
  const list = (/** @type {Api.ListedIssue[]} */ all) => {
    const found = all.filter((it) => box.finds(`#${it.number} ${it.title} ${it.labels}`));
    if (!found.length) return empty("search", "No open issue", box.text && "None has those words.");
    return h("div.choices", found.map(row));
  };
  const view = () => [box.view({ autofocus: true }), loaded(issues, list)];
  openDialog("Start from an issue", view, { kind: "palette", scope });
}
