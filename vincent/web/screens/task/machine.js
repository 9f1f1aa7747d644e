/** The task's machine: its states with the current one marked, its path, and what it has notified. */

import { get } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { label, price } from "../../core/format.js";
import { badge, facts, section, table, time } from "../../parts/controls.js";
import { pictureOf } from "../../parts/graph.js";
import { machine as drawing } from "../../parts/machine.js";
import { loaded } from "../../parts/states.js";

const SHOWN_TRANSITIONS = 50;
/** @type {Record<string, string>} */
const TONES = { ok: "good", failed: "bad", error: "bad", warn: "warn" };

/**
 * @param {import("../../core/scope.js").Scope} scope
 * @param {import("./index.js").TaskPage} page
 */
export function machine(scope, page) {
  /** @type {import("../../core/scope.js").Resource<Api.MachineSnapshot>} */
  const snapshot = scope.resource(
    () => get(`/tasks/${page.id}/machine`, { limit: SHOWN_TRANSITIONS }),
    (event) => page.isChangedBy(event),
  );
  return { view: () => h("div.scrolls", { tabindex: 0 }, h("div.page", loaded(snapshot, parts))) };
}

/** @param {Api.MachineSnapshot} it */
function parts({ machine: name, states, transitions, transition_count, ended, notifications, spend }) {
  const move = (/** @type {Api.MachineTransition} */ it) => [
    it.seq,
    `${it.state} → ${it.goto}`,
    label(it.label),
    it.detail,
  ];
  const note = (/** @type {Api.MachineNotification} */ it) => [
    time(it.ts),
    badge(label(it.level), TONES[it.level]),
    it.message,
  ];
  return [
    section(
      name,
      drawing(
        states.map((it) => ({ ...it, picture: pictureOf(it.kind) })),
        transitions.at(-1),
      ),
      facts([
        [
          "Ended",
          ended && [
            badge(ended.status === "ok" ? "Succeeded" : label(ended.status), TONES[ended.status]),
            " ",
            ended.reason,
          ],
        ],
        ["Transitions", transition_count.toLocaleString()],
        ["Cost", price(spend.cost_usd, spend.usd_partial)],
      ]),
    ),
    notifications.length > 0 &&
      section(
        "Notifications",
        table("Notifications", ["When", "Level", "Message"], notifications.toReversed().map(note)),
      ),
    transitions.length > 0 &&
      section(
        "Latest transitions",
        table("Transitions", ["Number", "Way", "Ending", "Detail"], transitions.toReversed().map(move)),
      ),
  ];
}
