/** How a trigger and its firings are put in words. */

import { h } from "../../core/dom.js";
import { duration, label, moment } from "../../core/format.js";
import { badge } from "../../parts/controls.js";

/** @type {[Api.TriggerReply["overlap"], string][]} */
export const OVERLAPS = [
  ["skip", "Skip that time"],
  ["queue", "Queue the new task behind it"],
  ["replace", "Replace it with the new task"],
];
/** @type {Record<string, string>} By a firing's outcome, or the state of its task. */
const TONES = { failed: "bad", blocked: "bad", held: "warn", missed: "warn", done: "good", running: "info" };

/** @param {Api.TriggerReply} trigger */
export function when({ cron, timezone, every, issues, command }) {
  if (cron) return [h("code", cron), timezone && ` in ${timezone}`];
  const often = shortDuration(every ?? "");
  if (issues) return ["Issues labelled ", h("code", issues.label), `, every ${often}`];
  return command ? ["Lines of ", h("code", command), `, every ${often}`] : `Every ${often}`;
}

/**
 * A duration as the API writes it, in days if they are whole, and without the zeros that end it.
 * @param {string} text
 */
export function shortDuration(text) {
  const days = Number(text.replace(/h0m0s$/, "")) / 24;
  if (days > 0 && Number.isInteger(days)) return `${days}d`;
  return text.replace("m0s", "m").replace("h0m", "h");
}

/** @param {string} timestamp */
export function next(timestamp) {
  const left = Math.ceil((Date.parse(timestamp) - Date.now()) / 1000);
  return h("time", { datetime: timestamp, title: moment(timestamp) }, left > 0 ? `in ${duration(left * 1000)}` : "now");
}

/** @param {Api.TriggerReply} trigger */
export function stateBadge({ enabled, paused_because }) {
  return enabled ? badge("Enabled", "good") : badge("Paused", paused_because ? "bad" : "warn", "paused");
}

/**
 * What came of a firing: the state of its task, or that there was none.
 * @param {Api.FiringReply} firing
 */
export function result({ outcome, task_id, task_state, times }) {
  const word = task_id ? (task_state ?? "deleted") : outcome;
  return badge(label(word) + (times > 1 ? ` ${times} times` : ""), TONES[word]);
}
