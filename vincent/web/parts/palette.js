/** Finding a command by its name, and the list of keys. */

import { isTouched } from "../core/commands.js";
import { afterRedraw, h } from "../core/dom.js";
import { SearchBox } from "./controls.js";
import { openDialog } from "./dialog.js";

const MOST_SHOWN = 100;
/** @type {Record<string, string>} */
const KEY_NAMES = { ArrowDown: "↓", ArrowUp: "↑", ArrowLeft: "←", ArrowRight: "→", Escape: "Esc" };

/**
 * Gives the dialog's scope.
 * @param {string} title
 * @param {Command[]} commands
 * @param {(typed: string) => Command[]} [further] what else the typed text may mean
 */
export function openPalette(title, commands, further = () => []) {
  let at = 0;
  const box = new SearchBox("Type to find", () => {
    at = 0;
  });
  const found = () => {
    const typed = box.text.trim();
    const words = typed.toLowerCase().split(/\s+/);
    const holds = (/** @type {string} */ text) => words.every((it) => text.toLowerCase().includes(it));
    const byName = commands.filter((it) => holds(it.name));
    const byHint = commands.filter((it) => !holds(it.name) && holds(`${it.name} ${it.hint ?? ""} ${it.alias ?? ""}`));
    return [...byName, ...byHint, ...(typed ? further(typed) : [])].slice(0, MOST_SHOWN);
  };
  const choose = (/** @type {Command | undefined} */ command) => {
    if (command) dialog.close();
    return command?.run();
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    const by = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    if (by === undefined) return undefined;
    event.preventDefault();
    at = Math.max(Math.min(at + by, found().length - 1), 0);
    afterRedraw(() => document.querySelector(".choices .current")?.scrollIntoView({ block: "nearest" }));
    return by ? undefined : choose(found()[at]);
  };
  /** @type {(command: Command, index: number) => Child} */
  const choice = (it, index) =>
    h(
      "button",
      { class: index === at && "current", onclick: () => choose(it) },
      h("span.grow", it.name, it.hint && h("small", it.hint)),
      keys(it),
    );
  const view = () => [
    (commands.length > 8 || !isTouched()) && box.view({ autofocus: !isTouched(), onkeydown }),
    h("div.choices", found().map(choice), !found().length && h("p.muted", "Nothing has that name.")),
  ];
  const dialog = openDialog(title, view, { kind: "palette" });
  return dialog;
}

/** @param {Command[]} commands */
export function openHelp(commands) {
  const bound = commands.filter((it) => it.keys && commands.find((other) => other.keys === it.keys) === it);
  const view = () =>
    h(
      "div.sheet-body.keys",
      { tabindex: 0 },
      bound.map((it) => h("div", h("span", it.name), keys(it))),
      h("div", h("span", "Send a form or a comment"), h("kbd", "Ctrl Enter")),
    );
  openDialog("Keys on this screen", view, { kind: "broad" });
}

/** @param {Command} command */
function keys(command) {
  return h(
    "span.wide-only",
    command.keys?.split(" ").map((it) => h("kbd", KEY_NAMES[it] ?? it)),
  );
}
