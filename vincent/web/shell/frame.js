/** What is around every screen: the navigation, the banners, the keys, and the choice of the screen. */

import { address, go, link } from "../core/address.js";
import { ApiError, get, session } from "../core/api.js";
import { commandFor } from "../core/commands.js";
import { h, handler, redraw } from "../core/dom.js";
import { connection, follow } from "../core/events.js";
import { Scope } from "../core/scope.js";
import { closeDialogs, dialogs, hasDialog } from "../parts/dialog.js";
import { icon } from "../parts/icons.js";
import { empty, loaded, withCode } from "../parts/notices.js";
import { openHelp, openPalette } from "../parts/palette.js";
import { dropOldToasts, toast, toasts } from "../parts/toast.js";
import { ask } from "../tasks/ask.js";
import { Known } from "./known.js";
import { tellOfNew } from "./notifications.js";
import { Typing } from "./typing.js";

/** @typedef {import("../core/commands.js").Screen} Screen */

const HIDDEN_POLL = 20_000;

/** @type {Record<string, () => Promise<{ open: OpenScreen }>>} By the first segment of the address. */
const SCREENS = {
  "": () => import("../screens/inbox/index.js"),
  board: () => import("../screens/board/index.js"),
  new: () => import("../screens/new/index.js"),
  tasks: () => import("../screens/task/index.js"),
  repository: () => import("../screens/repository/index.js"),
  usage: () => import("../screens/usage/index.js"),
  workflows: () => import("../screens/workflows/index.js"),
  triggers: () => import("../screens/triggers/index.js"),
  settings: () => import("../screens/settings/index.js"),
};

const PLACES = [
  { path: "", name: "Inbox", icon: "inbox", keys: "0", onPhone: true },
  { path: "board", name: "Tasks", icon: "board", keys: "1", onPhone: true },
  { path: "new", name: "New task", icon: "plus", keys: "n", onPhone: true },
  { path: "repository", name: "Repository", icon: "branch", keys: "7", onPhone: true },
  { path: "workflows", name: "Workflows", icon: "workflow", keys: "3" },
  { path: "triggers", name: "Triggers", icon: "clock", keys: "5 6" },
  { path: "usage", name: "Usage", icon: "chart", keys: "U" },
  { path: "settings", name: "Settings", icon: "settings" },
];

/** @type {(place: (typeof PLACES)[number]) => Command} */
const goingTo = ({ name, keys, path }) => ({ name, keys, run: () => go(link(path)) });

export class Frame {
  #scope = new Scope();
  #known = new Known(this.#scope);
  #typing = new Typing(this.#scope.signal);
  #screen = this.#scope.current(screenAddressed, (scope, [name, id]) => openScreen(scope, this.#known, name, id));
  #ask = { name: "Ask a question", keys: "Q", hint: "Nothing is changed", run: () => ask(this.#known) };

