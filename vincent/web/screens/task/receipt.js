/** The receipt: what was checked and on which content, the proof, the review, and how lanes compared. */

import { link } from "../../core/address.js";
import { get } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { counted, duration, firstFew, label, moment, price, tokens } from "../../core/format.js";
import { badge, copyable, facts, scrollingPage, section, table } from "../../parts/controls.js";
import { loaded, notice } from "../../parts/notices.js";
import { actionButton } from "../../tasks/actions.js";
import { leftBehind } from "../../tasks/merge.js";
import { place } from "../../tasks/revise.js";
import { castsDoubt, checksBadge, findingBadge, verdictBadge, verdictTone } from "../../tasks/status.js";
import { metric } from "./metric.js";

const MOST_ROWS = 50;
/** @type {Record<string, [question: string, hopedFor: string]>} */
const TRIALS = {
  clean: ["In a fresh checkout", "passed"],
  original_tests: ["With the base's tests and harness", "passed"],
  without_change: ["Without the change to the code", "failed"],
  sabotage: ["With the changed files broken", "failed"],
  baseline: ["On the base", ""],
};
/** @type {Record<string, string>} */
const CHECKS = {
  passed: "The last check saw exactly this content.",
  failed: "The latest run of a check failed.",
  unverified: "The content has changed since it was checked.",
  not_applicable: "No check has run.",
};

/** @type {OpenTaskTab} */
export function receipt(scope, page) {
  const made = scope.resource(() => get(`/tasks/${page.id}/receipt`), page.isChangedBy);
  const parts = (/** @type {Api.ReceiptReply} */ it) => [
    it.metrics.map((one) => section(`Metric of ${one.step_id}`, metric(one, page.id))),
    section(
      ["Proof", actionButton("prove", page.task, page.context, "small")],
      it.proof
        ? proof(it.proof, page.id)
        : h("p.muted", "A proof finds out whether the checks pass because of the change. This task has none."),
    ),
    section(["Checks", actionButton("check", page.task, page.context, "small")], checks(it)),
    it.comparison && section("How the lanes compare", ranking(it.comparison)),
    it.review && section("Review", review(it.review, page.id)),
    section("Merge", landing(it)),
  ];
  return { view: () => scrollingPage(loaded(made, parts)) };
}

/**
 * @param {Api.ProofReply} it
 * @param {number} taskId
 */
function proof(it, taskId) {
  const isPatch = ["tests_changed", "tests_only"].includes(it.verdict);
  const tone = (/** @type {string} */ line) => isPatch && { "+": "good", "-": "bad" }[line[0]];
  const trial = (/** @type {Api.TrialReply} */ { name, outcome, duration_s, run_id, task_id }) => {
    const [question, hopedFor] = TRIALS[name] ?? ["", ""];
    return [
      [h("a", { href: link(`tasks/${task_id}`, { run: run_id }) }, label(name)), h("div", h("small", question))],
      badge(label(outcome), hopedFor && (outcome === hopedFor ? "good" : "warn")),
      label(hopedFor),
      duration(duration_s * 1000),
    ];
  };
  const trials = it.trials.filter(({ name }) => name !== "hunk");
  const untested =
    it.hunks &&
    `${it.untested.length} of ${counted(it.hunks.total, "hunk")}${it.hunks.not_reached ? `, and ${it.hunks.not_reached} not reached in time` : ""}`;
  return [
    !it.current && notice("warn", "This proof is out of date: it was about an earlier change."),
    h(
      "div.verdict",
      { class: it.current && verdictTone(it.verdict) },
      h("b", label(it.verdict)),
      h("p", it.summary, it.accepted && " A person has accepted this verdict."),
    ),
    trials.length > 0 && table("Trials", ["Trial", "Outcome", "Hoped for", "Time"], trials.map(trial)),
    it.evidence &&
      h(
        "pre",
        { tabindex: 0 },
        it.evidence.split("\n", 400).map((line) => h("div", { class: tone(line) }, line || " ")),
      ),
    facts([
      ["Untested", untested && h("a", { href: link(`tasks/${taskId}/review`) }, untested)],
      ["Code", firstFew(it.paths.code)],
      ["Tests", firstFew(it.paths.test)],
      ["Harness", firstFew(it.paths.harness)],
    ]),
  ];
}

