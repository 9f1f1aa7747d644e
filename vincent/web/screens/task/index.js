/** One task: its heading and actions, over the tab that the address names. */

import { address, go, link, parameter } from "../../core/address.js";
import { get } from "../../core/api.js";
import { isNarrow } from "../../core/commands.js";
import { h } from "../../core/dom.js";
import { price } from "../../core/format.js";
import { tabs } from "../../parts/controls.js";
import { loaded } from "../../parts/notices.js";
import { actionCommands, allActionsButton } from "../../tasks/actions.js";
import { nextSteps } from "../../tasks/next_steps.js";
import { activity, evidence, number, statusBadge, taskStatus, worked } from "../../tasks/status.js";
import { TABS } from "../../tasks/tabs.js";
import { Review } from "../review/index.js";
import { attemptDiff } from "./attempt_diff.js";
import { Conversation } from "./conversation.js";
import { details } from "./details.js";
import { checkpoints, journal } from "./history.js";
import { machine } from "./machine.js";
import { receipt } from "./receipt.js";
import { requests } from "./requests.js";
import { steps } from "./steps.js";

/** @type {Record<string, OpenTaskTab>} For each of `TABS`. */
const OPENERS = {
  "": (scope, page) => new Conversation(scope, page),
  review: (scope, page) => new Review(scope, page),
  attempt: attemptDiff,
  steps,
  machine,
  receipt,
  checkpoints,
  journal,
  requests,
  details,
};

/** @type {OpenScreen} */
export function open(scope, known, id) {
  return new TaskPage(scope, known, id);
}

export class TaskPage {
  /** @type {() => Tab} */
  #tab;
  /** @type {(event: Api.EventReply) => boolean} */
  isChangedBy = ({ task_id, type }) => task_id === this.id && type !== "review.viewed";

  /**
   * @param {Scope} scope
   * @param {Known} known
   * @param {number} id
   */
  constructor(scope, known, id) {
    this.id = id;
    /** @type {Context} */
    this.context = { known };
    /** @type {Resource<Api.TaskDetail>} */
    this.detail = scope.resource(() => get(`/tasks/${id}`), this.isChangedBy);
    const key = () => this.#tabKey;
    this.#tab = scope.current(key, (inner) => OPENERS[this.#tabName](inner, this));
  }

  /** No tab is opened until this has arrived. */
  get task() {
    return /** @type {Api.TaskDetail} */ (this.detail.value);
  }

  /** Every attempt, the trials of proofs included, in the order in which they began. */
  get runs() {
    return [...this.task.steps, ...this.task.proof_steps].sort((a, b) => a.id - b.id);
  }

  title() {
    return this.detail.value?.title ?? `Task ${this.id}`;
  }

  get #tabName() {
    const name = address().parts[2] ?? "";
    return Object.hasOwn(TABS, name) ? name : "";
  }

  /** A tab starts afresh when this changes. */
  get #tabKey() {
    return [this.#tabName, parameter("since"), parameter("at")].join();
  }

  get #openTab() {
    this.context.runId = Number(parameter("run")) || undefined;
    return this.#tab();
  }

  /** @param {string} name */
  #link(name) {
    return link(`tasks/${this.id}${name && `/${name}`}`, { run: name === "attempt" && parameter("run") });
  }

  /**
   * Whether a tab is offered while another is open.
   * @param {string} name
   */
  #lists(name) {
    if (name === "machine") return Boolean(this.task.has_machine);
    if (name === "requests") return this.task.steps.some((it) => it.agent === "builtin");
    return name === "steps" ? isNarrow() : name !== "attempt";
  }

  get #listedTabs() {
    return Object.keys(TABS).filter((it) => it === this.#tabName || this.#lists(it));
  }

  /** @param {number} by */
  #turn(by) {
    const listed = this.#listedTabs;
    go(this.#link(listed.at((listed.indexOf(this.#tabName) + by) % listed.length) ?? ""));
  }

  commands() {
    if (!this.detail.value) return [];
    return [
      ...(this.#openTab.commands?.() ?? []),
      ...actionCommands([this.task], this.context),
      ...Object.entries(TABS).map(([name, { label, keys }]) => ({
        name: label,
        keys,
        run: () => go(this.#link(name)),
      })),
      { name: "The next tab", keys: "l ArrowRight", moves: true, run: () => this.#turn(1) },
      { name: "The previous tab", keys: "h ArrowLeft", moves: true, run: () => this.#turn(-1) },
    ];
  }

  view() {
    return loaded(this.detail, (task) => {
      const name = this.#tabName;
      return h(
        "div.fill",
        { class: name && "is-brief" },
        this.#heading(task, name),
        tabs(
          "Parts of the task",
          this.#listedTabs.map((it) => ({ href: this.#link(it), label: TABS[it].label, current: it === name })),
        ),
        h("div.fill", { key: this.#tabKey }, this.#openTab.view()),
      );
    });
  }

  /**
   * @param {Api.TaskDetail} task
   * @param {string} tab
   */
  #heading(task, tab) {
    const without = tab === "review" ? ["review", "approve", "merge", "revise"] : [tab];
    const cost = [task.cost_usd, task.children?.cost_usd ?? null].filter((it) => it !== null);
    const isPartial = task.cost_partial || task.children?.cost_partial;
    return h(
      "header.task-head",
      h("h1", { title: task.title }, task.title, " ", number(task)),
      h("div.row.task-next", nextSteps(task, this.context, without)),
      h("div.task-all", allActionsButton([task], this.context)),
      h(
        "div.row.task-facts",
        statusBadge(taskStatus(task)),
        evidence(task),
        h(
          "div.meta",
          task.parent_task_id &&
            h("a", { href: link(`tasks/${task.parent_task_id}`) }, `Lane ${task.lane_id} of #${task.parent_task_id}`),
          h("span.cut", task.pending_input ? "" : activity(task)),
          h("span.wide-only", task.project_name),
          h("span", worked(task)),
          h("span", price(cost.length ? cost.reduce((a, b) => a + b) : null, isPartial)),
        ),
      ),
    );
  }
}
