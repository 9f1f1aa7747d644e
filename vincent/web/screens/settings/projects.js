/** The registered repositories: adding, changing and removing them. */

import { link } from "../../core/address.js";
import { given, post, send } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { button, facts, section } from "../../parts/controls.js";
import * as field from "../../parts/field.js";
import { askFor } from "../../parts/form.js";
import { empty, loaded } from "../../parts/notices.js";

const FIELDS = [
  field.code("path", "Path", { required: true, hint: "The whole path of its checkout, where the daemon runs." }),
  field.line("name", "Name", { hint: "By default the directory's." }),
  field.code("default_branch", "Default branch", { hint: "What tasks start from." }),
  field.code("default_workflow", "Workflow", { hint: "What tasks run unless they name another." }),
  field.number("max_parallel_tasks", "Max parallel", { hint: "How many of its tasks may run at once." }),
  field.code("branch_template", "Branch template", { placeholder: "vincent/{{ id }}-{{ slug }}" }),
];

/** @type {import("./index.js").OpenTab} */
export function projects(_, known) {
  const add = () => button("Add a project", addProject, { icon: "plus" });
  return {
    view: () => withProjects(known, (all) => [all.map(project), h("div.row", add())]),
    commands: () => [{ name: "Add a project", keys: "a", run: addProject }],
  };
}

/**
 * Shows something that needs a project, or else offers to add the first.
 * @param {Known} known
 * @param {(projects: Api.ProjectReply[]) => Child} show
 */
export function withProjects(known, show) {
  const add = button("Add a project", addProject, { kind: "primary" });
  const none = empty("folder", "No project yet", "A project is a git repository that tasks work in.", add);
  return loaded(known.projects, (all) => (all.length ? show(all) : none));
}

export function addProject() {
  askFor({
    title: "Add a project",
    submit: "Add",
    draft: "project",
    fields: FIELDS.map((it) => ({ ...it, rare: !["path", "name"].includes(it.key) })),
    send: (values) => post("/projects", given(values)),
  });
}

/** @param {Api.ProjectReply} it */
function project(it) {
  return section(
    [
      it.name,
      h(
        "span.row",
        button("Edit", () => edit(it), { kind: "small" }),
        button("Remove", () => remove(it), { kind: "small quiet" }),
      ),
    ],
    facts([
      ["Path", h("code", it.path)],
      ["Default branch", h("code", it.default_branch)],
      ["Workflow", it.default_workflow],
      ["Max parallel", it.max_parallel_tasks],
      ["Branch template", it.branch_template],
    ]),
    h(
      "div.row",
      h("a", { href: link("board", { project: it.id }) }, "Tasks"),
      h("a", { href: link("repository", { project: it.id }) }, "Repository"),
      h("a", { href: link("workflows", { project: it.id }) }, "Workflows"),
    ),
  );
}

/** @param {Api.ProjectReply & Record<string, any>} it */
function edit(it) {
  askFor({
    title: `Edit ${it.name}`,
    submit: "Save",
    fields: FIELDS.map((one) => ({ ...one, value: String(it[one.key] ?? "") })),
    send: (values) => {
      const changes = Object.entries(values)
        .map(([key, value]) => [key, value || null])
        .filter(([key, value]) => value !== it[key]);
      return send("PATCH", `/projects/${it.id}`, { body: Object.fromEntries(changes) });
    },
  });
}

/** @param {Api.ProjectReply} it */
function remove(it) {
  askFor({
    title: `Remove ${it.name}?`,
    submit: "Remove",
    danger: true,
    about: "vincent forgets the project and its tasks. The repository stays.",
    fields: [field.toggle("force", "Force", { hint: "Archive its tasks first, even those with uncommitted work." })],
    send: (query) => send("DELETE", `/projects/${it.id}`, { query }),
  });
}
