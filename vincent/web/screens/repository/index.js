/** A project's repository or a task's worktree: the choice of it, over the tab that the address names. */

import { address, go, link, parameter } from "../../core/address.js";
import { get } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { select, tabs } from "../../parts/controls.js";
import { withProjects } from "../settings/projects.js";
import { branches } from "./branches.js";
import { changes } from "./changes.js";
import { Checkout } from "./checkout.js";
import { commit, compare } from "./commit.js";
import { files } from "./files.js";
import { history } from "./history.js";
import { search } from "./search.js";

/** @typedef {(scope: Scope, checkout: Checkout) => Tab} OpenTab */

/** @type {Record<string, [label: string, open: OpenTab, ...parameters: string[]]>} A tab starts afresh when one of its parameters changes. */
const TABS = {
  history: ["History", history, "rev", "path"],
  changes: ["Changes", changes],
  files: ["Files", files, "rev"],
  branches: ["Branches", branches],
  compare: ["Compare", compare, "base", "head"],
  search: ["Search", search],
  commit: ["Commit", commit, "rev"],
};

/** @type {OpenScreen} */
export function open(scope, known) {
  const tabName = () => Object.keys(TABS).find((it) => it === address().parts[1]) ?? "history";
  const projectId = () => Number(parameter("project")) || (known.projects.value?.[0]?.id ?? 0);
  const checkout = () => new Checkout(projectId(), Number(parameter("task")) || undefined);
  const tabKey = () => {
    const [, , ...parameters] = TABS[tabName()];
    return JSON.stringify([checkout(), tabName(), parameters.map(parameter)]);
  };
  const tab = scope.current(tabKey, (inner) => TABS[tabName()][1](inner, checkout()));
  /** @type {() => Resource<Api.TaskReply[]>} */
  const recent = scope.current(projectId, (inner, project_id) =>
    inner.resource(() => get("/tasks", { project_id, limit: 50, include_children: true })),
  );

  /** @param {Checkout} shown */
  function choices({ projectId, taskId }) {
    const withWorktree = (recent().value ?? []).filter((it) => it.worktree_path);
    const names = new Map(withWorktree.map((it) => [String(it.id), `#${it.id} ${it.title}`]));
    if (taskId && !names.has(String(taskId))) names.set(String(taskId), `#${taskId}`);
    const path = `repository/${tabName() === "commit" ? "history" : tabName()}`;
    return h(
      "div.filters",
      select("Project", known.projectChoices, String(projectId), (project) => go(link(path, { project }))),
      select("Checkout", [["", "Your checkout"], ...names], String(taskId ?? ""), (task) =>
        go(link(path, { project: projectId, task })),
      ),
    );
  }

  function parts() {
    const name = tabName();
    const listed = Object.keys(TABS).filter((it) => it !== "commit" || it === name);
    const href = (/** @type {string} */ it) => (it === name ? location.hash : checkout().link(it));
    const links = listed.map((it) => ({ href: href(it), label: TABS[it][0], current: it === name }));
    return [tabs("Parts of the repository", links), h("div.fill", { key: tabKey() }, tab().view())];
  }

  const view = () =>
    h(
      "div.fill",
      h("header.page-head", h("h1", "Repository"), projectId() ? choices(checkout()) : null),
      projectId() ? parts() : withProjects(known, () => null),
    );
  const commands = () => (projectId() ? (tab().commands?.() ?? []) : []);
  return { title: () => `${TABS[tabName()][0]} · Repository`, view, commands };
}
