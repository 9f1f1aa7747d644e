/** A diff of any size: its tree of files beside its lines, with folding, finding and keys. A screen adds to it. */

import { isNarrow, movement } from "../core/commands.js";
import { h, redraw } from "../core/dom.js";
import { counted } from "../core/format.js";
import * as storage from "../core/storage.js";
import { button, segments } from "../parts/controls.js";
import { inTreeOrder, treeRow, treeRows } from "../parts/file_tree.js";
import { Finder } from "../parts/finder.js";
import { LongList } from "../parts/long_list.js";
import { patternFor } from "../parts/marks.js";
import { loaded, notice } from "../parts/notices.js";
import { reporting } from "../parts/toast.js";
import { DiffFile, image } from "./file.js";
import { counts, gapView, headView, lineView } from "./lines.js";
import { addRows } from "./rows.js";

/** @typedef {import("./rows.js").Row} Row */
/** @typedef {import("./patch.js").Line} Line */
/**
 * @typedef {object} Additions
 * @property {(file: DiffFile) => { badges: Child, controls: Child }} [inHead]
 * @property {(file: DiffFile) => Child} [inTree]
 * @property {(file: DiffFile) => import("./rows.js").Insert[]} [inserts]
 * @property {(file: DiffFile, line: Line, side: "head" | "base") => { gutter?: Props, classes?: unknown[] }} [onLine]
 */

const HEIGHTS = { head: 40, end: 14, line: 20, gap: 32, note: 40, insert: 100, images: 220, unfetched: 56 };
/** @type {[string, string][]} */
const LAYOUTS = [
  ["", "Unified"],
  ["split", "Side by side"],
];
const MOST_MATCHES = 10_000;
const GROUPS = ["Changed tests and harness", "Other changes", "Unchanged, with findings"];

/** @type {(file: DiffFile) => number} Its place among the groups. */
const rank = (file) => (file.isGuarded ? 0 : file.about.status ? 1 : 2);

