/** Tells of what enters the inbox while a person is on another screen, or in another window. */

import { address, go, link } from "../core/address.js";
import * as storage from "../core/storage.js";
import { toast } from "../parts/toast.js";

/** @type {Record<string, string>} */
const NEEDS = { question: "asks you something", gate: "waits for your approval", blocked: "is blocked" };

/** @type {Set<string> | undefined} */
let seen;

/** They need https or a loopback address. */
export function canNotify() {
  return isSecureContext && "Notification" in window;
}

export function isNotifying() {
  return canNotify() && Notification.permission === "granted" && storage.read("notify", false);
}

/** @param {boolean} wanted */
export async function setNotifying(wanted) {
  storage.write("notify", wanted && (await Notification.requestPermission()) === "granted");
}

/** @param {Api.InboxItem[]} items */
export function tellOfNew(items) {
  const name = (/** @type {Api.InboxItem} */ it) =>
    [it.task_id, it.kind, it.task?.run_id, it.task?.pending_input?.id, it.task?.finished_at].join();
  const fresh = items.filter((it) => seen && !seen.has(name(it)));
  seen = new Set(items.map(name));
  const [screen, id] = address().parts;
  for (const { task_id, kind, title } of fresh.filter((it) => screen && id !== String(it.task_id))) {
    if (kind in NEEDS) toast(`Task ${task_id} ${NEEDS[kind]}: ${title}`, "info");
  }
  if (document.hasFocus() || !isNotifying()) return;
  for (const item of fresh.slice(0, 5)) {
    try {
      const shown = new Notification(item.title, { body: item.summary, tag: `task-${item.task_id}` });
      shown.onclick = () => {
        window.focus();
        go(link(`tasks/${item.task_id}`));
      };
    } catch {
      return; // Chrome on Android lets only a service worker raise one.
    }
  }
}
