/** Draws one block of a conversation. */

import { h } from "../../core/dom.js";
import { counted } from "../../core/format.js";
import { lineView } from "../../diff/lines.js";
import { parse } from "../../diff/patch.js";
import { Colouring } from "../../parts/ansi.js";
import { icon } from "../../parts/icons.js";
import { markdown } from "../../parts/markdown.js";
import { marked, occurrences, patternFor } from "../../parts/marks.js";
import { notice, sentence } from "../../parts/notices.js";

/** @typedef {import("./blocks.js").Block} Block */

const MOST_EDITED_LINES = 80;
const SHORT_EDIT = 16;
const SHORT_PROMPT = 400;
/** @type {Record<string, string>} */
const PLAN_MARKS = { done: "[x]", in_progress: "[>]", dropped: "[-]" };

/**
 * Whether a block that can be folded starts open.
 * @param {Block} block
 * @param {string} sought
 */
export function startsOpen({ text, result, edits = [] }, sought) {
  const sides = edits.flatMap((it) => [it.old, it.new]);
  if (sought && [text, result?.text ?? "", ...sides].some((it) => patternFor(sought).test(it))) return true;
  return edits.length > 0 && sides.join("\n").split("\n").length <= SHORT_EDIT;
}

/**
 * @param {Block} block
 * @param {{ isOpen: boolean, toggle: () => void, sought: string }} how
 * @returns {Child}
 */
export function blockView(block, { isOpen, toggle, sought }) {
  const { text } = block;
  const found = (/** @type {string} */ it) => marked(it, occurrences(it, sought));
  /** @type {(label: Child, content: () => Child) => Child} */
  const folded = (label, content) =>
    h(
      "div.folded",
      h("button.bar", { "aria-expanded": isOpen, onclick: toggle }, icon(isOpen ? "down" : "right"), label),
      isOpen && content(),
    );
  switch (block.kind) {
    case "line":
    case "raw":
      return h("div.output", marked(text, block.marks ?? [], occurrences(text, sought)));
    case "command":
      return h("div.output.command", h("span.muted", block.name === "check" ? "check $ " : "$ "), found(text));
    case "notice":
      return h("div.output.muted", found(text));
    case "plan":
      return h(
        "div.plan",
        (block.items ?? []).map(({ title, status }) =>
          h("div.output", h("span.muted", { title: status }, `${PLAN_MARKS[status] ?? "[ ]"} `), found(title)),
        ),
      );
    case "message":
      return h("div.message", markdown(text, sought));
    case "person":
      return h("div.bubble", found(text));
    case "prompt": {
      const isLong = text.length > SHORT_PROMPT;
      const more = isLong && h("button.link", { onclick: toggle }, isOpen ? "Show less" : "Show the whole prompt");
      return h("div.bubble", found(isLong && !isOpen ? `${text.slice(0, SHORT_PROMPT).trim()}…` : text), more);
    }
    case "thinking":
      return folded(h("span.muted", "Thinking"), () => markdown(text, sought));
    case "tool": {
      const { name, result, edits = [] } = block;
      const label = [
        h("b", name),
        h("span.cut.mono.muted", text.slice(0, 200)),
        result?.isError && icon("failed", "bad"),
      ];
      return folded(label, () => [
        edits.slice(0, 5).map((it) => editView(it, sought)),
        !edits.length && (text.length > 60 || text.includes("\n")) && h("pre", found(text)),
        (!edits.length || result?.isError) &&
          h("pre", { tabindex: 0 }, result ? coloured(result.text, sought) : "No result yet."),
      ]);
    }
    default:
      return notice(block.kind, sentence(text));
  }
}

/**
 * @param {string} text
 * @param {string} sought
 */
function coloured(text, sought) {
  const colouring = new Colouring();
  const lines = text.split("\n").map((it) => colouring.line(it));
  /** @type {Mark[]} */
  const marks = [];
  let at = 0;
  for (const line of lines) {
    for (const [start, end, name] of line.marks) marks.push([at + start, at + end, name]);
    at += line.text.length + 1;
  }
  const whole = lines.map((it) => it.text).join("\n");
  return whole ? marked(whole, marks, occurrences(whole, sought)) : "No output.";
}

/**
 * A replacement as a diff, in which the lines that both sides begin or end with are its context.
 * @param {Api.Edit} edit
 * @param {string} sought
 */
function editView(edit, sought) {
  const [old, fresh] = [edit.old, edit.new].map((it) => (it ? it.replace(/\n$/, "").split("\n") : []));
  let [first, last] = [0, 0];
  const shorter = Math.min(old.length, fresh.length);
  while (first < shorter && old[first] === fresh[first]) first++;
  while (first + last < shorter && old.at(-1 - last) === fresh.at(-1 - last)) last++;
  const patch = [
    ...old.slice(Math.max(first - 2, 0), first).map((it) => ` ${it}`),
    ...old.slice(first, old.length - last).map((it) => `-${it}`),
    ...fresh.slice(first, fresh.length - last).map((it) => `+${it}`),
    ...old
      .slice(old.length - last)
      .slice(0, 2)
      .map((it) => ` ${it}`),
  ];
  const lines = parse(patch.join("\n")).filter((it) => it.sign !== "gap");
  return h(
    "div.edit",
    lines.slice(0, MOST_EDITED_LINES).map((it) => lineView(it, edit.path, { numbers: [], sought })),
    lines.length > MOST_EDITED_LINES &&
      h("div.gap.bar", `and ${counted(lines.length - MOST_EDITED_LINES, "more line")}`),
  );
}
