/** Lays changed files out as the rows of a long list. */

import { isImage } from "./file.js";

/** @typedef {import("./patch.js").Line} Line */
/**
 * Something that stands under a line, or at the top of its file if that line is not shown.
 * @typedef {{ key: string, side: "head" | "base", line: number | null, view: () => Child }} Insert
 */
/**
 * @typedef {{ key: string, file: DiffFile } & (
 *   { kind: "head" | "end" | "images" | "unfetched" } | { kind: "note", text: string } |
 *   { kind: "gap", gap: import("./patch.js").Gap } | { kind: "insert", insert: Insert } |
 *   { kind: "line", lines: (Line | undefined)[] }
 * )} Row A row of lines has one, or side by side the old and the new.
 */

/** @type {Record<string, string>} */
const MODES = { 100644: "a file", 100755: "an executable file", 120000: "a symbolic link", 160000: "a submodule" };

/**
 * @param {DiffFile} file
 * @param {Insert[]} inserts
 * @param {boolean} isSplit
 * @param {Row[]} rows to which the file's are added
 */
export function addRows(file, inserts, isSplit, rows) {
  const key = (/** @type {string} */ name) => `${name}/${file.path}`;
  /** @type {(insert: Insert) => Row} */
  const inserted = (insert) => ({ key: insert.key, file, kind: "insert", insert });
  rows.push({ key: key("head"), file, kind: "head" });
  if (!file.isFolded) {
    const byLine = Map.groupBy(inserts, (it) => `${it.side}${it.line}`);
    const take = (/** @type {string} */ place) => {
      const found = byLine.get(place) ?? [];
      byLine.delete(place);
      return found;
    };
    /** @type {Row[]} */
    const body = [];
    for (const piece of file.pieces) {
      if (piece.sign === "gap") {
        body.push({ key: key(`gap${piece.isFirst ? 0 : piece.new}`), file, kind: "gap", gap: piece });
      } else if (!(isSplit && piece.sign === "+" && piece.partner)) {
        const lines = isSplit ? sideBySide(piece) : [piece];
        body.push({ key: key(`${piece.old},${piece.new}`), file, kind: "line", lines });
        if (byLine.size)
          body.push(...[...take(`base${lines[0]?.old}`), ...take(`head${lines.at(-1)?.new}`)].map(inserted));
      }
    }
    rows.push(...[...byLine.values()].flat().map(inserted));
    for (const text of notes(file)) rows.push({ key: key(text), file, kind: "note", text });
    if (file.about.binary && isImage(file.path)) rows.push({ key: key("images"), file, kind: "images" });
    else if (file.patch === undefined && !file.about.binary)
      rows.push({ key: key("unfetched"), file, kind: "unfetched" });
    for (const row of body) rows.push(row);
  }
  rows.push({ key: key("end"), file, kind: "end" });
}

/** @param {Line} line */
function sideBySide(line) {
  if (line.sign === " ") return [line, line];
  return line.sign === "-" ? [line, line.partner] : [undefined, line];
}

/** @param {DiffFile} file */
function notes({ about, path, patch, isCut }) {
  const [before, after] = [MODES[about.old_mode], MODES[about.new_mode]];
  const said = [
    before && after && before !== after && `It was ${before}, and is now ${after}.`,
    !before && after && about.new_mode !== "100644" && `It is ${after}.`,
    about.binary && !isImage(path) && "This is a binary file.",
    isCut && "Its diff is too large to show whole. This is the start of it.",
  ].filter((it) => typeof it === "string");
  if (said.length || about.binary || patch !== "") return said;
  return [
    { R: "It has moved, and its content is the same.", A: "It is empty.", D: "It was empty." }[about.status] ??
      "No line of it has changed.",
  ];
}
