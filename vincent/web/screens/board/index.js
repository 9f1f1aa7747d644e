/** Every task, live: filtered, searched and grouped, with actions for several at once. */

import { changed, link, parameter, replace } from "../../core/address.js";
import { get } from "../../core/api.js";
import { focus, isNarrow, movement } from "../../core/commands.js";
import { h } from "../../core/dom.js";
import { counted, price } from "../../core/format.js";
import { badge, button, iconButton, olderButton, time } from "../../parts/controls.js";
import { addressSearch, addressSelect, projectFilter } from "../../parts/filters.js";
import { LongList } from "../../parts/long_list.js";
import { empty, failure, loaded, loading } from "../../parts/notices.js";
import { actionCommands, allActionsButton } from "../../tasks/actions.js";
import { activity, evidence, number, SETTLED, statusIcon, taskStatus, worked } from "../../tasks/status.js";
import { openingCommands } from "../../tasks/tabs.js";
import { arrange, GROUPINGS, matches } from "./arrangement.js";
import { mergeQueues } from "./merge_queue.js";
import { TaskSet } from "./task_set.js";

/** @typedef {import("./arrangement.js").Row} Row */

const UNDER_WAY = "queued,running,awaiting_input,awaiting_gate,awaiting_children,blocked,paused";
/** @type {Record<string, { label: string, states: string[], keeps?: (task: Api.TaskReply) => unknown }>} */
const FILTERS = {
  "": { label: "All tasks", states: [UNDER_WAY, "done,aborted"] },
  active: { label: "Under way", states: [UNDER_WAY] },
  finished: { label: "Finished", states: ["done,aborted"] },
  pulls: { label: "Pull requests", states: [UNDER_WAY, "done,aborted"], keeps: (task) => task.pull_request },
  archived: { label: "Archived", states: ["archived"] },
};

/** @type {OpenScreen} */
export function open(scope, known) {
  return new Board(scope, known);
}

