/** The dialog that picks one of a project's open issues. The forge is asked only when it opens. */

import { ApiError, get } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { searchBox } from "../../parts/controls.js";
import { openDialog } from "../../parts/dialog.js";
import { empty, loaded } from "../../parts/notices.js";

/**
 * @param {string} projectId
 * @param {string} workflow whose fields the issue is to fill, if any
 * @param {(issue: Api.ListedIssue) => void} choose
 */
export function pickIssue(projectId, workflow, choose) {
  const build = (/** @type {Scope} */ scope) => {
    let typed = "";
    /** @type {Resource<Api.ListedIssue[]>} */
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
      return h(
        "button",
        { onclick },
        h("span", it.title, h("small", [`#${it.number}`, it.author, ...it.labels].join(" · "))),
      );
    };
    const list = (/** @type {Api.ListedIssue[]} */ all) => {
      const found = all.filter((it) =>
        `#${it.number} ${it.title} ${it.labels}`.toLowerCase().includes(typed.toLowerCase()),
      );
      return found.length
        ? h("div.choices", found.map(row))
        : empty("search", "No open issue", typed && "None has those words.");
    };
    const type = (/** @type {string} */ text) => {
      typed = text;
    };
    return () => [searchBox("Find an issue", typed, type, { autofocus: true }), loaded(issues, list)];
  };
  openDialog("Start from an issue", build, "palette");
}
