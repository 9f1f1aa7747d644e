"""Best of N."""

import json

from tests.support import claude
from tests.support.reviewing import answers, finding
from tests.support.steps import agent, command, lane, rows, step


def best_of(*lanes, **merge):
    return step("fan_out", "tries", lanes=list(lanes), merge={"strategy": "rank", **merge})


def writes(name, lines=1, *more):
    return lane(name, command("edit", f"seq {lines} > {name}"), *more)


def files(daemon, task):
    return daemon.repository.git("ls-tree", "--name-only", task["branch_name"]).split()


def test_of_five_lanes_the_right_one_alone_lands_and_a_restart_does_not_rank_again(daemon, latch):
    held = latch()
    daemon.repository.hook("pre-merge-commit", held.hold)
    daemon.script_agent(
        """grep Candidate >> "$HOME/judged"; echo '{"ranking": ["long", "short"], "rationale": "Fuller."}'"""
    )
    crashes, idle = (
        lane("crashes", command("edit", "touch crashes; kill -9 $$")),
        lane("idle", command("edit", "true")),
    )
    tries = best_of(
        crashes, idle, writes("red"), writes("short"), writes("long", 5), check="test ! -e red", judge={}
    )
    task_id = daemon.create(tries)
    held.reached()
    daemon.crash_and_restart()
    held.open()
    task = daemon.wait(task_id)
    comparison = task["comparison"]
    assert (task["state"], files(daemon, task), task["verification"]) == (
        "done",
        ["README", "long"],
        "passed",
    )
    assert (comparison["ranked_by"], comparison["rationale"], comparison["winner"]) == ("judge", "Fuller.", 6)
    assert {it["lane_id"]: it["out_because"] for it in comparison["ranking"][2:]} == {
        "idle": "changed nothing",
        "crashes": "did not finish (nonzero_exit)",
        "red": "failed its check",
    }
    assert (daemon.home / "judged").read_text() == "Candidate short:\nCandidate long:\n"
    assert [it["type"] for it in daemon.history()].count("task.compared") == 1
    assert "wins" in daemon.cli("task", "compare", task_id).stdout
    assert daemon.act(task_id, "archive")["state"] == "archived"


def test_verification_counts_first_then_findings_then_size_and_a_failed_judge_changes_nothing(daemon):
    daemon.script_agent(answers(finding("faulted")), "critic")
    daemon.script_agent("echo I like them all.", "vague")
    verify, review = command("test", "true", verify=True), step("review", "review", block_on="none")
    lanes = [
        writes("unchecked"),
        writes("faulted", 1, verify, review),
        writes("big", 9, verify),
        writes("small", 3, verify),
    ]
    task = daemon.run(best_of(*lanes, judge={"agent": "vague"}), step("merge", "land"))
    assert [it["lane_id"] for it in task["comparison"]["ranking"]] == ["small", "big", "faulted", "unchecked"]
    assert (task["comparison"]["ranked_by"], task["comparison"]["rationale"]) == (
        "mechanical",
        "small has the smaller diff",
    )
    assert daemon.repository.git("ls-tree", "--name-only", "main").split() == ["README", "small"]


def test_with_no_winner_nothing_is_merged_and_a_retry_starts_every_lane_again(daemon):
    task = daemon.run(best_of(writes("a"), writes("b"), check="test $VINCENT_TASK_ID = 5"))
    assert (task["block_reason"], task["comparison"]["winner"], files(daemon, task)) == (
        "lane_failed",
        None,
        ["README"],
    )
    assert files(daemon, daemon.after(task, "retry")) == ["README", "b"]


def test_run_tries_two_agents_has_the_better_reviewed_and_mended_and_lands_it(daemon):
    daemon.script_agent("echo broken > code", "weak")
    daemon.script_agent("if grep -q Wrong; then echo works well > code; else echo works > code; fi", "able")
    daemon.script_agent(
        f"if grep -q well code; then {answers()}; else {answers(finding('code'))}; fi", "critic"
    )
    flags = ["--check", "grep works code", "--best-of", "weak,able", "--review", "critic", "--merge"]
    done = daemon.cli("run", "Write it", *flags)
    assert (done.returncode, (daemon.repository.path / "code").read_text()) == (0, "works well\n"), (
        done.stdout
    )
    assert daemon.repository.git("log", "--format=%s", "main").split("\n") == ["Write it", "Change files"]
    kinds = {json.loads(line)["type"] for line in daemon.cli("task", "journal", 1).stdout.splitlines()}
    assert {"parallel.compared", "review.panel"} <= kinds
    assert "from 2 up" in daemon.cli("run", "x", "--best-of", "1").stderr


def test_the_winners_agent_and_model_mend_and_its_findings_are_the_tasks_own(daemon):
    daemon.script_agent("true", "idle")
    daemon.script_agent("echo $VINCENT_MODEL >> code", "able")
    daemon.script_agent(answers(finding("code")), "critic")
    review = step("review", "review", reviewers=[{"agent": "critic"}], block_on="none")
    work = agent("work", "Write")
    task = daemon.run(best_of(lane("a", work), lane("b", work, review, agent="able", model="big")))
    (found,) = daemon.get("/tasks/1/findings")["findings"]
    daemon.act(task["id"], f"findings/{found['finding_id']}/fix")
    assert rows(daemon.wait(task["id"]), "agent", "model")[-1] == ("follow_up", "succeeded", "able", "big")


def test_a_lane_that_meets_the_budget_waits_for_it_to_be_raised(daemon):
    claude.install(daemon, claude.HEAR, claude.say(claude.init(), claude.result(1)))
    tries = best_of(*(lane(it, agent("work", "Write")) for it in "ab"))
    task_id = daemon.create(agent("plan", "Think"), tries, max_task_cost_usd=1)
    daemon.until(task_id, lambda task: task.get("children", {}).get("by_state") == {"blocked": 2})
    assert daemon.task(2)["block_reason"] == "cost_limit"