export class DiffView {
  /** @type {DiffFile[]} */
  files = [];
  /** @type {LongList<Row>} */
  list = new LongList({ name: "Changes", estimate: (row) => HEIGHTS[row.kind], draw: (row) => this.#row(row) });
  /** @type {LongList<import("../parts/file_tree.js").TreeRow<DiffFile>>} */
  #tree = new LongList({ name: "Changed files", estimate: () => 30, draw: (row) => this.#treeRow(row) });
  /** @type {Finder<{ file: DiffFile, line?: Line }>} */
  finder = new Finder({
    name: "Find in the diff",
    search: async (words) => this.#search(words),
    show: (it) => this.#show(it),
  });
  /** @type {Row | undefined} */
  #cursor;
  /** @type {Set<string>} */
  #closedFolders = new Set();
  /** @type {Map<string, Resource<string>>} */
  #images = new Map();
  #prefersSplit = storage.read("split", false);
  /** @type {boolean | undefined} How the rows were laid out, or undefined if they must be again. */
  #laidOutSplit;
  #showsTreeOnPhone = false;
  #isTruncated = false;
  #scope;
  #additions;

  /**
   * @param {Scope} scope
   * @param {Additions} [additions]
   */
  constructor(scope, additions = {}) {
    this.#scope = scope;
    this.#additions = additions;
  }

  /**
   * A file whose patch is the same keeps its fold and its opened context.
   * @param {{ files: import("./file.js").About[], truncated: boolean }} change
   * @param {import("./file.js").Source} source
   */
  setFiles({ files, truncated }, source) {
    const before = new Map(this.files.map((it) => [it.path, it]));
    const all = inTreeOrder(files).map((about) => {
      const kept = before.get(about.path);
      const isSame = kept?.about.patch === about.patch && kept?.about.digest === about.digest;
      return kept && isSame ? Object.assign(kept, { about, source }) : new DiffFile(about, source);
    });
    this.files = all.sort((a, b) => rank(a) - rank(b));
    this.#isTruncated = truncated;
    this.layOut();
  }

  /** Has the rows made afresh, after a change to the files, their folds or what is inserted. */
  layOut() {
    this.#laidOutSplit = undefined;
    redraw();
  }

  get #isSplit() {
    return this.#prefersSplit && !isNarrow();
  }

  get rows() {
    if (this.#laidOutSplit !== this.#isSplit) {
      this.#laidOutSplit = this.#isSplit;
      /** @type {Row[]} */
      const rows = [];
      for (const file of this.files) addRows(file, this.#additions.inserts?.(file) ?? [], this.#isSplit, rows);
      this.list.setRows(rows);
      this.#tree.setRows(this.#treeRows());
      this.#cursor &&= rows.find((it) => it.key === this.#cursor?.key);
    }
    return this.list.rows;
  }

  /** The row that keys act on: the one last moved to if it is in sight, or else the first that is. */
  get cursor() {
    const { rows, list } = this;
    const isInSight = this.#cursor && rows.slice(Math.max(list.top - 1, 0), list.top + 80).includes(this.#cursor);
    return isInSight ? this.#cursor : rows.slice(list.top, list.top + 2).find((it) => it.kind !== "end");
  }

  /**
   * Moves the cursor to the first row that is wanted.
   * @param {(row: Row) => unknown} isWanted
   */
  goTo(isWanted) {
    const at = this.rows.findIndex(isWanted);
    if (at < 0) return;
    this.#cursor = this.rows[at];
    if (this.#cursor.kind === "head") this.list.scrollTo(at);
    else this.list.centre(at);
  }

  /**
   * Moves the cursor to the nearest wanted row in one direction.
   * @param {number} by
   * @param {(row: Row) => unknown} isWanted
   */
  step(by, isWanted) {
    const { rows, cursor } = this;
    let at = cursor ? rows.indexOf(cursor) + by : 0;
    while (rows[at] && !isWanted(rows[at])) at += by;
    if (!rows[at]) return;
    this.#cursor = rows[at];
    this.list.reveal(at, at ? HEIGHTS.head + 8 : 0);
  }

  /**
   * @param {DiffFile} file
   * @param {boolean} [isFolded]
   */
  fold(file, isFolded = !file.isFolded) {
    const isAtTop = this.rows[this.list.top]?.file === file;
    file.isFolded = isFolded;
    this.layOut();
    if (isAtTop) this.goTo((it) => it.file === file);
  }

  /** @returns {Command[]} */
  commands() {
    const toFile = (/** @type {number} */ by) => {
      const file = this.cursor && this.files[this.files.indexOf(this.cursor.file) + by];
      this.goTo((it) => it.file === file);
    };
    const foldAll = () => {
      const isFolded = this.files.some((it) => !it.isFolded);
      for (const file of this.files) file.isFolded = isFolded;
      this.layOut();
    };
    const press = () => {
      const row = this.cursor;
      return row?.kind === "gap" ? this.#showContext(row.file, row.gap, Infinity) : row && this.fold(row.file);
    };
    return [
      ...this.finder.commands(),
      ...movement((by) => this.step(by, (it) => it.kind !== "end")),
      { name: "The next file", keys: "]", moves: true, run: () => toFile(1) },
      { name: "The previous file", keys: "[", moves: true, run: () => toFile(-1) },
      { name: "Fold or unfold the file, or open the gap", keys: "Enter Space", moves: true, run: press },
      { name: "Fold or unfold all files", keys: "z", run: foldAll },
      { name: "Unified or side by side", keys: "b", run: () => this.#setSplit(!this.#prefersSplit) },
    ];
  }

  /** @param {...Child} tools the screen's own, which end the bar */
  toolbar(...tools) {
    const sum = (/** @type {"additions" | "deletions"} */ key) =>
      this.files.reduce((total, it) => total + it.about[key], 0);
    const name = counted(this.files.filter((it) => it.about.status).length, "file");
    const toggleTree = () => {
      this.#showsTreeOnPhone = !this.#showsTreeOnPhone;
    };
    const layout = segments("Layout", LAYOUTS, this.#prefersSplit ? "split" : "", (it) => this.#setSplit(it !== ""));
    return h(
      "div.toolbar",
      h("button.button.narrow-only", { "aria-expanded": this.#showsTreeOnPhone, onclick: toggleTree }, name),
      h("span.row.wide-only", h("b", name), counts({ additions: sum("additions"), deletions: sum("deletions") })),
      tools[0],
      h("span.grow"),
      this.finder.button(),
      h("span.wide-only", layout),
      tools.slice(1),
    );
  }

  view() {
    const { rows } = this;
    const lines = this.list.view();
    const top = rows[this.list.top];
    const isPinned = top && top.kind !== "end" && !top.file.isFolded && (top.kind !== "head" || this.list.isPastTop);
    return [
      this.finder.view(),
      this.#isTruncated &&
        notice("warn", `Only the first ${counted(this.files.length, "file")} of this change are listed.`),
      h(
        "div.panes.diff",
        { class: this.#showsTreeOnPhone && "shows-tree" },
        h("div.diff-tree.fill.side", this.#tree.view()),
        h("div.diff-lines.fill", lines, isPinned && h("div.pinned", this.#head(top.file))),
      ),
    ];
  }

  /** @param {boolean} isSplit */
  #setSplit(isSplit) {
    this.#prefersSplit = isSplit;
    storage.write("split", isSplit);
  }

  #treeRows() {
    const groups = Map.groupBy(this.files, (it) => GROUPS[rank(it)]);
    return [...groups].flatMap(([name, files]) => [
      ...(groups.size > 1 ? [{ key: name, name, depth: -1 }] : []),
      ...treeRows(files, (key) => !this.#closedFolders.has(key), `${name}/`),
    ]);
  }

  /** @param {import("../parts/file_tree.js").TreeRow<DiffFile>} row */
  #treeRow(row) {
    const { file, key } = row;
    if (row.depth < 0) return h("div.tree-heading", row.name);
    const onclick = () => {
      if (!file) {
        if (!this.#closedFolders.delete(key)) this.#closedFolders.add(key);
        this.#tree.setRows(this.#treeRows());
        return;
      }
      this.#showsTreeOnPhone = false;
      this.goTo((it) => it.file === file);
    };
    const isCurrent = file && file === this.list.rows[this.list.top + 1]?.file;
    return treeRow(
      row,
      { onclick, "aria-current": isCurrent ? "true" : null },
      file && this.#additions.inTree?.(file),
      file && counts(file.about),
    );
  }

  /** @param {DiffFile} file */
  #head(file) {
    return headView(file, () => this.fold(file), this.#additions.inHead?.(file));
  }

  /** @param {Row} row */
  #row(row) {
    return h("div.diff-row", { class: [`is-${row.kind}`, row === this.#cursor && "cursor"] }, this.#content(row));
  }

  /**
   * @param {Row} row
   * @returns {Child}
   */
  #content(row) {
    const { file } = row;
    switch (row.kind) {
      case "head":
        return this.#head(file);
      case "line":
        return row.lines.map((line, at) => {
          const isPair = row.lines.length > 1;
          const side = line?.sign === "-" ? "base" : "head";
          const added = line && this.#additions.onLine?.(file, line, side);
          return lineView(line, file.path, {
            numbers: isPair ? [at ? "new" : "old"] : ["old", "new"],
            sought: this.finder.sought,
            ...added,
          });
        });
      case "gap":
        return gapView(row.gap, (count) => this.#showContext(file, row.gap, count));
      case "insert":
        return row.insert.view();
      case "note":
        return row.text;
      case "images":
        return [
          file.about.status !== "A" && this.#image(file, "Before"),
          file.about.status !== "D" && this.#image(file, "After"),
        ];
      case "unfetched":
        return button("Load this diff", () => reporting(() => file.fetchPatch().then(() => this.layOut())));
      default:
        return null;
    }
  }

  /**
   * @param {DiffFile} file
   * @param {import("./patch.js").Gap} gap
   * @param {number} count
   */
  #showContext(file, gap, count) {
    return reporting(() => file.showContext(gap, count).then(() => this.layOut()));
  }

  /**
   * @param {DiffFile} file
   * @param {"Before" | "After"} side
   */
  #image({ source, about, path }, side) {
    const query = side === "After" ? { rev: source.head, path } : { rev: source.base, path: about.old_path || path };
    const key = JSON.stringify(query);
    const url = this.#images.get(key) ?? image(this.#scope, source.projectId, { ...query, task_id: source.taskId });
    this.#images.set(key, url);
    return h(
      "figure",
      h("figcaption", side),
      loaded(url, (src) => h("img.picture", { src, alt: `${side}: ${path}`, onload: redraw })),
    );
  }

  /** @param {string} words */
  #search(words) {
    const pattern = patternFor(words);
    const matches = [];
    for (const file of this.files) {
      if (pattern.test(file.path)) matches.push({ file });
      for (const line of file.pieces) {
        if (line.sign !== "gap" && pattern.test(line.text)) matches.push({ file, line });
      }
    }
    const isCapped = matches.length > MOST_MATCHES || this.files.some((it) => it.patch === undefined);
    return { matches: matches.slice(0, MOST_MATCHES), isCapped };
  }

  /** @param {{ file: DiffFile, line?: Line }} match */
  #show({ file, line }) {
    if (line && file.isFolded) this.fold(file, false);
    this.goTo((it) => it.file === file && (!line || (it.kind === "line" && it.lines.includes(line))));
  }
}
