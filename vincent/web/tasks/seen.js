/** What a person last had on the review screen. An approval or a merge from any screen is held to it. */

import * as storage from "../core/storage.js";

/**
 * @param {number} taskId
 * @param {string} name the change's `seen`, which ends with its tree
 */
export function noteSeen(taskId, name) {
  storage.write(`seen.${taskId}`, name);
}

/** @param {{ id: number }} task */
export function seen(task) {
  return storage.read(`seen.${task.id}`, "");
}

/** @param {{ id: number }} task */
export function seenTree(task) {
  return seen(task).split("..")[1];
}
