/** The triggers: a list, one with its next times and its firings, and the form that adds or edits one. */

import { address, go, link } from "../../core/address.js";
import { get } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { ofType } from "../../core/events.js";
import { icon } from "../../parts/icons.js";
import { empty, loaded } from "../../parts/notices.js";
import { detail, triggerCommands } from "./detail.js";
import { openForm } from "./form.js";
import { next, result, stateBadge, when } from "./words.js";

const STALE_AFTER = 10_000; // No event tells of a poll that found nothing.

/** @type {OpenScreen} */
export function open(scope, known) {
  const parts = () => address().parts;
  const shown = scope.current(parts, (inner) => openPart(inner, known));
  return {
    title: () => "Triggers",
    view: () => h("div.scrolls", { key: parts().join() }, h("div.page", shown().view())),
    commands: () => shown().commands?.() ?? [],
  };
}

/**
 * The list, the trigger or the form that the address names.
 * @param {Scope} scope
 * @param {Known} known
 * @returns {Tab}
 */
function openPart(scope, known) {
  const [, which, verb] = address().parts;
  if (which === "new") return { view: openForm(scope, known) };
  if (!which) {
    const all = watched(scope, "/triggers");
    const add = { name: "Add a trigger", keys: "a", run: () => go(link("triggers/new")) };
    return { view: () => loaded(all, list), commands: () => [add] };
  }
  const one = watched(scope, `/triggers/${encodeURIComponent(which)}`);
  if (verb !== "edit")
    return { view: () => loaded(one, detail), commands: () => (one.value ? triggerCommands(one.value) : []) };
  /** @type {ReturnType<typeof openForm> | undefined} */
  let form;
  const show = (/** @type {Api.TriggerDetail} */ trigger) => {
    form ??= openForm(scope, known, trigger);
    return form();
  };
  return { view: () => loaded(one, show) };
}

/**
 * @param {Scope} scope
 * @param {string} path
 */
function watched(scope, path) {
  const resource = scope.resource(() => get(path), ofType(/^(trigger\.|project\.|task\.(state_changed|deleted))/));
  scope.every(STALE_AFTER, () => document.hidden || resource.refresh());
  return resource;
}

/** @param {Api.TriggerReply[]} triggers */
function list(triggers) {
  const href = link("triggers/new");
  return [
    h(
      "header.page-head",
      h("h1", "Triggers"),
      triggers.length > 0 && h("a.button", { href }, icon("plus"), "Add a trigger"),
    ),
    triggers.length
      ? h("div.card.trigger-list", triggers.map(entry))
      : empty(
          "clock",
          "No trigger yet",
          "A trigger starts tasks by itself: on a schedule, from labelled issues, or from the lines that a command prints.",
          h("a.button.primary", { href }, "Add a trigger"),
        ),
  ];
}

/** @param {Api.TriggerReply} it */
function entry(it) {
  return h(
    "a.trigger-entry.entry",
    { key: it.id, href: link(`triggers/${it.id}`) },
    h("b.cut", it.name),
    it.next_at ? h("small", next(it.next_at)) : stateBadge(it),
    h("small.cut", `${it.project_name} · `, when(it)),
    it.last_firing && h("small", "Last time ", result(it.last_firing)),
  );
}
