/** The tabs of a task, with the TUI's names and keys. */

import { go, link } from "../core/address.js";

/** @type {Record<string, { label: string, keys?: string }>} By the last segment of the address. */
export const TABS = {
  "": { label: "Output" },
  review: { label: "Diff", keys: "d" },
  attempt: { label: "Attempt diff", keys: "D" },
  steps: { label: "Steps" },
  machine: { label: "Machine", keys: "B" },
  receipt: { label: "Receipt", keys: "e Y" },
  checkpoints: { label: "Checkpoints", keys: "C" },
  journal: { label: "Journal", keys: "J" },
  requests: { label: "Requests" },
  details: { label: "Details", keys: "t" },
};

/**
 * The commands that open a task from a list, at its output or at another tab.
 * @param {{ id: number }} task
 * @returns {Command[]}
 */
export function openingCommands({ id }) {
  const keyed = Object.entries(TABS).filter(([, it]) => it.keys);
  return [
    { name: "Open the task", keys: "Enter", run: () => go(link(`tasks/${id}`)) },
    ...keyed.map(([tab, { label, keys }]) => ({ name: label, keys, run: () => go(link(`tasks/${id}/${tab}`)) })),
  ];
}
