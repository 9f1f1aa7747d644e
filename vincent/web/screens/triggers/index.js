/** The triggers: a list, one with its next times and its firings, and the form that adds or edits one. */

import { address, link } from "../../core/address.js";
import { get } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { Current } from "../../core/scope.js";
import { icon } from "../../parts/icons.js";
import { empty, loaded } from "../../parts/states.js";
import { detail } from "./detail.js";
import { openForm } from "./form.js";
import { next, result, standing, when } from "./words.js";

/** @typedef {import("../../core/scope.js").Scope} Scope */
/** @typedef {() => import("../../core/dom.js").Child} View */

const STALE_AFTER = 10_000; // No event tells of a poll that found nothing.

/** @type {import("../../shell/frame.js").ScreenModule["open"]} */
export function open(scope, known) {
  /** @type {Current<View>} */
  const views = new Current(scope);

  /**
   * @param {Scope} inner
   * @param {string | undefined} which
   * @param {boolean} edits
   * @returns {View}
   */
  function openView(inner, which, edits) {
    if (which === "new") return openForm(inner, known);
    if (!which) {
      const all = watched(inner, "/triggers");
      return () => loaded(all, list);
    }
    const one = watched(inner, `/triggers/${encodeURIComponent(which)}`);
    /** @type {View | undefined} */
    let form;
    return () =>
      loaded(one, (trigger) => {
        if (!edits) return detail(trigger);
        form ??= openForm(inner, known, trigger);
        return form();
      });
  }

  function view() {
    const [, which, verb] = address().parts;
    const shown = views.for([which, verb], (inner) => openView(inner, which, verb === "edit"));
    return h("div.scrolls", { key: `${which} ${verb}` }, h("div.page", shown()));
  }

  return { title: () => "Triggers", view };
}

/**
 * @param {Scope} scope
 * @param {string} path
 */
function watched(scope, path) {
  const resource = scope.resource(
    () => get(path),
    ({ type }) => /^(trigger\.|project\.|task\.(state_changed|deleted))/.test(type),
  );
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
      triggers.length > 0 && h("a.button", { href }, icon("plus"), "New trigger"),
    ),
    triggers.length
      ? h("div.card.trigger-list", triggers.map(entry))
      : empty(
          "clock",
          "No trigger yet",
          "A trigger starts tasks by itself: on a schedule, from labelled issues, or from the lines that a command prints.",
          h("a.button.primary", { href }, "New trigger"),
        ),
  ];
}

/** @param {Api.TriggerReply} it */
function entry(it) {
  return h(
    "a.trigger-entry",
    { key: it.id, href: link(`triggers/${it.id}`) },
    h("b.cut", it.name),
    it.next_at ? h("small", next(it.next_at)) : standing(it),
    h("small.cut", `${it.project_name} · `, when(it)),
    it.last_firing && result(it.last_firing),
  );
}
