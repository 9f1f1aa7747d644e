/** The task's machine: its states with the current one marked, its path, and what it has notified. */

import { get } from "../../core/api.js";
import { label, price } from "../../core/format.js";
import { badge, facts, scrollingPage, section, table, time } from "../../parts/controls.js";
import { pictureOf } from "../../parts/graph.js";
import { machine as drawing } from "../../parts/machine.js";
import { loaded } from "../../parts/notices.js";

const SHOWN_TRANSITIONS = 50;
/** @type {Record<string, string>} */
const TONES = { ok: "good", failed: "bad", error: "bad", warn: "warn" };

/** @type {OpenTaskTab} */
export function machine(scope, page) {
  const snapshot = scope.resource(
    () => get(`/tasks/${page.id}/machine`, { limit: SHOWN_TRANSITIONS }),
    page.isChangedBy,
  );
  return { view: () => scrollingPage(loaded(snapshot, parts)) };
}

/** @param {Api.MachineSnapshot} it */
function parts({ machine: name, states, transitions, transition_count, ended, notifications, spend }) {
  const move = (/** @type {Api.MachineTransition} */ it) => [it.seq, it.state, label(it.label), it.goto, it.detail];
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
        ["Ended", ended && [badge(label(ended.status), TONES[ended.status]), " ", ended.reason]],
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
        table("Transitions", ["#", "From", "Ended", "To", "Detail"], transitions.toReversed().map(move)),
      ),
  ];
}
