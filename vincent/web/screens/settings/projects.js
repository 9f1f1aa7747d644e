/** The registered repositories: adding, changing and removing them. */

import { link } from "../../core/address.js";
import { given, post, send } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { button, facts, section } from "../../parts/controls.js";
import { askFor } from "../../parts/form.js";
import { empty, loaded } from "../../parts/states.js";

/** @type {import("../../parts/form.js").Field[]} */
const FIELDS = [
  {
    key: "path",
    label: "Path",
    type: "code",
    required: true,
    hint: "The whole path of its checkout, where the daemon runs.",
  },
  { key: "name", label: "Name", hint: "By default the directory's." },
  { key: "default_branch", label: "Base branch", type: "code", hint: "What tasks start from." },
  { key: "default_workflow", label: "Workflow", type: "code", hint: "What tasks run unless they name another." },
  { key: "max_parallel_tasks", label: "Tasks at once", type: "number" },
  { key: "branch_template", label: "Names of branches", type: "code", placeholder: "vincent/{{ id }}-{{ slug }}" },
];

/** @type {import("./index.js").OpenTab} */
export function projects(_, known) {
  const add = (/** @type {{ kind?: string, icon?: string }} */ look) => button("Add a project", addProject, look);
  const list = (/** @type {Api.ProjectReply[]} */ all) =>
    all.length
      ? [all.map(project), h("div.row", add({ icon: "plus" }))]
      : empty(
          "folder",
          "No project yet",
          "A project is a git repository that tasks work in.",
          add({ kind: "primary" }),
        );
  return () => loaded(known.projects, list);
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
      ["Base branch", h("code", it.default_branch)],
      ["Workflow", it.default_workflow],
      ["Tasks at once", it.max_parallel_tasks],
      ["Names of branches", it.branch_template],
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
    fields: FIELDS.map((field) => ({ ...field, value: String(it[field.key] ?? "") })),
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
    about: () => h("p", "vincent forgets the project and its tasks. The repository stays."),
    fields: [
      { key: "force", label: "Archive its tasks first", type: "switch", hint: "Even those with uncommitted work." },
    ],
    send: (query) => send("DELETE", `/projects/${it.id}`, { query }),
  });
}
