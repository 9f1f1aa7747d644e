/** A project's repository or a task's worktree: the choice of it, over the tab that the address names. */

import { address, go, link, parameter } from "../../core/address.js";
import { get } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { Current } from "../../core/scope.js";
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
  /** @type {Current<Tab>} */
  const current = new Current(scope);
  /** @type {Current<Resource<Api.TaskReply[]>>} */
  const recent = new Current(scope);
  const tabName = () => Object.keys(TABS).find((it) => it === address().parts[1]) ?? "history";

  function shown() {
    const projectId = Number(parameter("project")) || known.projects.value?.[0]?.id;
    if (!projectId) return undefined;
    const checkout = new Checkout(projectId, Number(parameter("task")) || undefined);
    const [, openTab, ...parameters] = TABS[tabName()];
    const key = JSON.stringify([checkout, tabName(), parameters.map(parameter)]);
    return { checkout, key, tab: current.for(key, (inner) => openTab(inner, checkout)) };
  }

  /** @param {Checkout} checkout */
  function choices({ projectId, taskId }) {
    const tasks = recent.for(projectId, (inner) =>
      inner.resource(() => get("/tasks", { project_id: projectId, limit: 50, include_children: true })),
    );
    const names = new Map(
      (tasks.value ?? []).filter((it) => it.worktree_path).map((it) => [String(it.id), `#${it.id} ${it.title}`]),
    );
    if (taskId && !names.has(String(taskId))) names.set(String(taskId), `#${taskId}`);
    const tab = tabName() === "commit" ? "history" : tabName();
    return h(
      "div.filters",
      select("Project", known.projectChoices, String(projectId), (project) =>
        go(link(`repository/${tab}`, { project })),
      ),
      select("Checkout", [["", "Your checkout"], ...names], String(taskId ?? ""), (task) =>
        go(link(`repository/${tab}`, { project: projectId, task })),
      ),
    );
  }

  function view() {
    const { checkout, key, tab } = shown() ?? {};
    const name = tabName();
    const listed = Object.keys(TABS).filter((it) => it !== "commit" || it === name);
    return h(
      "div.fill",
      h("header.page-head", h("h1", "Repository"), checkout && choices(checkout)),
      checkout && tab
        ? [
            tabs(
              "Parts of the repository",
              listed.map((it) => ({
                href: it === name ? location.hash : checkout.link(it),
                label: TABS[it][0],
                current: it === name,
              })),
            ),
            h("div.fill", { key }, tab.view()),
          ]
        : withProjects(known, () => null),
    );
  }

  return { title: () => `${TABS[tabName()][0]} · Repository`, view, commands: () => shown()?.tab.commands?.() ?? [] };
}
