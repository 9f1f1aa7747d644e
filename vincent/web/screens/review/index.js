/** Reviewing a task's change. What is on the screen is replaced only when the reviewer asks for that. */

import { changed, parameter, replace } from "../../core/address.js";
import { get, post } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { counted } from "../../core/format.js";
import { DiffView } from "../../diff/view.js";
import { badge, button, checkbox, iconButton, select } from "../../parts/controls.js";
import { icon } from "../../parts/icons.js";
import { empty, failure, loaded } from "../../parts/notices.js";
import { reporting } from "../../parts/toast.js";
import { actionButton } from "../../tasks/actions.js";
import { isUnsent, revise } from "../../tasks/revise.js";
import { noteSeen } from "../../tasks/seen.js";
import { Composer } from "./composer.js";
import { Findings } from "./findings.js";

const WHILE_RUNNING = 3000;
/** @type {[string, string][]} */
const RANGES = [
  ["", "All changes"],
  ["true", "Since my last review"],
];

/** @type {(change?: Api.ChangeReply) => string | undefined} */
const range = (change) => change && `${change.base}..${change.tree}`;

export class Review {
  /** @type {Api.ChangeReply | undefined} What is on the screen. */
  #shown;
  /** @type {Map<string, Api.LinesReply[]>} */
  #untested = new Map();
  #page;
  #isSinceReview;

