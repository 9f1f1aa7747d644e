/** The task's workflow as a live graph, with each step's attempts and lanes. */

import { link, parameter } from "../../core/address.js";
import { get } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { ofType } from "../../core/events.js";
import { scrollingPage } from "../../parts/controls.js";
import { graph } from "../../parts/graph.js";
import { loaded } from "../../parts/notices.js";
import { runStatus, stateStatus, statusIcon, taskStatus, took } from "../../tasks/status.js";

/** @typedef {import("../../parts/graph.js").Step} Step */

const MOST_ATTEMPTS = 6; // The last ones of a step. The conversation has them all.

/** @type {OpenTaskTab} */
export function steps(scope, page) {
  const drawn = stepGraph(scope, page);
  return { view: () => scrollingPage(drawn()) };
}

/**
 * @param {Scope} scope
 * @param {TaskPage} page
 */
export function stepGraph(scope, page) {
  /** @type {Resource<{ steps: Step[] }>} */
  const workflow = scope.resource(() => get(`/tasks/${page.id}/workflow`));
  /** @type {Resource<Api.TaskReply[]>} */
  const lanes = scope.resource(
    () => get("/tasks", { parent_id: page.id, archived: "all" }),
    ofType(/children|state_changed/, { taskId: page.id }),
  );

  /** @param {Api.StepRunReply} run */
  function attempt(run) {
    const status = runStatus(run);
    const name = run.iteration ? `Pass ${run.loop_item ?? run.iteration}` : status.text;
    return h(
      "a.attempt.bar.entry",
      {
        href: link(`tasks/${page.id}`, { run: run.id }),
        "aria-current": parameter("run") === String(run.id) ? "true" : null,
      },
      statusIcon(status),
      h("span.cut.grow", name),
      h("span.muted", took(run)),
    );
  }

  /** @param {Step} step */
  function lanesOf(step) {
    const ids = new Set((step.lanes ?? [{ id: "lane", ...step.lane }]).map((/** @type {Step} */ it) => it.id));
    const writtenAs = (/** @type {Api.TaskReply} */ it) => (step.lane ? it.lane_id?.replace(/-\d+$/, "") : it.lane_id);
    const own = (lanes.value ?? []).filter((it) => ids.has(writtenAs(it))).sort((a, b) => a.id - b.id);
    const lane = (/** @type {Api.TaskReply} */ it) =>
      h(
        "a.attempt.bar.entry",
        { href: link(`tasks/${it.id}`) },
        statusIcon(taskStatus(it)),
        h("span.cut.grow", it.lane_item ?? it.lane_id),
        h("span.muted", it.id === page.task.comparison?.winner ? "Wins" : taskStatus(it).text),
      );
    return own.length > 0 && h("div.branch", own.slice(0, 100).map(lane));
  }

  return () =>
    loaded(workflow, ({ steps: declared }) => {
      const { task } = page;
      const isLater = (/** @type {Api.StepRunReply} */ it) => it.step_index >= task.step_total;
      const key = (/** @type {Api.StepRunReply} */ it) => (isLater(it) ? `${it.step_index} ${it.step_id}` : it.step_id);
      const byStep = Map.groupBy(
        page.runs.filter((it) => it.step_type !== "trial"),
        key,
      );
      // Revisions, merges and other follow-ups are in no workflow.
      const later = [...byStep]
        .filter(([, [run]]) => isLater(run))
        .map(([id, [run]]) => ({ id, name: run.step_name, type: run.step_type }));
      const of = (/** @type {Step} */ step) => {
        const runs = byStep.get(step.id);
        const at = declared.indexOf(step);
        if (runs) return { ...runStatus(runs[runs.length - 1]), below: runs.slice(-MOST_ATTEMPTS).map(attempt) };
        if (at < 0 || at > task.current_step || !task.started_at) return undefined;
        return { ...stateStatus(at < task.current_step ? "succeeded" : task.state), below: null };
      };
      const state = (/** @type {Step} */ it) => ({
        is_current: task.step_name.endsWith(`: ${it.name || it.id}`),
        is_visited: [it, ...(it.steps ?? [])].some(({ id }) => byStep.has(id)),
      });
      return graph([...declared, ...later], { of, state, lanes: lanesOf }, task.current_step);
    });
}
