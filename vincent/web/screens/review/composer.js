/** The comment that is being written, and the lines that it is about. It survives a reload. */

import { post } from "../../core/api.js";
import { focus, isTouched } from "../../core/commands.js";
import { afterRedraw, h } from "../../core/dom.js";
import { titleAndRest, wholeText } from "../../core/format.js";
import { button, labelled, segments } from "../../parts/controls.js";
import { Form, submitting } from "../../parts/form.js";
import { failure } from "../../parts/notices.js";

/** @typedef {"head" | "base"} Side */
/** @typedef {{ path: string, side: Side, from: number | null, to: number | null, tree: string }} Place `tree` is the content in which the lines were counted. */

const LONGEST_TITLE = 200;
const SEVERITIES = labelled(["nit", "warn", "block"]);

export class Composer {
  #form;
  #saving = Promise.resolve(true);
  #isDragging = false;
  #taskId;
  #diff;
  #findings;
  #tree;

  /**
   * @param {number} taskId
   * @param {import("../../diff/view.js").DiffView} diff
   * @param {import("./findings.js").Findings} findings
   * @param {() => string} tree the content on the screen
   */
  constructor(taskId, diff, findings, tree) {
    this.#form = new Form(`comment.${taskId}`);
    this.#taskId = taskId;
    this.#diff = diff;
    this.#findings = findings;
    this.#tree = tree;
  }

  /** @returns {Place | undefined} */
  get #place() {
    return this.#form.typed.place;
  }

  get path() {
    return this.#place?.path ?? "";
  }

  /** @returns {Api.LocationReply | undefined} */
  get #location() {
    if (!this.#place) return undefined;
    const { path, side, from, to } = this.#place;
    return { path, side, start_line: from && Math.min(from, to ?? from), end_line: from && Math.max(from, to ?? from) };
  }

  /**
   * Moves the comment, with whatever has been typed.
   * @param {DiffFile} file
   * @param {Side} side
   * @param {number | null} line
   * @param {boolean} isExtending
   */
  select(file, side, line, isExtending) {
    if (this.#form.sending.isBusy) {
      this.#saving.then(() => this.select(file, side, line, false));
      return;
    }
    const [path, tree, before] = [pathOn(file, side), this.#tree(), this.#place];
    const goesOn = isExtending && before?.path === path && before.side === side && before.tree === tree && before.from;
    this.#form.set("place", { path, side, from: goesOn || line, to: line, tree });
    if (!this.#isDragging) this.#open();
  }

  /**
   * @param {DiffFile} file
   * @param {Side} side
   */
  onFile(file, side) {
    this.select(file, side, null, false);
    this.#diff.fold(file, false);
  }

  /**
   * A click selects a line. Dragging, Shift or a second tap extends the selection.
   * @param {DiffFile} file
   * @param {import("../../diff/patch.js").Line} line
   * @param {Side} side
   */
  onLine(file, line, side) {
    const number = side === "base" ? line.old : line.new;
    const at = this.#location;
    const isHere = at?.path === pathOn(file, side) && at.side === side;
    const gutter = {
      tabindex: -1,
      "aria-label": `Comment on ${side === "base" ? "old " : ""}line ${number}`,
      onmousedown: (/** @type {MouseEvent} */ event) => {
        if (event.button) return;
        event.preventDefault();
        this.#isDragging = true;
        this.select(file, side, number, event.shiftKey || isTouched());
        addEventListener("mouseup", () => this.#open(), { once: true });
      },
      onmouseenter: () => this.#isDragging && isHere && this.select(file, side, number, true),
      // A screen reader clicks without pressing a button.
      onclick: (/** @type {MouseEvent} */ event) => event.detail === 0 && this.select(file, side, number, false),
    };
    return { gutter, isSelected: isHere && number >= (at.start_line ?? Infinity) && number <= (at.end_line ?? 0) };
  }

  #open() {
    this.#isDragging = false;
    this.#diff.layOut();
    afterRedraw(() => {
      document.querySelector(".composer")?.scrollIntoView({ block: "nearest" });
      focus(".composer textarea");
    });
  }

  /**
   * Takes up an unsent comment, which the edited one then replaces.
   * @param {Api.FindingReply} finding
   * @param {Api.LocationReply} location
   */
  async edit({ finding_id, title, detail, severity }, { path, side, start_line: from, end_line: to }) {
    if (!(await this.save())) return;
    const place = { path, side, from, to, tree: this.#tree() };
    const values = { place, text: wholeText(title, detail), severity, replaces: finding_id };
    for (const [key, value] of Object.entries(values)) this.#form.set(key, value);
    this.#open();
  }

  #close() {
    this.#form.clear();
    this.#diff.layOut();
  }

  /** Gives whether nothing is left unsaved. */
  save() {
    if (!this.#form.sending.isBusy) this.#saving = this.#send();
    return this.#saving;
  }

  async #send() {
    const { text = "", severity = "warn", requestId: request, place, replaces } = this.#form.typed;
    const location = this.#location;
    if (!(location && text.trim())) return true;
    const { title, rest } = titleAndRest(text, LONGEST_TITLE);
    const body = { title, detail: rest, severity, location, tree: place.tree, request_id: request };
    const isSaved = await this.#form.send(async () => {
      const { finding_id } = await post(`/tasks/${this.#taskId}/findings`, body);
      if (replaces) await this.#findings.withdraw(replaces);
      await this.#findings.added(finding_id, place.tree === this.#tree() ? location : undefined);
    });
    if (!isSaved) this.#diff.goTo((row) => row.key === "composer");
    else if (this.#form.requestId === request) this.#close();
    return isSaved;
  }

  /**
   * @param {DiffFile} file
   * @returns {import("../../diff/rows.js").Insert[]}
   */
  inserts(file) {
    const at = this.#location;
    if (at?.path !== pathOn(file, at?.side ?? "head")) return [];
    return [{ key: "composer", side: at.side, line: at.end_line, view: () => this.#view(at) }];
  }

  /** @param {Api.LocationReply} at */
  #view({ start_line: first, end_line: last, side }) {
    const { typed, sending } = this.#form;
    const lines = first === last ? `line ${first}` : `lines ${first} to ${last}`;
    const name = `Comment on ${first ? `${side === "base" ? "old " : ""}${lines}` : "this file"}`;
    return h(
      "form.composer.stack.card",
      submitting(() => this.save()),
      h("b", name, this.#place?.tree !== this.#tree() && first && h("span.muted", ", as they were when you began")),
      h("textarea", {
        "aria-label": "Comment",
        placeholder: "What should change here?",
        rows: 3,
        readonly: sending.isBusy,
        required: true,
        ...this.#form.binding("text"),
        onkeydown: (/** @type {KeyboardEvent} */ event) => event.key === "Escape" && !typed.text && this.#close(),
      }),
      failure(sending.error),
      h(
        "div.row",
        segments("Severity", SEVERITIES, typed.severity ?? "warn", (it) => this.#form.set("severity", it)),
        h("span.grow"),
        button("Discard", () => this.#close(), { kind: "quiet" }),
        this.#form.submitButton("Add comment"),
      ),
    );
  }
}

/**
 * @param {DiffFile} file
 * @param {Side} side
 */
function pathOn(file, side) {
  return (side === "base" && file.about.old_path) || file.path;
}