  /**
   * @param {Scope} scope
   * @param {TaskPage} page
   */
  constructor(scope, page) {
    this.#page = page;
    this.#isSinceReview = parameter("since") !== "";
    this.diff = new DiffView(scope, {
      inHead: (file) => this.#inHead(file),
      inTree: (file) => this.#inTree(file),
      inserts: (file) => this.#inserts(file),
      onLine: (file, line, side) => {
        const { gutter, isSelected } = this.#canComment(side) ? this.composer.onLine(file, line, side) : {};
        const isUntested =
          line.sign === "+" &&
          this.#untested.get(file.path)?.some((it) => it.start_line <= line.new && line.new <= it.end_line);
        return { gutter, classes: [isSelected && "selected", isUntested && "untested"] };
      },
    });
    /** @type {Findings} */
    this.findings = new Findings(
      scope,
      page,
      () => this.#listFiles(),
      (...them) => this.composer.edit(...them),
    );
    this.composer = new Composer(page.id, this.diff, this.findings, () => this.#shown?.tree ?? "");
    /** @type {Resource<Api.ChangeReply>} */
    this.change = scope.resource(
      () => get(`/tasks/${page.id}/change`, { since_review: this.#isSinceReview, known: range(this.change.value) }),
      ({ task_id, type }) => task_id === page.id && !/^review\.f|status_changed/.test(type),
      (reply) => this.#take(reply),
    );
    scope.every(WHILE_RUNNING, () => !document.hidden && page.task.state === "running" && this.change.refresh());
    // No event tells of an edit by hand, but whoever made one comes back from their editor.
    addEventListener("focus", () => this.change.refresh(), { signal: scope.signal });
  }

  /** @param {Api.ChangeReply} reply It has no patches if its files are those of the reply before it. */
  #take(reply) {
    const before = this.change.value;
    if (before && range(before) === range(reply)) {
      for (const [at, it] of reply.files.entries()) it.patch = before.files[at].patch;
    }
    if (!this.#shown?.files.length || range(reply) === range(this.#shown)) this.#show(reply);
  }

  /** @param {Api.ChangeReply} change */
  #show(change) {
    if (this.#shown && this.#shown.tree !== change.tree) this.findings.placeAfresh();
    this.#shown = change;
    noteSeen(this.#page.id, change.seen);
    this.#untested = Map.groupBy(change.untested, (it) => it.path);
    this.#listFiles();
  }

  /** Lists the changed files, and after them any other that has a comment. */
  #listFiles() {
    if (!this.#shown) return;
    const { files, truncated, base, tree } = this.#shown;
    const listed = new Set(files.flatMap((it) => [it.path, it.old_path]));
    const others = new Set([...this.findings.openPaths(), this.composer.path].filter((it) => it && !listed.has(it)));
    const blank = {
      status: "",
      old_path: "",
      additions: 0,
      deletions: 0,
      binary: false,
      old_mode: "",
      new_mode: "",
      digest: "",
      patch: "",
    };
    const unchanged = [...others].map((path) => ({ ...blank, path }));
    this.diff.setFiles(
      { files: [...files, ...unchanged], truncated },
      { projectId: this.#page.task.project_id, base, head: tree },
    );
  }

  /**
   * The old side of "since my last review" is not the task's base, so its lines have no numbers there.
   * @param {"head" | "base"} side
   */
  #canComment(side) {
    return this.#page.task.state !== "archived" && (side === "head" || !this.#isSinceReview);
  }

  /**
   * @param {DiffFile} file
   * @returns {import("../../diff/rows.js").Insert[]}
   */
  #inserts(file) {
    const untested = (this.#untested.get(file.path) ?? []).map((it) => ({
      key: `untested ${it.start_line}/${file.path}`,
      side: /** @type {const} */ ("head"),
      line: it.end_line,
      view: () =>
        h("div.untested-note.bar", icon("warning"), h("b", "Untested."), "The checks still pass without this hunk."),
    }));
    const findings = this.findings
      .inserts(file)
      .map((it) => (this.#isSinceReview && it.side === "base" ? { ...it, line: null } : it));
    return [...untested, ...findings, ...this.composer.inserts(file)];
  }

  /** @param {DiffFile} file */
  #inHead(file) {
    const { viewed, status } = file.about;
    const open = this.findings.openIn(file);
    const side = status === "D" ? "base" : "head";
    const badges = [
      viewed === "stale" && badge("Changed since you viewed it", "info"),
      file.isFolded && open > 0 && badge(counted(open, "finding"), "", "comment"),
    ];
    const controls = [
      this.#canComment(side) && iconButton("comment", "Comment on this file", () => this.composer.onFile(file, side)),
      viewed && checkbox("Viewed", viewed === "yes", (isViewed) => this.#markViewed(file, isViewed)),
    ];
    return { badges, controls };
  }

  /** @param {DiffFile} file */
  #inTree(file) {
    if (this.findings.openIn(file)) return icon("comment", "info");
    if (file.about.viewed === "yes") return icon("check", "good");
    return file.isGuarded && file.about.deletions > 0 ? icon("warning", "warn") : undefined;
  }

  /**
   * @param {DiffFile} file
   * @param {boolean} isViewed
   */
  #markViewed(file, isViewed) {
    const { about } = file;
    const before = about.viewed;
    about.viewed = isViewed ? "yes" : "no";
    this.diff.fold(file, isViewed);
    const body = { path: file.path, digest: isViewed ? about.digest : undefined };
    const store = () =>
      post(`/tasks/${this.#page.id}/viewed`, body).catch((error) => {
        about.viewed = before;
        throw error;
      });
    return reporting(() => this.change.write(store));
  }

  /** A comment that is still being written goes with the others. */
  async #send() {
    if (await this.composer.save()) revise(this.#page.task);
  }

  /** @returns {Command[]} */
  commands() {
    const row = () => this.diff.cursor;
    const view = () => {
      const file = row()?.file;
      return file?.about.viewed && this.#markViewed(file, file.about.viewed !== "yes");
    };
    const comment = (/** @type {boolean} */ isExtending) => {
      const at = row();
      const line = at?.kind === "line" ? at.lines.findLast(Boolean) : undefined;
      const side = line?.sign === "-" || at?.file.about.status === "D" ? "base" : "head";
      if (!(at && this.#canComment(side))) return;
      if (line) this.composer.select(at.file, side, side === "base" ? line.old : line.new, isExtending);
      else this.composer.onFile(at.file, side);
    };
    const toggleSince = () => replace(changed({ since: !this.#isSinceReview }));
    return [
      ...this.diff.commands(),
      { name: "Comment on this line or file", keys: "+", run: () => comment(false) },
      { name: "Extend the comment to this line", keys: "=", run: () => comment(true) },
      ...this.findings.commands(this.diff),
      { name: "Mark the file as viewed", keys: "v", run: view },
      ...(this.#shown?.reviewed_before
        ? [{ name: "All changes, or those since my last review", keys: "V", run: toggleSince }]
        : []),
      ...(this.#page.task.available_actions.includes("revise")
        ? [{ name: "Revise", keys: "f", run: () => this.#send() }]
        : []),
    ];
  }

  view() {
    return loaded(this.change, (newest) => {
      const shown = this.#shown ?? newest;
      return h(
        "div.review.fill",
        this.#toolbar(shown),
        failure(this.findings.review.error),
        this.diff.files.length ? this.diff.view() : this.#nothing(),
        newest.tree !== shown.tree &&
          h(
            "div.floating.bar.card",
            { role: "status" },
            "The files have changed.",
            button("Show the new changes", () => this.#show(newest), { kind: "primary" }),
          ),
      );
    });
  }

  #nothing() {
    return this.#isSinceReview
      ? empty("passed", "Nothing new", "No file has changed since you last asked for changes.")
      : empty("file", "No changes", "This task has changed no file.");
  }

  /** @param {Api.ChangeReply} shown */
  #toolbar(shown) {
    const { task, context } = this.#page;
    const viewed = this.diff.files.filter((it) => it.about.viewed === "yes").length;
    const unsent = this.findings.all.filter(isUnsent).length;
    const landing = task.outcome === "no_changes" || (task.merged && !task.has_unmerged_work) ? "" : "merge";
    const decisions = ["approve", landing].map((it) => actionButton(it, task, context, unsent ? undefined : "primary"));
    return this.diff.toolbar(
      [
        (shown.reviewed_before || this.#isSinceReview) &&
          select("Which changes", RANGES, this.#isSinceReview ? "true" : "", (since) => replace(changed({ since }))),
        shown.files.length > 0 &&
          h(
            "span.row.muted.wide-only",
            h("progress", { max: shown.files.length, value: viewed, "aria-label": "Files viewed" }),
            `${viewed} of ${shown.files.length} viewed`,
          ),
      ],
      h(
        "div.decisions",
        task.available_actions.includes("revise") &&
          button(unsent ? `Revise with ${counted(unsent, "finding")}` : "Revise", () => this.#send(), {
            kind: unsent ? "primary" : undefined,
          }),
        decisions,
      ),
    );
  }
}
