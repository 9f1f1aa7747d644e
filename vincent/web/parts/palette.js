/** Finding a command by its name, and the list of keys. */

import { isTouched } from "../core/commands.js";
import { afterRedraw, h } from "../core/dom.js";
import { searchBox } from "./controls.js";
import { openDialog } from "./dialog.js";

const MOST_SHOWN = 100;
/** @type {Record<string, string>} */
const KEY_NAMES = { ArrowDown: "↓", ArrowUp: "↑", ArrowLeft: "←", ArrowRight: "→", Escape: "Esc" };

/**
 * @param {string} title
 * @param {Command[]} commands
 * @param {(typed: string) => Command[]} [further] what else the typed text may mean
 */
export function openPalette(title, commands, further = () => []) {
  let typed = "";
  let at = 0;
  const found = () => {
    const words = typed.toLowerCase().split(/\s+/);
    const holds = (/** @type {string} */ text) => words.every((it) => text.toLowerCase().includes(it));
    const byName = commands.filter((it) => holds(it.name));
    const byHint = commands.filter((it) => !holds(it.name) && holds(`${it.name} ${it.hint ?? ""} ${it.alias ?? ""}`));
    return [...byName, ...byHint, ...(typed.trim() ? further(typed.trim()) : [])].slice(0, MOST_SHOWN);
  };
  const build = (/** @type {Scope} */ scope) => {
    const choose = (/** @type {Command | undefined} */ command) => {
      if (command) scope.close();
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
    const type = (/** @type {string} */ text) => {
      typed = text;
      at = 0;
    };
    return () => [
      (commands.length > 8 || !isTouched()) &&
        searchBox("Type to find", typed, type, { autofocus: !isTouched(), onkeydown }),
      h(
        "div.choices",
        found().map((it, index) =>
          h(
            "button",
            { class: index === at && "current", onclick: () => choose(it) },
            h("span.grow", it.name, it.hint && h("small", it.hint)),
            keys(it),
          ),
        ),
        !found().length && h("p.muted", "Nothing has that name."),
      ),
    ];
  };
  openDialog(title, build, "palette");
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
  openDialog("Keys on this screen", () => view, "broad");
}

/** @param {Command} command */
function keys(command) {
  return h(
    "span.wide-only",
    command.keys?.split(" ").map((it) => h("kbd", KEY_NAMES[it] ?? it)),
  );
}