/** @param {Api.ReceiptReply} it */
function checks(it) {
  /** @type {[string, string[]][]} */
  const doubts = [
    ["Changed since the check", it.changed_since_check],
    ["A failing check turned green through tests alone", it.test_only_paths],
    ["Files that git does not ignore appeared during a check", it.added_during_check],
  ];
  const row = (/** @type {Api.VerificationReply} */ run) => [
    h("code", run.command),
    badge(label(run.outcome), run.outcome === "passed" ? "good" : run.latest ? "bad" : ""),
    run.saw_final_tree ? "This content" : h("code", run.tree_before.slice(0, 12)),
    duration(run.duration_s * 1000),
  ];
  return [
    h(
      "p",
      checksBadge(it.verification, Boolean(it.proof?.current && castsDoubt(it.proof.verdict))),
      " ",
      CHECKS[it.verification],
    ),
    doubts.map(([said, paths]) => paths.length > 0 && notice("warn", `${said}: ${firstFew(paths)}`)),
    leftBehind(it),
    it.verifications.length > 0 &&
      table("Runs of the checks", ["Check", "Outcome", "Ran on", "Time"], it.verifications.slice(-MOST_ROWS).map(row)),
  ];
}

/** @param {Api.ComparisonReply} it */
function ranking(it) {
  const row = (/** @type {Api.CandidateReply} */ lane) => [
    h("a", { href: link(`tasks/${lane.task_id}/review`) }, lane.lane_id),
    lane.agent,
    h("span.row", checksBadge(lane.verification), verdictBadge(lane.proof)),
    lane.blocking_findings,
    lane.lines_changed,
    price(lane.cost_usd),
    lane.task_id === it.winner ? badge("Wins", "good") : lane.out_because,
  ];
  return [
    table("Lanes", ["Lane", "Agent", "Evidence", "Blocking", "Lines", "Cost", "Outcome"], it.ranking.map(row)),
    h("p.muted", it.ranked_by === "judge" && "The judge: ", it.rationale),
  ];
}

/**
 * @param {Api.ReviewReply} it
 * @param {number} taskId
 */
function review(it, taskId) {
  const votes = it.panels.at(-1)?.reviewers ?? [];
  const tones = { pass: "good", block: "bad", abstain: "warn" };
  const finding = (/** @type {Api.FindingReply} */ one) => [
    findingBadge(one),
    h("a", { href: link(`tasks/${taskId}/review`) }, one.title),
    h("code", place(one.location)),
  ];
  return [
    it.freshness === "stale" && notice("warn", "The files have changed since the review."),
    votes.map((vote) =>
      h(
        "p",
        badge(label(vote.verdict), tones[vote.verdict]),
        " ",
        h("b", vote.reviewer),
        " ",
        vote.summary || vote.error,
      ),
    ),
    it.findings.length > 0 &&
      table("Findings", ["Severity", "Finding", "Where"], it.findings.slice(-MOST_ROWS).map(finding)),
  ];
}

/** @param {Api.ReceiptReply} it */
function landing({ merged, base_sha, end_tree, cost, revert, uncommitted }) {
  const short = (/** @type {string | null} */ sha) => sha && h("code", sha.slice(0, 12));
  return [
    merged && !merged.checked && notice("warn", "It landed with no check to run."),
    facts([
      [
        "Merged",
        merged
          ? [`Into ${merged.remote ?? merged.into} as `, short(merged.sha), ` (${merged.method}), ${moment(merged.at)}`]
          : "Not yet",
      ],
      ["Base", short(base_sha)],
      ["Tree", end_tree && [short(end_tree), uncommitted && ", of which some is not committed yet"]],
      ["Cost", price(cost.usd, cost.usd_partial)],
      ["Tokens", tokens(cost)],
      ["To revert", revert.command && copyable(revert.command)],
    ]),
  ];
}
