/** Every attempt of a task as one thread, beside its steps. A transcript is read once it comes into sight. */

import { changed, link, parameter, replace } from "../../core/address.js";
import { get } from "../../core/api.js";
import { isNarrow, movement } from "../../core/commands.js";
import { h, redraw } from "../../core/dom.js";
import { bytes, price } from "../../core/format.js";
import { Latest } from "../../core/latest.js";
import { button, facts, iconButton } from "../../parts/controls.js";
import { Finder } from "../../parts/finder.js";
import { icon } from "../../parts/icons.js";
import { LongList } from "../../parts/long_list.js";
import { markdown } from "../../parts/markdown.js";
import { empty, failure, loading, notice, sentence } from "../../parts/notices.js";
import { cause } from "../../tasks/next_steps.js";
import { activity, runName, runStatus, statusIcon, took } from "../../tasks/status.js";
import { hasCheckpoints } from "../../tasks/undo.js";
import { blockView, startsOpen } from "./block_view.js";
import { messageBox } from "./message_box.js";
import { stepGraph } from "./steps.js";
import { Transcript } from "./transcript.js";

/** @typedef {import("./blocks.js").Block} Block */
/** @typedef {Block | { key: string, view: () => Child }} Row */
/** @typedef {{ run: Api.StepRunReply, offset: number }} Match */

const POLL = 400;
const MOST_MATCHES = 400;

