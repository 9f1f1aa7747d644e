/** How a task or an attempt stands, in a few words, a tone and an icon. */

import { h } from "../core/dom.js";
import { duration, label, moment } from "../core/format.js";
import { badge, externalLink } from "../parts/controls.js";
import { icon } from "../parts/icons.js";

/** @typedef {{ text: string, tone: string, icon: string }} Status */

/** @type {Record<string, [tone: string, icon: string]>} */
const STATES = {
  queued: ["", "clock"],
  running: ["info", "running"],
  awaiting_children: ["info", "running"],
  awaiting_input: ["warn", "question"],
  awaiting_gate: ["warn", "gate"],
  blocked: ["bad", "failed"],
  paused: ["warn", "paused"],
  done: ["good", "done"],
  aborted: ["", "stopped"],
  archived: ["", "archive"],
  succeeded: ["good", "passed"],
  approved: ["good", "passed"],
  failed: ["bad", "failed"],
  rejected: ["bad", "failed"],
  interrupted: ["warn", "paused"],
  skipped: ["", "stopped"],
  stopped: ["", "stopped"],
};
/** @type {Record<string, [text: string, tone: string, icon: string]>} */
const CHECKS = {
  passed: ["Checks passed", "good", "check"],
  failed: ["Checks failed", "bad", "close"],
  unverified: ["Unverified", "warn", "warning"],
  not_applicable: ["Unchecked", "warn", "warning"],
};
/** @type {Record<string, string>} */
const VERDICT_TONES = { proven: "good", tests_only: "", not_applicable: "", unproven: "warn", inconclusive: "warn" };
/** @type {Record<string, string>} For a pull request's checks and its review. */
const PULL_WORDS = {
  pending: "CI running",
  passed: "green",
  failed: "red",
  approved: "approved",
  changes_requested: "changes asked",
};

export const SETTLED = ["done", "aborted", "archived"];

/**
 * @param {string} state
 * @returns {Status}
 */
export function stateStatus(state) {
  const [tone, picture] = STATES[state] ?? ["", "ring"];
  return { text: label(state), tone, icon: picture };
}

/**
 * A done task gets a tick only if its checks pass and its proof casts no doubt on that.
 * @param {Api.TaskSummary} task
 * @returns {Status}
 */
export function taskStatus(task) {
  const plain = stateStatus(task.state);
  if (task.ask && task.state === "archived") return { text: "Question", tone: "", icon: "comment" };
  if (SETTLED.includes(task.state) && task.merged) {
    return task.has_unmerged_work
      ? { text: "Unmerged work", tone: "warn", icon: "merge" }
      : { text: "Merged", tone: "merged", icon: "merge" };
  }
  if (task.pause_requested) return { ...plain, text: "Pausing" };
  if (task.merging && ["queued", "running"].includes(task.state)) return { ...plain, text: "Merging" };
  if (task.state !== "done") return plain;
  if (task.outcome === "no_changes") return { text: "No changes", tone: "", icon: "done" };
  if (task.conflicts) return { text: "Conflicts", tone: "warn", icon: "warning" };
  if (task.verification === "failed") return { text: "Done", tone: "bad", icon: "failed" };
  const isSound = task.verification === "passed" && !task.proof_outdated && !castsDoubt(task.proof);
  return isSound ? { ...plain, icon: "passed" } : { ...plain, tone: "warn" };
}

/**
 * A proof that succeeded has only reached a verdict, which may be a bad one.
 * @param {Api.StepRunReply} run
 * @returns {Status}
 */
export function runStatus(run) {
  const plain = stateStatus(run.state);
  if (run.step_type === "manual" && run.state === "running") return stateStatus("awaiting_gate");
  if (run.step_type === "pull_request" && run.state === "stopped") return { ...plain, text: "Waits" };
  if (run.step_type === "trial" && run.state !== "running") return { text: "", tone: "", icon: "done" };
  const verdict = run.step_type === "prove" && run.state === "succeeded" && run.result_summary.split(":")[0];
  if (verdict)
    return { text: label(verdict), tone: verdictTone(verdict), icon: castsDoubt(verdict) ? "warning" : "shield" };
  return run.failure_reason ? { ...plain, text: label(run.failure_reason) } : plain;
}

/** @param {Status} it */
export function statusBadge(it) {
  return badge(it.text, it.tone, it.icon);
}

/** @param {Status} it */
export function statusIcon(it) {
  return icon(it.icon, it.tone || "muted");
}

/** @param {string | null} verdict */
export function castsDoubt(verdict) {
  return verdict !== null && !["proven", "tests_only", "not_applicable"].includes(verdict);
}

/** @param {string} verdict */
export function verdictTone(verdict) {
  return VERDICT_TONES[verdict] ?? "bad";
}

