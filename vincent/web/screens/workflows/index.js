/** The workflows that a project can run, each with its graph, its text and its errors. */

import { go, link, parameter, replace } from "../../core/address.js";
import { get, post, send } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { ofType } from "../../core/events.js";
import { counted, label } from "../../core/format.js";
import { badge, button, section, select } from "../../parts/controls.js";
import { Editor } from "../../parts/editor.js";
import { graph } from "../../parts/graph.js";
import { icon } from "../../parts/icons.js";
import { empty, loaded, notice } from "../../parts/notices.js";
import { openPalette } from "../../parts/palette.js";
import { reporting } from "../../parts/toast.js";
import { workflowsOf } from "../../shell/known.js";
import { askForWorkflow } from "../../tasks/ask.js";

/** The parameters that say which text is edited. */
const CHOSEN_BY = ["name", "starter", "written"];
const BLANK = 'name: my-workflow\nsteps:\n  - id: work\n    type: agent\n    prompt: "{{ task.title }}"\n';

/** @type {OpenScreen} */
export function open(scope, known) {
  /** `global` stands for no project. */
  const project = () => parameter("project") || String(known.projects.value?.[0]?.id ?? "global");
  const projectId = () => Number(project()) || undefined;
  const here = (/** @type {Query} */ query) => link("workflows", { project: project(), ...query });
  const workflows = scope.current(projectId, workflowsOf);
  const editorKey = () => JSON.stringify([project(), ...CHOSEN_BY.map(parameter)]);
  const currentEditor = scope.current(editorKey, newEditor);

  async function chooseStarter() {
    /** @type {Api.Starter[]} */
    const starters = await get("/workflows/starters");
    const offered = [{ name: "blank", text: "description: One agent step." }, ...starters];
    const hint = (/** @type {string} */ text) => /^description: *"?(.*?)"?$/m.exec(text)?.[1];
    openPalette("Start a workflow from", [
      ...offered.map(({ name, text }) => ({ name, hint: hint(text), run: () => go(here({ starter: name })) })),
      {
        name: "your description",
        hint: "An agent writes it.",
        run: () => askForWorkflow(known, projectId() ?? known.projects.value?.[0]?.id),
      },
    ]);
  }

  /** @param {Scope} inner */
  function newEditor(inner) {
    const [name, starter, project_id] = [parameter("name"), parameter("starter"), projectId()];
    const written = parameter("written"); // The task whose agent has written it.
    const fromStarter = async () => {
      if (written)
        return { path: "", version: "", text: (await get(`/tasks/${written}`)).steps.at(-1)?.output?.yaml ?? BLANK };
      /** @type {Api.Starter[]} */
      const starters = await get("/workflows/starters");
      return { path: "", version: "", text: starters.find((it) => it.name === starter)?.text ?? BLANK };
    };
    const validate = (/** @type {string} */ yaml) => post("/workflows/validate", { yaml }, { definition: true });
    return new Editor(inner, {
      name: name || "the new workflow",
      draft: JSON.stringify([project_id, name, written || starter]),
      read: () => (name ? get("/workflows/file", { name, project_id }) : fromStarter()),
      changes: ofType(/^workflow\./),
      validate,
      save: async (text, version) => {
        await send("PUT", "/workflows/file", { query: { name, project_id }, body: { text, version } });
        const saved = (await validate(text)).name;
        if (saved !== name) replace(here({ name: saved }));
      },
    });
  }

  /** @param {Api.WorkflowEntry} it */
  function entry(it) {
    return h(
      "a.workflow-entry.entry",
      {
        key: `${it.name} ${it.file}`,
        href: here({ name: it.name }),
        "aria-current": it.name === parameter("name") ? "true" : null,
      },
      h(
        "span.row",
        h("b.cut.grow", it.name),
        it.errors?.length ? badge(counted(it.errors.length, "error"), "bad") : h("small", label(it.scope)),
      ),
      h("small", it.description || counted(it.steps.length, "step")),
    );
  }

  /** @param {Api.WorkflowEntry | undefined} listed */
  function detail(listed) {
    const editor = currentEditor();
    const { definition, valid } = editor.validation.value ?? {};
    return h(
      "div.page.broad",
      { key: editorKey() },
      h(
        "div.row",
        h("a.icon-button.narrow-only", { href: here({}), "aria-label": "All workflows" }, icon("left")),
        h("h2.grow.cut", parameter("name") || "A new workflow"),
        listed &&
          !listed.errors?.length &&
          h("a.button", { href: link("new", { project: projectId(), workflow: listed.name }) }, "Run it"),
      ),
      valid && editor.text === editor.file.value?.text && listed?.errors?.map((it) => notice("bad", it.message)),
      h(
        "div.beside",
        editor.view(),
        section(
          "Steps",
          definition ? graph(definition.steps) : h("p.muted", "The graph appears once the text is valid."),
        ),
      ),
    );
  }

  function view() {
    const list = workflows();
    const isChosen = CHOSEN_BY.some(parameter);
    return h(
      "div.fill",
      h(
        "header.page-head.ruled",
        h("h1", "Workflows"),
        select("Project", [...known.projectChoices, ["global", "Global"]], project(), (it) =>
          go(link("workflows", { project: it })),
        ),
        button("New workflow", () => reporting(chooseStarter), { icon: "plus" }),
      ),
      h(
        "div.panes.workflows",
        { class: isChosen && "has-choice" },
        h(
          "div.workflow-list.side",
          loaded(list, (it) => it.workflows.map(entry)),
        ),
        h(
          "div.scrolls",
          isChosen
            ? detail(list.value?.workflows.find((it) => it.name === parameter("name")))
            : empty(
                "workflow",
                "Choose a workflow",
                "A workflow is a YAML file of steps: agents, commands, checks and gates.",
              ),
        ),
      ),
    );
  }

  return { title: () => "Workflows", view: () => loaded(known.projects, view) };
}
