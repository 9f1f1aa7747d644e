/** Line drawings on a grid of 24. */

import { h } from "../core/dom.js";

const RING = "M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0";
/** @type {(x: number, y: number) => string} */
const dot = (x, y) => `M${x - 2.5} ${y}a2.5 2.5 0 1 0 5 0 2.5 2.5 0 1 0-5 0`;

/** @type {Record<string, string>} */
const PATHS = {
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5",
  board: "M9 6h12M9 12h12M9 18h12M3.5 6h1M3.5 12h1M3.5 18h1",
  plus: "M12 5v14M5 12h14",
  branch: `${dot(7, 5)}${dot(7, 19)}${dot(17, 7)}M7 7.5v9M17 9.5c0 5-10 2-10 7`,
  merge: `${dot(6, 5)}${dot(6, 19)}${dot(18, 13)}M6 7.5v9M6 7.5c0 4 5 5.5 9.5 5.5`,
  pull: `${dot(6, 5)}${dot(6, 19)}${dot(18, 19)}M6 7.5v9M18 16.5V9a3 3 0 0 0-3-3h-3M14 3l-3 3 3 3`,
  commit: "M8 12a4 4 0 1 0 8 0 4 4 0 1 0-8 0M2 12h6M16 12h6",
  workflow: "M3 4h8v6H3zM13 14h8v6h-8zM7 10v4a3 3 0 0 0 3 3h3",
  chart: "M5 20v-7M12 20V4M19 20V9",
  settings: `M3 7h9M17 7h4M3 17h4M12 17h9${dot(14.5, 7)}${dot(9.5, 17)}`,
  search: "M4 10.5a6.5 6.5 0 1 0 13 0 6.5 6.5 0 1 0-13 0M15.5 15.5 21 21",
  more: "M4.5 12h1M11.5 12h1M18.5 12h1",
  close: "M6 6l12 12M18 6 6 18",
  check: "M5 12.5l5 5 9-11",
  passed: `${RING}M8 12.5l3 3 5-6.5`,
  failed: `${RING}M9 9l6 6M15 9l-6 6`,
  question: `${RING}M9.5 9.5a2.5 2.5 0 1 1 3.5 2.3c-.7.4-1 .9-1 1.7M12 16.7v.1`,
  ring: RING,
  done: `${RING}M11 12a1 1 0 1 0 2 0 1 1 0 1 0-2 0`,
  running: "M12 3a9 9 0 1 1-9 9",
  paused: `${RING}M10 9v6M14 9v6`,
  stopped: `${RING}M8 12h8`,
  clock: `${RING}M12 7v5l3 2`,
  gate: "M12 2.5l9.5 9.5-9.5 9.5L2.5 12z",
  warning: "M12 4l9.5 16h-19zM12 10v4M12 17v.1",
  shield: "M12 3l8 3v6c0 4.5-3.5 7.5-8 9-4.5-1.5-8-4.5-8-9V6zM8.5 12l2.5 2.5 4.5-5",
  archive: "M3 4h18v5H3zM5 9v11h14V9M10 13h4",
  agent: "M12 3c.8 5.5 3.5 8.2 9 9-5.5.8-8.2 3.5-9 9-.8-5.5-3.5-8.2-9-9 5.5-.8 8.2-3.5 9-9z",
  terminal: "M4 7l5 5-5 5M12 18h8",
  loop: "M20 11a8 8 0 0 0-14.5-3.5M4 13a8 8 0 0 0 14.5 3.5M5 3v5h5M19 21v-5h-5",
  lanes: "M12 3v6M5 21v-6a4 4 0 0 1 4-4h6a4 4 0 0 1 4 4v6M12 9v12",
  eye: `M2 12s4-7 10-7 10 7 10 7-4 7-10 7S2 12 2 12z${dot(12, 12)}`,
  comment: "M4 5h16v11h-9l-5 4v-4H4z",
  send: "M12 19V5M6 11l6-6 6 6",
  attach: "M19 11l-7.5 7.5a4.5 4.5 0 0 1-6.4-6.4L13 4.2a3 3 0 0 1 4.3 4.3l-7.6 7.5a1.4 1.4 0 0 1-2-2L14 7.7",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  file: "M6 3h8l5 5v13H6zM14 3v5h5",
  folder: "M3 5h6l2 3h10v11H3z",
  tag: "M3 4h9l9 9-8 8-10-9zM8 8.5v.1",
  right: "M9 6l6 6-6 6",
  left: "M15 6l-6 6 6 6",
  down: "M6 9l6 6 6-6",
  up: "M6 15l6-6 6 6",
  unfold: "M8 9l4-4 4 4M8 15l4 4 4-4",
  device: "M7 3h10v18H7zM11.5 18h1",
};

/**
 * @param {string} name
 * @param {string} [tone]
 */
export function icon(name, tone) {
  return h(
    "svg.icon",
    { viewBox: "0 0 24 24", "aria-hidden": true, class: [tone, name === "running" && "spin"] },
    h("path", { d: PATHS[name] ?? RING }),
  );
}
