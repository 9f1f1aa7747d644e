/** The tree of files at a revision or on disk, beside one file with its blame. */

import { changed, parameter, replace } from "../../core/address.js";
import { isNarrow } from "../../core/commands.js";
import { h } from "../../core/dom.js";
import { ago, counted, visible } from "../../core/format.js";
import { image, isImage } from "../../diff/file.js";
import { code } from "../../diff/lines.js";
import { checkbox } from "../../parts/controls.js";
import { inTreeOrder, treeRow, treeRows } from "../../parts/file_tree.js";
import { Finder } from "../../parts/finder.js";
import { icon } from "../../parts/icons.js";
import { LongList } from "../../parts/long_list.js";
import { patternFor } from "../../parts/marks.js";
import { empty, failure, loaded, notice } from "../../parts/notices.js";

/** @typedef {import("./checkout.js").Checkout} Checkout */

/** @type {import("./index.js").OpenTab} */
export function files(scope, checkout) {
  const rev = parameter("rev");
  /** @type {Map<string, boolean>} */
  const opened = new Map();
  /** @type {LongList<import("../../parts/file_tree.js").TreeRow<Api.TreeFile>>} */
  const list = new LongList({ name: "Files", estimate: () => 30, draw });
  /** @type {Api.TreeFile[]} */
  let all = [];
  const layOut = () => list.setRows(treeRows(all, (key) => opened.get(key) ?? parameter("path").startsWith(key)));
  const take = (/** @type {Api.TreeReply} */ reply) => {
    all = inTreeOrder(reply.files);
    layOut();
  };
  const tree = checkout.live(scope, () => checkout.get("tree", { rev }), take);
  const place = () => [parameter("path"), parameter("line")];
  const chosen = scope.current(place, (inner) => fileView(inner, checkout, rev));
  const shown = () => (parameter("path") ? chosen() : undefined);

  /** @param {import("../../parts/file_tree.js").TreeRow<Api.TreeFile>} row */
  function draw(row) {
    const { file, key, isOpen } = row;
    const toggle = () => {
      opened.set(key, !isOpen);
      layOut();
    };
    if (!file) return treeRow(row, { onclick: toggle });
    const href = changed({ path: file.path, line: "" });
    const state = ["modified", "untracked"].includes(file.state) && h("small.warn", file.state);
    return treeRow(row, { href, "aria-current": file.path === parameter("path") ? "true" : null }, undefined, state);
  }

  const show = (/** @type {Api.TreeReply} */ { truncated }) => [
    truncated && notice("warn", `Only the first ${counted(all.length, "file")} are listed. Search finds the others.`),
    h(
      "div.panes.diff",
      { class: !parameter("path") && "shows-tree" },
      h("div.diff-tree.fill.side", list.view()),
      h(
        "div.fill.file-pane",
        { key: parameter("path") },
        shown()?.view() ??
          empty(
            "file",
            all.length ? "Choose a file" : "No files",
            rev ? `These are the files at ${rev.slice(0, 12)}.` : "These are the files as they are now.",
          ),
      ),
    ),
  ];
  return { view: () => loaded(tree, show), commands: () => shown()?.commands() ?? [] };
}

/**
 * @param {Scope} scope
 * @param {Checkout} checkout
 * @param {string} rev
 */
function fileView(scope, checkout, rev) {
  const path = parameter("path");
  let marked = Number(parameter("line")) - 1;
  /** @type {LongList<{ key: string, text: string }>} */
  const list = new LongList({ name: path, estimate: () => 20, draw });
  /** @type {Finder<number>} */
  const finder = new Finder({
    name: "Find in the file",
    search: async (words) => {
      const pattern = patternFor(words);
      return { matches: list.rows.flatMap((it, at) => (pattern.test(it.text) ? [at] : [])) };
    },
    show: (at) => {
      marked = at;
      list.centre(at);
    },
  });
  const take = (/** @type {Api.TextReply} */ reply) => {
    const isFirst = !list.rows.length;
    list.setRows(reply.text.split("\n", reply.lines).map((it, at) => ({ key: String(at), text: it })));
    if (isFirst && marked > 0) list.centre(marked);
  };
  const text = checkout.live(scope, () => checkout.get("text", { rev, path }), take);
  const digest = () => text.value?.digest;
  /** @type {() => Resource<Api.BlameReply>} */
  const blamed = scope.current(digest, (inner) => inner.resource(() => checkout.get("blame", { rev, path })));
  const blame = () => (parameter("blame") ? blamed() : undefined);
  const picture = isImage(path) && image(scope, checkout.projectId, { task_id: checkout.taskId, rev, path });

  /**
   * @param {{ key: string, text: string }} line
   * @param {number} at
   */
  function draw(line, at) {
    const lines = blame()?.value?.lines;
    const by = lines?.[at];
    const isFirst = by && by.sha !== lines[at - 1]?.sha;
    const commit =
      isFirst &&
      (by.sha
        ? h(
            "a",
            { href: checkout.link("commit", { rev: by.sha }), title: `${by.author}: ${by.subject}` },
            isNarrow() ? by.sha.slice(0, 7) : `${by.author}, ${ago(by.date)}: ${by.subject}`,
          )
        : "Not committed");
    return h(
      "div.line",
      { class: [at === marked && "selected", isFirst && "blame-start"] },
      lines && h("span.blame.cut", commit),
      h("span.gutter", h("span", { "data-number": at + 1 })),
      h("span.code", code(line, path, finder.sought)),
    );
  }

  /** @param {Api.TextReply} reply */
  function content({ binary, truncated, lines }) {
    if (picture) return loaded(picture, (src) => h("div.scrolls.page", h("img.picture", { src, alt: path })));
    if (binary || !lines) return empty("file", binary ? "A binary file" : "An empty file", "There is no text to show.");
    return [truncated && notice("warn", "The file is too large to show whole. This is the start of it."), list.view()];
  }

  const view = () => [
    h(
      "div.toolbar",
      h(
        "a.icon-button.narrow-only",
        { href: changed({ path: "", line: "" }), "aria-label": "All files" },
        icon("left"),
      ),
      h("b.cut.grow", visible(path)),
      finder.button(),
      checkbox("Blame", parameter("blame") !== "", (isOn) => replace(changed({ blame: isOn }))),
      h("a.button.small", { href: checkout.link("history", { rev, path }) }, "History"),
    ),
    finder.view(),
    failure(blame()?.error),
    loaded(text, content),
  ];
  return { view, commands: () => finder.commands() };
}