/** @param {string | null} verdict */
export function verdictBadge(verdict) {
  if (!verdict || verdict === "not_applicable") return null;
  return badge(label(verdict), verdictTone(verdict), castsDoubt(verdict) ? "warning" : "shield");
}

/**
 * @param {string | null} verification
 * @param {boolean} [isInDoubt]
 */
export function checksBadge(verification, isInDoubt = false) {
  const [text, tone, picture] = CHECKS[verification ?? "not_applicable"];
  return badge(text, isInDoubt && tone === "good" ? "" : tone, picture);
}

/**
 * A finding's severity, or why that no longer counts.
 * @param {Api.FindingReply} finding
 */
export function findingBadge({ resolution, pre_existing, severity }) {
  if (resolution) return badge(label(resolution.disposition), "", "check");
  return pre_existing
    ? badge("Pre-existing")
    : badge(label(severity), { block: "bad", warn: "warn", nit: "" }[severity]);
}

/**
 * What is known of a task's work: its checks, its proof and its pull request.
 * @param {Api.TaskSummary} task
 */
export function evidence(task) {
  const isResting = !["queued", "running", "awaiting_input", "awaiting_children"].includes(task.state);
  const isChecked = task.verification && task.verification !== "not_applicable";
  const needsCheck = task.state === "done" && task.outcome !== "no_changes" && !task.joins_parent;
  return [
    isResting &&
      (isChecked || needsCheck) &&
      checksBadge(task.verification, task.proof_outdated || castsDoubt(task.proof)),
    isResting && !(task.proof === "failed" && task.verification === "failed") && verdictBadge(task.proof),
    isResting && task.proof_outdated && badge("Proof out of date", "warn", "warning"),
    task.pull_request && pullRequest(task.pull_request),
    task.unpushed && badge("Not pushed", "warn"),
  ];
}

/** @param {Api.PullRequestReply} pull */
function pullRequest(pull) {
  const isOpen = pull.state === "open";
  const words = isOpen ? [PULL_WORDS[pull.checks], PULL_WORDS[pull.review]] : [pull.state];
  const isBad =
    pull.state === "closed" || (isOpen && (pull.checks === "failed" || pull.review === "changes_requested"));
  const sign = pull.url.includes("/-/merge_requests/") ? "!" : "#"; // On GitLab, #1 would be an issue.
  const text = [`${sign}${pull.number}`, ...words].filter(Boolean).join(" · ");
  return externalLink(pull.url, badge(text, isBad ? "bad" : isOpen ? "info" : "merged", "pull"));
}

/**
 * What a task that has not finished is doing, or waits for.
 * @param {Api.TaskSummary} task
 */
export function activity(task) {
  if (SETTLED.includes(task.state)) return "";
  const asked = task.pending_input;
  if (asked) return asked.permission ? `Permission: ${asked.permission.summary}` : (asked.questions?.[0]?.text ?? "");
  if (task.block_reason) return label(task.block_reason);
  if (task.waits_for_time && task.admit_not_before) {
    return `Waits until ${moment(task.admit_not_before)}`;
  }
  if (task.waits_for) return `Waits for ${task.waits_for}`;
  if (task.queued_reason === "dependency") return `Waits for ${(task.after ?? []).map((it) => `#${it}`).join(", ")}`;
  if (task.queued_reason) {
    return label(task.queued_reason) + (task.admit_not_before ? ` until ${moment(task.admit_not_before)}` : "");
  }
  return [progress(task), task.state === "running" && task.status_message].filter(Boolean).join(" · ");
}

/** @param {Api.TaskSummary} task */
function progress(task) {
  if (task.checking || task.revising) return task.proving ? "Proving" : task.checking ? "Checking" : "Revising";
  if (task.current_step >= task.step_total) return label(task.step_name);
  const pass = task.loop ? `, pass ${task.loop.iteration}` : "";
  return `Step ${task.current_step + 1} of ${task.step_total}: ${task.step_name}${pass}`;
}

/** @param {Api.TaskSummary} task */
export function worked(task) {
  const running = task.working_since ? Date.now() - Date.parse(task.working_since) : 0;
  const total = task.worked_ms + running;
  return task.started_at ? duration(running ? total - (total % 1000) : total) : "";
}

/** @param {Api.StepRunReply} run */
export function took(run) {
  if (run.duration_ms !== null) return duration(run.duration_ms);
  const since = Date.now() - Date.parse(run.started_at);
  return run.state === "running" ? duration(since - (since % 1000)) : "";
}

/** @param {Api.StepRunReply} run */
export function runName(run) {
  const pass = run.iteration ? ` [${run.loop_item ?? run.iteration}]` : "";
  return `${run.step_name}${pass}${run.attempt > 1 && run.step_type !== "trial" ? `, attempt ${run.attempt}` : ""}`;
}

/** @param {{ id: number }} task */
export function number(task) {
  return h("span.task-number", `#${task.id}`);
}
