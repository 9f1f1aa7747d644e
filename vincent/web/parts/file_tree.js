/** Paths as a tree of folders, for a long list. A folder that holds only one other shares its row. */

import { h } from "../core/dom.js";
import { visible } from "../core/format.js";
import { icon } from "./icons.js";

/**
 * @template File
 * @typedef {{ key: string, name: string, depth: number, file?: File, isOpen?: boolean }} TreeRow
 */

/**
 * The files in the order of the tree: in each folder, its folders and then its files.
 * @template {{ path: string }} File
 * @param {File[]} files
 */
export function inTreeOrder(files) {
  const rank = (/** @type {string} */ path) => `/${path}`.replace(/\/(?=[^/]*$)/, "\x02").replaceAll("/", "\x01");
  const ranked = files.map((file) => ({ file, rank: rank(file.path) }));
  return ranked.sort((a, b) => (a.rank < b.rank ? -1 : 1)).map((it) => it.file);
}

/**
 * @template {{ path: string }} File
 * @param {File[]} files in the order of the tree
 * @param {(key: string) => boolean} isOpen
 * @param {string} [prefix] of each row's key
 */
export function treeRows(files, isOpen, prefix = "") {
  /** @type {TreeRow<File>[]} */
  const rows = [];
  /** @type {(from: number, to: number, folder: string, depth: number) => void} */
  const add = (from, to, folder, depth) => {
    for (let at = from; at < to; ) {
      const { path } = files[at];
      const deeper = (/** @type {string} */ it) => path.slice(0, path.indexOf("/", it.length) + 1);
      let inner = deeper(folder);
      if (!inner) {
        rows.push({ key: prefix + path, name: path.slice(folder.length), depth, file: files[at++] });
        continue;
      }
      let end = at;
      while (end < to && files[end].path.startsWith(inner)) end++;
      while (deeper(inner) && files[end - 1].path.startsWith(deeper(inner))) inner = deeper(inner);
      const key = prefix + inner;
      rows.push({ key, name: inner.slice(folder.length, -1), depth, isOpen: isOpen(key) });
      if (isOpen(key)) add(at, end, inner, depth + 1);
      at = end;
    }
  };
  add(0, files.length, "", 0);
  return rows;
}

/**
 * @param {TreeRow<unknown>} row
 * @param {Props} props with `href` or `onclick`
 * @param {Child} [before] in place of a file's icon
 * @param {Child} [after]
 */
export function treeRow(row, props, before, after) {
  return h(
    props.href ? "a.tree-row.bar.entry" : "button.tree-row.bar.entry",
    { style: { "--depth": row.depth }, "aria-expanded": row.isOpen, title: row.name, ...props },
    row.file ? (before ?? icon("file")) : icon(row.isOpen ? "down" : "right"),
    h("span.cut.grow", visible(row.name)),
    after,
  );
}
