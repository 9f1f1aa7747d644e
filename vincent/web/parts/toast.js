/** Short messages at the edge of the page. Warnings and failures stay until they are dismissed. */

import { ApiError } from "../core/api.js";
import { h, redraw } from "../core/dom.js";
import { icon } from "./icons.js";
import { sentence } from "./notices.js";

const SHOWN_FOR = 4000;
const PASSING = ["good", "info"];

/** @type {Map<string, string>} Each text, with its tone. */
const shown = new Map();
let lastSaid = 0;

/**
 * @param {string} text
 * @param {"good" | "info" | "warn" | "bad"} [tone]
 */
export function toast(text, tone = "good") {
  if (PASSING.includes(tone)) {
    for (const [other, its] of shown) if (its === tone) shown.delete(other);
    setTimeout(() => shown.delete(text) && redraw(), SHOWN_FOR);
  }
  shown.delete(text); // If it is said again, it is the newest.
  shown.set(text, tone);
  lastSaid = performance.now();
  redraw();
}

/**
 * Drops what was said on an earlier screen, but for warnings, which may tell how to get work back.
 * What has just been said may be about the new screen.
 */
export function dropOldToasts() {
  if (performance.now() - lastSaid < 1000) return;
  for (const [text, tone] of shown) if (tone !== "warn") shown.delete(text);
}

/**
 * Makes a request that has no form in which to show its failure.
 * @param {() => Promise<unknown>} request
 */
export async function reporting(request) {
  try {
    await request();
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    toast(error.message, "bad");
  }
}

export function toasts() {
  return h(
    "div.toasts",
    { role: "status" },
    [...shown]
      .slice(-4)
      .map(([text, tone]) =>
        h(
          "div.toast.bar.card",
          { key: text, class: tone },
          icon({ good: "passed", info: "inbox", bad: "failed" }[tone] ?? "warning", tone),
          h("div", sentence(text)),
          !PASSING.includes(tone) &&
            h("button.icon-button", { "aria-label": "Dismiss", onclick: () => shown.delete(text) }, icon("close")),
        ),
      ),
  );
}