class Board {
  /** @type {LongList<Row>} */
  #list = new LongList({
    name: "Tasks",
    estimate: (row) => ("task" in row ? (isNarrow() ? 76 : 57) : 44),
    draw: (row) => this.#row(row),
  });
  /** @type {Set<number>} */
  #selected = new Set();
  /** @type {Map<number, boolean>} */
  #unfolded = new Map();
  /** @type {unknown[]} What the rows were made from. */
  #madeFrom = [];
  #cursorId = 0;
  #box;
  #known;
  #listed;
  #found;
  #queues;
  /** @type {Resource<Api.ConfigReply>} */
  #config;

  /**
   * @param {Scope} scope
   * @param {Known} known
   */
  constructor(scope, known) {
    this.#known = known;
    this.#config = scope.resource(() => get("/config"));
    this.#box = addressSearch(scope, "Search tasks");
    this.#listed = scope.current(filter, listedTasks);
    this.#found = scope.current(search, foundTasks);
    this.#queues = mergeQueues(scope, known);
  }

  title() {
    return "Tasks";
  }

  #rows() {
    const [listed, found] = [this.#listed(), this.#found()];
    const sources = [listed.resource.value, found?.resource.value, location.hash, this.#unfolded];
    if (sources.some((it, at) => it !== this.#madeFrom[at])) {
      this.#madeFrom = sources;
      const words = parameter("q").toLowerCase().split(/\s+/).filter(Boolean);
      const all = [
        ...(found?.resource.value ?? []),
        ...(listed.resource.value ?? []).filter((it) => matches(it, words)),
      ];
      const tasks = [...new Map(all.map((it) => [it.id, it])).values()].filter(
        FILTERS[parameter("show")]?.keeps ?? Boolean,
      );
      const rows = arrange(tasks, parameter("group"), (task) => this.#isUnfolded(task));
      this.#list.setRows((found ?? listed).hasMore ? [...rows, { key: "more" }] : rows);
    }
    return this.#list.rows;
  }

  /** @param {Api.TaskReply} task */
  #isUnfolded(task) {
    return this.#unfolded.get(task.id) ?? (!SETTLED.includes(task.state) || parameter("q") !== "");
  }

  /** @param {Api.TaskReply[]} tasks */
  #toggleFolds(tasks) {
    const isUnfolded = !tasks.some((it) => this.#isUnfolded(it));
    this.#unfolded = new Map([...this.#unfolded, ...tasks.map((it) => /** @type {const} */ ([it.id, isUnfolded]))]);
  }

  #taskRows() {
    return this.#rows().filter((row) => "task" in row);
  }

  /** Only tasks that are listed, so that a filter cannot hide what an action goes to. */
  #selection() {
    if (!this.#selected.size) return [];
    return this.#taskRows().flatMap(({ task }) => (this.#selected.has(task.id) ? [task] : []));
  }

  /** @param {number} id */
  #toggle(id) {
    if (!this.#selected.delete(id)) this.#selected.add(id);
  }

  #selectAll() {
    this.#selected = new Set(this.#taskRows().map((it) => it.task.id));
  }

  commands() {
    const rows = this.#taskRows();
    const at = rows.findIndex((it) => it.task.id === this.#cursorId);
    const task = rows[at]?.task;
    const move = (/** @type {number} */ by) => {
      const next = rows[at < 0 ? 0 : at + by];
      if (!next) return;
      this.#cursorId = next.task.id;
      this.#list.reveal(this.#list.rows.indexOf(next), 48);
    };
    const groupings = Object.keys(GROUPINGS);
    const regroup = () =>
      replace(changed({ group: groupings[(groupings.indexOf(parameter("group")) + 1) % groupings.length] }));
    const onTask = task && [
      ...openingCommands(task),
      { name: "Select the task", keys: "Space", run: () => this.#toggle(task.id) },
    ];
    const selection = this.#selection();
    return [
      ...movement(move),
      { name: "Search tasks", keys: "/", run: () => focus(".board .search input") },
      { name: "Another grouping", keys: "g", run: regroup },
      {
        name: "Show or hide lanes",
        keys: "L",
        run: () => this.#toggleFolds(rows.filter((it) => it.below).map((it) => it.task)),
      },
      { name: "Select all that are listed", keys: "*", run: () => this.#selectAll() },
      {
        name: "Drop the selection, then the search",
        keys: "Escape",
        moves: true,
        run: () => (selection.length ? this.#selected.clear() : this.#box.type("")),
      },
      ...(onTask || []),
      ...actionCommands(selection.length || !task ? selection : [task], { known: this.#known }),
    ];
  }

  view() {
    const [listed, found] = [this.#listed(), this.#found()];
    const [rows, selection] = [this.#rows(), this.#selection()];
    return h(
      "div.board.fill",
      h("header.page-head.ruled", h("h1", "Tasks"), this.#capacity(), this.#box.view(), this.#filters()),
      this.#queues(),
      failure(found?.resource.error),
      loaded(listed.resource, () =>
        rows.length ? this.#list.view() : found && !found.resource.value ? loading() : nothing(),
      ),
      selection.length > 0 &&
        h(
          "div.floating.bar.card",
          `${counted(selection.length, "task")} selected`,
          button("All", () => this.#selectAll()),
          allActionsButton(selection, { known: this.#known }),
          iconButton("close", "Drop the selection", () => this.#selected.clear()),
        ),
    );
  }

  #filters() {
    /** @type {(table: Record<string, { label: string }>) => [string, string][]} */
    const options = (table) => Object.entries(table).map(([key, it]) => [key, it.label]);
    return h(
      "div.filters",
      addressSelect("Which tasks", "show", options(FILTERS)),
      projectFilter(this.#known),
      addressSelect("Grouping", "group", options(GROUPINGS)),
    );
  }

  /** The slots in use, and any agent that cannot work now. */
  #capacity() {
    const busy = this.#listed().resource.value?.filter((it) => ["running", "awaiting_input"].includes(it.state));
    const trouble = (/** @type {Api.AgentReply} */ it) =>
      it.quota?.spent ? "is at its usage limit" : it.logged_in === false && "is not signed in";
    return h(
      "div.row",
      this.#known.installedAgents
        .filter(trouble)
        .map((it) => h("a", { href: link("settings/agents") }, badge(`${it.name} ${trouble(it)}`, "warn"))),
      busy &&
        this.#config.value &&
        !parameter("show") &&
        !parameter("project") &&
        h("small.wide-only", `${busy.length} of ${this.#config.value.max_parallel_tasks} slots in use`),
    );
  }

  /** @param {Row} row */
  #row(row) {
    if ("heading" in row) return h("h2.group-heading", row.heading, h("span.muted", row.count));
    if (!("task" in row)) return olderButton("Show older tasks", () => (this.#found() ?? this.#listed()).readMore());
    const { task, depth, below, cost } = row;
    const status = taskStatus(task);
    const isUnfolded = this.#isUnfolded(task);
    const onchange = () => this.#toggle(task.id);
    const checked = this.#selected.has(task.id);
    return h(
      "div.task-row.item",
      { class: task.id === this.#cursorId && "cursor", style: { "--depth": Math.min(depth, 4) } },
      h("label.pick", h("input", { type: "checkbox", "aria-label": `Select task ${task.id}`, checked, onchange })),
      statusIcon(status),
      h(
        "div.task-main",
        h("a.cut", { href: link(`tasks/${task.id}`) }, task.title),
        h(
          "div.meta",
          number(task),
          h("span", { class: status.tone }, status.text),
          h("span.wide-only", task.lane_id ? `lane ${task.lane_id}` : task.project_name),
          h("span.cut", activity(task)),
        ),
      ),
      below > 0 &&
        iconButton(
          isUnfolded ? "down" : "right",
          `${isUnfolded ? "Hide" : "Show"} the ${counted(below, "task")} under it`,
          () => this.#toggleFolds([task]),
        ),
      h("div.row.task-evidence", evidence(task)),
      h(
        "div.task-figures.wide-only",
        h("span", price(cost, task.cost_partial)),
        h("span", worked(task)),
        time(task.finished_at ?? task.updated_at),
      ),
    );
  }
}

function filter() {
  return { states: (FILTERS[parameter("show")] ?? FILTERS[""]).states, project: parameter("project") };
}

function search() {
  return { ...filter(), show: parameter("show"), q: parameter("q").trim() };
}

/** @type {(scope: Scope, chosen: ReturnType<typeof filter>) => TaskSet} */
function listedTasks(scope, { states, project }) {
  const queries = states.map((state) => ({ state, project_id: project }));
  const isInProject = (/** @type {Api.TaskReply} */ task) => !project || String(task.project_id) === project;
  return new TaskSet(scope, queries, (task) => isInProject(task) && states.join().split(",").includes(task.state));
}

/**
 * The tasks that the daemon's search finds, which looks in archived ones too.
 * @type {(scope: Scope, chosen: ReturnType<typeof search>) => TaskSet | undefined}
 */
function foundTasks(scope, { states, project, show, q }) {
  const query = q === "archived" ? { state: q } : { q, state: show && states.join() };
  return q ? new TaskSet(scope, [{ ...query, project_id: project }], (_, isListed) => isListed) : undefined;
}

function nothing() {
  if (["q", "show", "project"].some(parameter)) {
    const all = h("a.button", { href: link("board") }, "Show all tasks");
    return empty("search", "No task matches", "Try other words, or another filter.", all);
  }
  const add = h("a.button.primary", { href: link("new") }, "New task");
  return empty("board", "No tasks here", "Describe a change, and an agent makes it in a worktree of its own.", add);
}