  constructor() {
    const { signal } = this.#scope;
    follow(signal);
    addEventListener("hashchange", handler(closeDialogs), { signal });
    addEventListener("hashchange", dropOldToasts, { signal });
    addEventListener("resize", redraw, { signal });
    addEventListener("keydown", (event) => this.#press(event), { signal });
    this.#scope.every(1000, () => document.hidden || redraw()); // For the times that are shown.
    this.#scope.every(HIDDEN_POLL, () => document.hidden && this.#known.inbox.refresh());
  }

  close() {
    closeDialogs();
    this.#scope.close();
  }

  /** @returns {Command[]} */
  #commands() {
    return [
      ...(this.#screen().value?.commands?.() ?? []),
      ...PLACES.map(goingTo),
      { name: "Projects", keys: "2", run: () => go(link("settings/projects")) },
      { name: "Daemon: Doctor", keys: "4", run: () => go(link("settings/doctor")) },
      this.#ask,
      { name: "The next task that needs you", keys: "!", run: () => this.#nextInInbox() },
      { name: "Find a command", keys: ":", moves: true, run: () => this.#palette() },
      { name: "Show the keys", keys: "?", run: () => openHelp(this.#commands()) },
    ];
  }

  #palette() {
    const commands = this.#commands().filter((it) => !it.moves);
    const dialog = openPalette("Commands", commands, (typed) => [
      ...(recent.value ?? [])
        .filter((it) => it.title.toLowerCase().includes(typed.toLowerCase()))
        .slice(0, 8)
        .map((it) => ({ name: it.title, hint: `Task ${it.id}`, run: () => go(link(`tasks/${it.id}`)) })),
      /^#?\d+$/.test(typed)
        ? { name: `Open task ${typed}`, run: () => go(link(`tasks/${typed.replace("#", "")}`)) }
        : { name: `Search tasks for “${typed}”`, run: () => go(link("board", { q: typed })) },
    ]);
    /** @type {Resource<Api.TaskReply[]>} */
    const recent = dialog.resource(() => get("/tasks", { limit: 200 }));
  }

  #nextInInbox() {
    const items = this.#known.inbox.value?.items ?? [];
    const [name, id] = address().parts;
    const at = items.findIndex((it) => name === "tasks" && String(it.task_id) === id);
    const next = items[(at + 1) % items.length];
    if (next) go(link(`tasks/${next.task_id}`));
    else toast("Nothing needs you.");
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (hasDialog() || event.isComposing || this.#typing.isInterrupted) return;
    const target = /** @type {HTMLElement} */ (event.target);
    if (event.key === "Escape" && target.matches("input, textarea, select")) {
      target.blur();
      return;
    }
    const opensPalette = event.key === "k" && (event.ctrlKey || event.metaKey);
    const run = opensPalette ? () => this.#palette() : commandFor(event, () => this.#commands())?.run;
    if (run) {
      event.preventDefault();
      handler(run)(event);
    }
  }

  view() {
    const screen = this.#screen();
    const inbox = this.#known.inbox.value;
    if (inbox) tellOfNew(inbox.items);
    const title = `${inbox?.total ? `(${inbox.total}) ` : ""}${screen.value?.title() ?? "Loading"} · vincent`;
    if (document.title !== title) document.title = title;
    return h(
      "div.frame",
      { drawn: () => this.#typing.tellIfInterrupted() },
      this.#navigation(inbox?.total ?? 0),
      h(
        "main.fill",
        connection.isCutOff && banner("Cut off from the daemon. The page catches up once it is back."),
        session.configError &&
          banner([
            withCode(`config.yaml has an error, so the earlier settings hold: ${session.configError} `),
            h("a", { href: link("settings/config") }, "Edit it"),
          ]),
        h(
          "div.fill",
          { key: screenAddressed().join() },
          loaded(screen, (it) => it.view()),
        ),
      ),
      dialogs(),
      toasts(),
    );
  }

  /** @param {number} count */
  #navigation(count) {
    const first = address().parts[0] ?? "";
    const here = first === "tasks" ? "board" : first;
    const more = () => [...PLACES.filter((it) => !it.onPhone).map(goingTo), this.#ask];
    return h(
      "nav.places.stack",
      { "aria-label": "Screens" },
      h("a.brand.wide-only.bar", { href: link("") }, h("img", { src: "icon.svg", alt: "" }), "vincent"),
      PLACES.map((it) =>
        h(
          "a.place.bar.entry",
          { href: link(it.path), class: !it.onPhone && "wide-only", "aria-current": it.path === here ? "page" : null },
          icon(it.icon),
          h("span", it.name),
          it.path === "" && count > 0 && h("span.count", count),
        ),
      ),
      h("button.place.narrow-only.bar.entry", { onclick: () => openPalette("More", more()) }, icon("more"), "More"),
      h("div.grow.wide-only"),
      h("button.place.wide-only.bar.entry", { onclick: this.#ask.run }, icon("question"), "Ask", h("kbd", "Q")),
      h(
        "button.place.wide-only.bar.entry",
        { onclick: () => this.#palette() },
        icon("search"),
        "Commands",
        h("kbd", ":"),
      ),
    );
  }
}

/** @type {(scope: Scope, known: Known, name: string, taskId: number) => Resource<Screen>} */
function openScreen(scope, known, name, taskId) {
  /** @type {Screen | undefined} */
  let screen;
  return scope.resource(async () => {
    const isKnown = Object.hasOwn(SCREENS, name) && Number.isSafeInteger(taskId);
    const module = isKnown ? await SCREENS[name]().catch(cannotLoad) : undefined;
    if (!scope.signal.aborted) screen ??= module?.open(scope, known, taskId);
    return screen ?? NO_SUCH_SCREEN;
  });
}

/** @returns {[name: string, taskId: number]} */
function screenAddressed() {
  const [name = "", id] = address().parts;
  return [name, name === "tasks" ? Number(id) : 0];
}

/** @type {Screen} */
const NO_SUCH_SCREEN = {
  title: () => "Not found",
  view: () => empty("question", "There is no such screen", h("a", { href: link("") }, "Go to the inbox")),
};

/** @param {Child} said */
function banner(said) {
  return h("div.banner", { role: "status" }, icon("warning"), h("span", said));
}

/**
 * A browser remembers that a module failed to arrive, so only a reload can fetch it again.
 * @param {unknown} error
 * @returns {never}
 */
function cannotLoad(error) {
  if (!(error instanceof TypeError)) throw error;
  if (!connection.isCutOff) throw new ApiError(0, "this screen did not arrive; reload the page");
  new Scope().listen(() => location.reload());
  throw new ApiError(0, "this screen opens once the daemon is back");
}
