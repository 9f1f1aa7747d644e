/** The tab's one stream of events. It is closed while the tab is hidden: a browser has six connections. */

import { open } from "./api.js";
import { redraw } from "./dom.js";

/** @typedef {(event: Api.EventReply | null) => void} Listener Null says that events may have been missed. */

const LONGEST_SILENCE = 40_000; // The daemon sends a heartbeat every 15 s.
const RETRY_DELAYS = [250, 500, 1000, 2000, 3000];

/** @type {Set<Listener>} */
export const listeners = new Set();
export const connection = { isCutOff: false };

/**
 * Tells the events whose type matches, of one project or task if it is given.
 * @param {RegExp} pattern
 * @param {{ projectId?: number, taskId?: number }} [about]
 * @returns {(event: Api.EventReply) => boolean}
 */
export function ofType(pattern, { projectId, taskId } = {}) {
  return (it) =>
    pattern.test(it.type) && (!projectId || it.project_id === projectId) && (!taskId || it.task_id === taskId);
}

/** @param {AbortSignal} until */
export function follow(until) {
  let current = new AbortController();
  const restart = () => {
    current.abort();
    current = new AbortController();
    if (!document.hidden) stayConnected(AbortSignal.any([until, current.signal]));
  };
  document.addEventListener("visibilitychange", restart, { signal: until });
  addEventListener("online", restart, { signal: until });
  restart();
}

/** @param {Api.EventReply | null} event */
export function announce(event) {
  for (const listener of [...listeners]) listener(event);
}

/** @param {AbortSignal} until */
async function stayConnected(until) {
  let failures = 0;
  while (!until.aborted) {
    await read(until, () => {
      failures = 0;
      connection.isCutOff = false;
      announce(null);
      redraw();
    });
    if (until.aborted) return;
    connection.isCutOff = failures > 0;
    redraw();
    const delay = RETRY_DELAYS[Math.min(failures++, RETRY_DELAYS.length - 1)];
    await new Promise((resolve) => setTimeout(resolve, delay));
  }
}

/**
 * Reads one connection until it ends, breaks or falls silent.
 * @param {AbortSignal} until
 * @param {() => void} connected
 */
async function read(until, connected) {
  const silence = new AbortController();
  const watch = () => setTimeout(() => silence.abort(), LONGEST_SILENCE);
  let timer = watch();
  const signal = AbortSignal.any([until, silence.signal]);
  const reply = await open("GET", "/events", { signal }).catch(() => null);
  const reader = reply?.body?.pipeThrough(new TextDecoderStream()).getReader();
  if (reader) connected();
  let rest = "";
  while (reader) {
    const piece = await reader.read().catch(() => null);
    if (!piece || piece.done) break;
    clearTimeout(timer);
    timer = watch();
    const lines = (rest + piece.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) {
      if (line.startsWith("data: ")) announce(JSON.parse(line.slice("data: ".length)));
    }
  }
  clearTimeout(timer);
}
