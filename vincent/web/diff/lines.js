/** Draws the parts of a diff: a file's heading, its lines, and the gaps between them. */

import { h } from "../core/dom.js";
import { counted, visible } from "../core/format.js";
import { badge, iconButton } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { marked, occurrences } from "../parts/marks.js";
import { syntax } from "../parts/syntax.js";
import { changedWords } from "./words.js";

/** @typedef {import("./patch.js").Line} Line */

const MORE_CONTEXT = 20;
const LONGEST_SHOWN = 2000;
const CLASSES = { "+": "added", "-": "removed", " ": "" };
/** @type {Record<string, [string, string]>} */
const STATUSES = { A: ["Added", "good"], D: ["Deleted", "bad"], R: ["Moved", "info"], C: ["Copied", "info"] };

/** @type {WeakMap<Line, Mark[]>} */
const changed = new WeakMap();
/** @type {WeakSet<object>} */
const shownWhole = new WeakSet();

/**
 * A line's text, coloured. A very long one is cut until a person asks for the rest.
 * @param {{ text: string }} line
 * @param {string} path
 * @param {string} sought
 * @param {Mark[]} [marks]
 * @returns {Child}
 */
export function code(line, path, sought, marks = []) {
  const hidden = line.text.length - LONGEST_SHOWN;
  const isCut =
    hidden > 0 && !shownWhole.has(line) && !occurrences(line.text, sought).some(([, end]) => end > LONGEST_SHOWN);
  const text = shown(isCut ? line.text.slice(0, LONGEST_SHOWN) : line.text);
  return [
    marked(text, syntax(text, path), marks, occurrences(text, sought)),
    isCut && h("button.link", { onclick: () => shownWhole.add(line) }, `… ${counted(hidden, "more character")}`),
  ];
}

/** @param {string} text */
function shown(text) {
  return visible(text.replace(/\r$/, ""));
}

/**
 * @param {Line | undefined} line
 * @param {string} path
 * @param {object} how
 * @param {("old" | "new")[]} how.numbers
 * @param {string} how.sought
 * @param {Props} [how.gutter] the props that make its numbers a button
 * @param {unknown[]} [how.classes]
 */
export function lineView(line, path, { numbers, sought, gutter, classes = [] }) {
  if (!line) return h("div.line.absent");
  const { partner } = line;
  if (partner && !changed.has(line)) changed.set(line, changedWords(shown(line.text), shown(partner.text)));
  const endsDifferently = partner && line.text.endsWith("\r") && !partner.text.endsWith("\r");
  return h(
    "div.line",
    { class: [CLASSES[line.sign], ...classes] },
    h(
      gutter ? "button.gutter" : "span.gutter",
      gutter ?? {},
      numbers.map((it) => h("span", { class: it, "data-number": line[it] || "" })),
    ),
    h("span.sign", line.sign.trim()),
    h(
      "span.code",
      code(line, path, sought, changed.get(line)),
      endsDifferently && h("span.ending", "CRLF"),
      line.isUnended && h("span.ending", "no newline at the end"),
    ),
  );
}

/**
 * @param {import("./patch.js").Gap} gap
 * @param {(count: number) => unknown} show
 */
export function gapView(gap, show) {
  const isSmall = gap.count <= MORE_CONTEXT;
  return h(
    "div.gap.bar",
    !isSmall && !gap.isFirst && iconButton("down", `Show the next ${MORE_CONTEXT} lines`, () => show(MORE_CONTEXT)),
    !isSmall && !gap.isLast && iconButton("up", `Show the ${MORE_CONTEXT} lines before`, () => show(-MORE_CONTEXT)),
    h(
      "button.link",
      { onclick: () => show(Infinity) },
      isSmall && icon("unfold"),
      gap.count === Infinity ? "The rest of the file" : counted(gap.count, "unchanged line"),
    ),
    h("span.cut.mono", visible(gap.heading)),
  );
}

/**
 * @param {DiffFile} file
 * @param {() => unknown} fold
 * @param {{ badges?: Child, controls?: Child }} [more]
 */
export function headView(file, fold, more = {}) {
  const { about } = file;
  const [status, tone] = STATUSES[about.status] ?? [];
  const name = file.path.split("/").pop() ?? "";
  const isWeakened = about.deletions > 0 || ["D", "R"].includes(about.status);
  const guard = `${about.kind === "test" ? "Test" : "Harness"} ${about.status === "D" ? "removed" : isWeakened ? "changed" : "extended"}`;
  return h(
    "div.file-head.bar",
    h(
      "div.file-about.row.grow",
      h(
        "button.file-name.bar",
        { "aria-expanded": !file.isFolded, onclick: fold },
        icon(file.isFolded ? "right" : "down"),
        h(
          "span",
          about.old_path && h("span.muted", `${visible(about.old_path)} → `),
          h("span.muted", visible(file.path.slice(0, -name.length))),
          h("b", visible(name)),
        ),
      ),
      file.isGuarded
        ? badge(guard, isWeakened ? "warn" : "", isWeakened ? "warning" : undefined)
        : status && badge(status, tone),
      file.isGenerated && badge("Generated"),
      counts(about),
      more.badges,
    ),
    more.controls,
  );
}

/** @param {{ additions: number, deletions: number }} it */
export function counts({ additions, deletions }) {
  return h(
    "span.counts",
    additions > 0 && h("span.good", `+${additions}`),
    deletions > 0 && h("span.bad", `−${deletions}`),
  );
}
