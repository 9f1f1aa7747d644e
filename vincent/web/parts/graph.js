/** A workflow's steps as a graph from top to bottom. A task adds how each step stands. */

import { h } from "../core/dom.js";
import { icon } from "./icons.js";
import { edgesOf, machine } from "./machine.js";

/** @typedef {Record<string, any>} Step A step or a lane, with the keys of the workflow's file. */
/**
 * @typedef {object} Progress
 * @property {(step: Step) => { icon: string, tone: string, below: Child } | undefined} of
 * @property {(state: Step) => { is_current: boolean, is_visited: boolean }} state of a machine
 * @property {(step: Step) => Child} lanes a fan-out's lanes, once they are tasks
 */

const MOST_DRAWN = 100; // Of one list of steps or lanes.

/** @type {Record<string, string>} */
const PICTURES = {
  agent: "agent",
  command: "terminal",
  commit: "commit",
  merge: "merge",
  sync: "branch",
  pull_request: "pull",
  review: "eye",
  prove: "shield",
  manual: "gate",
  condition: "question",
  break: "stopped",
  parallel: "lanes",
  fan_out: "lanes",
  loop: "loop",
  include: "workflow",
  wait: "clock",
  notify: "send",
  machine: "loop",
  branch: "question",
  end: "done",
};

/** @param {string} type */
export function pictureOf(type) {
  return icon(PICTURES[type]);
}

/**
 * @param {Step[]} steps
 * @param {Progress} [progress]
 * @param {number} [around] the step to keep in sight, if there are too many to draw
 * @returns {Child}
 */
export function graph(steps, progress, around = 0) {
  const from = Math.max(Math.min(around - MOST_DRAWN / 2, steps.length - MOST_DRAWN), 0);
  const after = steps.length - from - MOST_DRAWN;
  return h(
    "ol.graph",
    from > 0 && h("li.muted", `${from} earlier steps`),
    steps.slice(from, from + MOST_DRAWN).map((step) => node(step, progress)),
    after > 0 && h("li.muted", `${after} more steps`),
  );
}

/**
 * @param {Step} step
 * @param {Progress} [progress]
 */
function node(step, progress) {
  const status = progress?.of(step);
  return h(
    "li.node",
    { key: step.id, class: progress && !status && "ahead" },
    h("span.node-mark", { class: status?.tone }, icon(status?.icon ?? PICTURES[step.type])),
    h(
      "div.node-body",
      h("div.node-name", step.name || step.id),
      h(
        "div.node-about",
        about(step)
          .filter((it) => it !== (step.name || step.id))
          .join(" · "),
      ),
      !progress && (step.run ?? step.check) && h("code.cut", step.run ?? `check: ${step.check}`),
      status?.below,
      inside(step, progress),
    ),
  );
}

/** @param {Step} step */
function about(step) {
  return [
    step.type === "manual" ? "gate" : step.type?.replace("_", " "),
    step.workflow,
    step.agent,
    step.model,
    step.count && `up to ${step.count} times`,
    step.for_each && `for each of ${step.for_each}`,
    step.metric && `${step.metric.goal === "min" ? "lowers" : "raises"} ${step.metric.run}`,
    step.type === "wait" &&
      (step.poke ? "for a poke" : step.for ? `for ${step.for}` : `until ${step.until ?? step.poll}`),
    step.initial && `from ${step.initial}`,
    step.output && `gives ${step.output.map((/** @type {Step} */ it) => it.name).join(", ")}`,
    step.project && `in ${step.project}`,
    step.needs && `needs ${step.needs.join(", ")}`,
    step.merge?.strategy === "rank" && "keeps the best",
    step.allow_failure && "may fail",
    step.if && `if ${step.if}`,
  ].filter(Boolean);
}

/**
 * @param {Step} step
 * @param {Progress} [progress]
 * @returns {Child}
 */
function inside(step, progress) {
  if (step.type === "parallel") {
    return h(
      "div.branches",
      step.steps.slice(0, MOST_DRAWN).map((/** @type {Step} */ it) => h("div.branch", graph([it], progress))),
    );
  }
  if (step.states) {
    const state = (/** @type {Step} */ it) => ({
      name: it.id,
      kind: it.type,
      edges: edgesOf(it),
      picture: pictureOf(it.type),
      ...progress?.state(it),
    });
    return machine(step.states.map(state));
  }
  if (step.type === "fan_out" && (step.lanes || step.lane)) {
    const lane = (/** @type {Step} */ it) =>
      h(
        "div.branch",
        h("div.node-about", [it.id ? `lane ${it.id}` : "each lane", ...about(it)].join(" · ")),
        it.steps && graph(it.steps),
      );
    return progress?.lanes(step) || h("div.branches", (step.lanes ?? [step.lane]).slice(0, MOST_DRAWN).map(lane));
  }
  return step.steps && h("div.branch.repeats", graph(step.steps, progress));
}
