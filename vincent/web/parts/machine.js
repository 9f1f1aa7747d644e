/** A machine as a column of states, with an arrow beside it for each edge. */

import { h } from "../core/dom.js";

/**
 * @typedef {object} State
 * @property {string} name
 * @property {string} kind
 * @property {Api.MachineEdge[]} edges
 * @property {Child} picture
 * @property {boolean} [is_current]
 * @property {boolean} [is_visited]
 */

const ROW = 52;
const TRACK = 9;
const MOST_TRACKS = 10;

/**
 * The edges of a state, as its workflow's file has them.
 * @param {import("./graph.js").Step} state
 * @returns {Api.MachineEdge[]}
 */
export function edgesOf({ type, when, next, else: otherwise }) {
  if (type === "branch") {
    const cases = when.map((/** @type {{ if: string, goto: string }} */ it) => ({
      label: `if ${it.if}`,
      goto: it.goto,
    }));
    return [...cases, { label: "else", goto: otherwise }];
  }
  if (typeof next === "string") return [{ label: "", goto: next }];
  return Object.entries(next ?? {}).map(([label, goto]) => ({ label, goto }));
}

/**
 * @param {State[]} states
 * @param {{ state: string, goto: string }} [taken] the transition that led to the current state
 */
export function machine(states, taken) {
  const arrows = onTracks(states);
  const width = (Math.max(-1, ...arrows.map((it) => it.track)) + 1) * TRACK + 12;
  const arrow = (/** @type {(typeof arrows)[number]} */ { from, to, track }) => {
    const [x, leaves, arrives] = [width - 12 - track * TRACK, (from + 0.5) * ROW + 6, (to + 0.5) * ROW - 6];
    const turn = Math.sign(arrives - leaves) * 5;
    const isTaken = states[from].name === taken?.state && states[to].name === taken.goto;
    const line = `M${width} ${leaves}H${x + 3}q-5 0 -5 ${turn}V${arrives - turn}q0 ${turn} 5 ${turn}H${width - 1}`;
    return h("path", { class: isTaken && "is-taken", d: `${line}m-4 -3.5l4 3.5l-4 3.5` });
  };
  return h(
    "div.machine",
    h("svg", { width, height: states.length * ROW, "aria-hidden": "true" }, arrows.map(arrow)),
    h("ol.grow", states.map(row)),
  );
}

/** @param {State} state */
function row({ name, kind, edges, picture, is_current, is_visited }) {
  const ways = edges.map(({ label, goto }) => `${label} → ${goto}`.trim()).join(", ");
  return h(
    "li.bar",
    {
      key: name,
      class: is_visited === false && "ahead",
      "aria-current": is_current ? "step" : null,
      style: { height: `${ROW}px` },
    },
    h("span.node-mark", picture),
    h(
      "div.node-body",
      h("div.node-name.cut", name, " ", h("small", kind.replace("_", " "))),
      h("div.node-about", { title: ways }, ways),
    ),
  );
}

/**
 * An arrow for each pair of states that an edge joins. The short ones lie nearest, and none overlap on a track.
 * @param {State[]} states
 */
function onTracks(states) {
  const rows = new Map(states.map((it, at) => [it.name, at]));
  const pairs = states.flatMap((state, from) =>
    [...new Set(state.edges.map((it) => rows.get(it.goto) ?? from))].map((to) => ({ from, to })),
  );
  /** @type {{ from: number, to: number, track: number, top: number, bottom: number }[]} */
  const placed = [];
  for (const { from, to } of pairs.sort((a, b) => Math.abs(a.to - a.from) - Math.abs(b.to - b.from))) {
    const [top, bottom] = [from + 0.1, to - 0.1].sort((a, b) => a - b);
    const used = new Set(placed.filter((it) => it.top <= bottom && top <= it.bottom).map((it) => it.track));
    let track = 0;
    while (used.has(track) && track < MOST_TRACKS - 1) track++;
    placed.push({ from, to, track, top, bottom });
  }
  return placed;
}