export class Conversation {
  /** @type {LongList<Row>} */
  #list = new LongList({
    name: "Output",
    canFollow: true,
    estimate: (row) => ("kind" in row && row.kind === "line" ? 19 : 44),
    draw: (row) => h("div.turn", "view" in row ? row.view() : this.#block(row)),
  });
  /** @type {Finder<Match>} */
  #finder = new Finder({
    name: "Find in the output",
    search: (...them) => this.#search(...them),
    show: (it) => this.#show(it),
  });
  /** @type {Map<number, Transcript>} */
  #transcripts = new Map();
  /** @type {Map<string, boolean>} What a person has opened or folded, by its row's key. */
  #opened = new Map();
  /** @type {WeakMap<Block, { how: string, view: Child }>} */
  #drawn = new WeakMap();
  /** @type {Api.TaskDetail | undefined} The task that the rows were made for, or undefined if they are out of date. */
  #madeFor;
  #jumps = new Latest();
  #shownRun = "";
  #isVerbose = false;
  #page;
  #graph;
  #box;

  /**
   * @param {Scope} scope
   * @param {TaskPage} page
   */
  constructor(scope, page) {
    this.#page = page;
    this.#graph = stepGraph(scope, page);
    this.#box = messageBox(page, () => this.#toEnd());
    scope.every(POLL, () => document.hidden || this.#poll());
  }

  #poll() {
    const { follows } = this.#list;
    for (const it of this.#transcripts.values()) {
      const isHeld = !follows && (it.isFull || it.end < it.size);
      const isDue = !it.isFinal || (follows && it.end < it.size);
      if (it.content && isDue && !isHeld && !it.reading.isBusy) it.readLater(follows);
    }
  }

  /** @param {Api.StepRunReply} run */
  #transcript({ id }) {
    const isRunning = () => this.#page.runs.find((it) => it.id === id)?.state === "running";
    const found =
      this.#transcripts.get(id) ??
      new Transcript(`/tasks/${this.#page.id}/steps/${id}/transcript`, isRunning, () => this.#layOut());
    this.#transcripts.set(id, found);
    return found;
  }

  #layOut() {
    this.#madeFor = undefined;
    redraw();
  }

  /**
   * @param {string} key
   * @param {boolean} isOpen
   */
  #setOpen(key, isOpen) {
    this.#list.follows = false;
    this.#opened.set(key, isOpen);
    this.#layOut();
  }

  get #rows() {
    const { task, runs } = this.#page;
    if (this.#madeFor !== task) {
      this.#madeFor = task;
      let owner = 0;
      const rows = runs.flatMap((run, at) => {
        if (run.step_type !== "trial") owner = run.id;
        // The trials of a proof that has ended are folded with it.
        const isListed = owner === run.id || run.state === "running" || this.#opened.get(`run ${owner}`);
        return isListed || this.#opened.has(`run ${run.id}`) ? this.#rowsOf(run, at === runs.length - 1) : [];
      });
      this.#list.setRows([...rows, { key: "ending", view: () => h("div.ending-notes", ending(this.#page.task)) }]);
    }
    return this.#list.rows;
  }

  /**
   * @param {Api.StepRunReply} run
   * @param {boolean} isLast
   * @returns {Row[]}
   */
  #rowsOf(run, isLast) {
    const key = `run ${run.id}`;
    const isTelling =
      Boolean(run.agent) || ["running", "failed"].includes(run.state) || run.step_type === "notify" || isLast;
    // One that was seen running stays open when it ends.
    const isOpen = this.#opened.get(key) ?? (run.step_type !== "trial" && (isTelling || this.#transcripts.has(run.id)));
    const heading = { key, view: () => this.#heading(run, isOpen) };
    if (!isOpen) return [heading];
    const isSaid = this.#transcripts.get(run.id)?.content?.blocks.some((it) => it.text === run.failure_message);
    const failed =
      run.failure_message && !isSaid
        ? [{ key: `${key} failure`, view: () => notice("bad", sentence(run.failure_message ?? "")) }]
        : [];
    if (!run.transcript_path) {
      const summary =
        run.result_summary && run.result_summary !== run.failure_message
          ? [{ key: `${key} summary`, view: () => h("div.message", markdown(run.result_summary)) }]
          : [];
      return [heading, ...summary, ...failed];
    }
    const it = this.#transcript(run);
    const isBehind = it.end < it.size && (it.isFinal || !this.#list.follows);
    /** @type {(name: string, view: () => Child) => Row} */
    const row = (name, view) => ({ key: `${key} ${name}`, view: () => h("div.row.paging", view()) });
    const earlier = () => [
      button(`Show earlier output (${bytes(it.start)})`, () => this.#readEarlier(it), { kind: "small" }),
      button("From the start", () => this.#readStart(run), { kind: "small quiet" }),
    ];
    const later = () =>
      button(`Show later output (${bytes(it.size - it.end)})`, () => it.readLater(), { kind: "small" });
    return [
      heading,
      ...(it.start > 0 ? [row(`earlier ${it.start}`, earlier)] : []),
      ...(it.content?.blocks.filter((block) => this.#isVerbose || block.kind !== "raw") ?? []),
      ...(it.content && !it.reading.error ? [] : [{ key: `${key} pending`, view: () => pending(it) }]),
      ...(isBehind ? [row(`later ${it.end}`, later)] : []),
      ...(run.output && run.step_type !== "measure"
        ? [{ key: `${key} output`, view: () => typedResult(this.#page.task, run) }]
        : []),
      ...failed,
    ];
  }

  /**
   * Waits for the part of a transcript that a person has asked for. Gives false if they have asked for another since.
   * @param {Promise<void>} reading
   */
  async #jump(reading) {
    const isLatest = this.#jumps.begin();
    this.#list.follows = false;
    await reading;
    return isLatest();
  }

  /** @param {Transcript} transcript */
  async #readEarlier(transcript) {
    const key = transcript.content?.blocks[0]?.key;
    if (!(await this.#jump(transcript.readEarlier()))) return;
    const at = this.#rows.findIndex((it) => it.key === key);
    if (at >= 0) this.#list.centre(at);
  }

  /** @param {Api.StepRunReply} run */
  async #readStart(run) {
    if (await this.#jump(this.#transcript(run).readStart())) this.#goToRun(run.id);
  }

  /** @param {number} id */
  #goToRun(id) {
    this.#setOpen(`run ${id}`, true);
    this.#list.scrollTo(this.#rows.findIndex((it) => it.key === `run ${id}`));
  }

  #toEnd() {
    this.#jumps.begin();
    replace(changed({ run: "" }));
    this.#list.followEnd();
    this.#poll();
  }

  /**
   * @param {Api.StepRunReply} run
   * @param {boolean} isOpen
   */
  #heading(run, isOpen) {
    const status = runStatus(run);
    const said = run.state === "running" ? run.status_message : run.failure_message || run.result_summary;
    const lines = (said ?? "").trim().split("\n");
    const hasDiff = hasCheckpoints(run) && run.agent && run.checkpoint_after;
    return h(
      "div.run-head",
      { class: run.step_type === "trial" && "minor" },
      h(
        "button.bar.grow",
        { "aria-expanded": isOpen, onclick: () => this.#setOpen(`run ${run.id}`, !isOpen) },
        statusIcon(status),
        h("b", runName(run)),
        run.agent && h("span.muted", [run.agent, run.model].join(" ")),
        h(
          "span.cut.muted.grow",
          (!isOpen || run.state === "running") && lines.at(run.step_type === "command" ? -1 : 0),
        ),
        h("span.muted", [price(run.cost_usd), took(run)].filter(Boolean).join(" · ")),
        icon(isOpen ? "down" : "right", "muted"),
      ),
      hasDiff && h("a.button.small.quiet", { href: link(`tasks/${this.#page.id}/attempt`, { run: run.id }) }, "Diff"),
    );
  }

  /**
   * A block is drawn again only when something about it changes, since typing redraws the page.
   * @param {Block} block
   */
  #block(block) {
    const { sought } = this.#finder;
    const chosen = this.#opened.get(block.key);
    const how = JSON.stringify([chosen, this.#isVerbose, sought]);
    if (this.#drawn.get(block)?.how !== how) {
      const isOpen = chosen ?? (this.#isVerbose || startsOpen(block, sought));
      this.#drawn.set(block, {
        how,
        view: blockView(block, { isOpen, sought, toggle: () => this.#setOpen(block.key, !isOpen) }),
      });
    }
    return this.#drawn.get(block)?.view;
  }

  /**
   * @param {string} q
   * @param {() => boolean} isWanted
   */
  async #search(q, isWanted) {
    /** @type {Match[]} */
    const matches = [];
    for (const run of this.#page.runs.filter((it) => it.transcript_path)) {
      /** @type {number | null} */
      let offset = 0;
      while (offset !== null && isWanted()) {
        if (matches.length >= MOST_MATCHES) return { matches, isCapped: true };
        /** @type {Api.Matches} */
        const found = await get(`/tasks/${this.#page.id}/steps/${run.id}/search`, { q, offset });
        matches.push(...found.matches.map((it) => ({ run, offset: it.offset })));
        offset = found.next_offset;
      }
    }
    return { matches };
  }

  /** @param {Match} match */
  async #show({ run, offset }) {
    const transcript = this.#transcript(run);
    if (!(await this.#jump(transcript.readAround(offset)))) return;
    this.#setOpen(`run ${run.id}`, true);
    const block = transcript.content?.firsts.get(offset);
    this.#list.centre(this.#rows.findIndex((it) => it.key === (block?.key ?? `run ${run.id}`)));
  }

  /** @returns {Command[]} */
  commands() {
    const toggleVerbose = () => {
      this.#isVerbose = !this.#isVerbose;
      this.#layOut();
    };
    return [
      ...this.#finder.commands(),
      ...this.#box.commands(),
      ...movement((by) => this.#list.scrollTo(this.#list.top + by)),
      { name: "The top", keys: "g", run: () => this.#list.scrollTo(0) },
      { name: "The end, following again", keys: "G", run: () => this.#toEnd() },
      { name: "Unfold or fold prompts, thinking and tools' results", keys: "v", run: toggleVerbose },
    ];
  }

  view() {
    const isEmpty = this.#rows.length === 1;
    if (parameter("run") !== this.#shownRun) {
      this.#shownRun = parameter("run");
      if (this.#shownRun) this.#goToRun(Number(this.#shownRun));
    }
    return h(
      "div.panes",
      !isNarrow() && h("aside.steps.side", { tabindex: 0, "aria-label": "Steps" }, this.#graph()),
      h(
        "div.fill.thread",
        this.#finder.view(),
        h(
          "div.fill",
          this.#list.view(),
          !isEmpty &&
            h(
              "div.thread-tools",
              !this.#list.follows && iconButton("down", "Go to the end", () => this.#toEnd()),
              this.#finder.button(),
            ),
        ),
        this.#box.view(),
      ),
    );
  }
}

/**
 * Stands for a transcript that has not been read, and begins to read it.
 * @param {Transcript} transcript
 */
function pending(transcript) {
  const { error } = transcript.reading;
  if (error)
    return [failure(error), error.status !== 404 && button("Try again", () => transcript.readEnd(), { kind: "small" })];
  if (!(transcript.content || transcript.reading.isBusy)) transcript.readEnd();
  return loading();
}

/**
 * An attempt's typed result. That of a question is a workflow, which the editor can save.
 * @param {Api.TaskDetail} task
 * @param {Api.StepRunReply} run
 */
function typedResult(task, run) {
  const editor = link("workflows", { project: task.project_id, written: task.id });
  if (task.ask) return h("div.row", h("a.button.primary", { href: editor }, "Open it in the editor"));
  const values = Object.entries(/** @type {object} */ (run.output));
  return facts(values.map(([name, it]) => [name, h("code", typeof it === "string" ? it : JSON.stringify(it))]));
}

/**
 * What the task leaves open.
 * @param {Api.TaskDetail} task
 */
function ending(task) {
  const { block_message, pending_steers = [], children, tidied } = task;
  const lanes = children ? [...children.awaiting_input, ...children.awaiting_gate, ...children.blocked] : [];
  const heading = children ? "Its lanes do the work" : "Nothing has run yet";
  return [
    task.steps.length > 0 && task.queued_reason === "waiting" && notice("", `${activity(task)}.`),
    !(task.steps.length || block_message) && empty(children ? "lanes" : "clock", heading, activity(task)),
    pending_steers.map((it) => h("div.bubble", it, h("small", "No agent has this yet."))),
    block_message && notice("bad", h("b", "Blocked. "), sentence(cause(block_message))),
    lanes.map((id) =>
      notice("warn", h("a", { href: link(`tasks/${id}`) }, `Task ${id}`), ", one of its lanes, needs you."),
    ),
    task.lanes_alone?.map((it) => notice("", sentence(it))),
    tidied?.notes.map((it) => notice("", sentence(it))),
  ];
}
