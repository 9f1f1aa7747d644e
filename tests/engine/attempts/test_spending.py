"""Usage limits, resuming and budgets: nothing is paid for twice, or beyond a cap."""

import json
import time

import pytest

from tests.support import claude
from tests.support.claude import HEAR, init, result, say
from tests.support.reviewing import verdict
from tests.support.steps import agent, command, lane, rows, step
from tests.support.waiting import eventually

FIRST_RUN = '[ "$(wc -l < "$HOME/arguments")" -eq 1 ]'


def quota(daemon):
    return next(it["quota"] for it in daemon.get("/agents")["agents"] if it["name"] == "claude")


def limited_once(daemon, suffix=""):
    limit = result(0.25, is_error=True, result=f"Claude AI usage limit reached{suffix}")
    claude.install(
        daemon, HEAR, say(init()), f"if {FIRST_RUN}; then {say(limit)}; exit 1; fi", say(result(0.75))
    )


def test_a_spent_window_holds_every_task_of_that_agent_until_a_person_drops_the_wait(daemon):
    resets_at = int(time.time()) + 3600
    limited_once(daemon, f"|{resets_at}")
    daemon.script_agent("true", "other")
    first = daemon.until(daemon.create(agent("work", "Paint")), lambda task: task["queued_reason"])
    second = daemon.until(daemon.create(agent("work", "Paint")), lambda task: task["queued_reason"])
    assert (rows(first, "failure_reason"), rows(second)) == ([("work", "interrupted", "usage_limit")], [])
    until = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(resets_at))
    assert {(it["queued_reason"], it["admit_not_before"]) for it in (first, second)} == {
        ("usage_limit", until)
    }
    assert [quota(daemon)[key] for key in ("spent", "resets_at", "resets_at_reported")] == [True, until, True]
    assert daemon.run(agent("work", "Paint", agent="other"))["state"] == "done"
    daemon.act(first["id"], "pause")
    assert (daemon.after(first, "resume")["state"], quota(daemon)) == ("done", None)
    assert [it["payload"]["spent"] for it in daemon.history() if it["type"] == "agent.quota_changed"] == [
        True,
        False,
    ]


def test_a_limit_without_a_reset_time_is_tried_again_and_resumes_paying_only_its_own_share(daemon):
    daemon.configure(usage_limit_recheck_interval="50ms")
    limited_once(daemon)
    task = daemon.run(agent("work", "Paint"))
    assert rows(task, "cost_usd") == [("work", "interrupted", 0.25), ("work", "succeeded", 0.5)]
    assert (task["cost_usd"], claude.option(daemon, "resume")) == (0.75, [None, "s1"])
    assert "Carry on" in claude.prompts(daemon)[1]


def test_a_conversation_that_the_cli_has_lost_starts_afresh_in_the_same_attempt(daemon, latch):
    held = latch()
    lost = result(0, is_error=True, result="No conversation found with session ID: s1")
    claude.install(
        daemon,
        HEAR,
        f'case "$*" in *--resume*) {say(lost)}; exit 1;; esac',
        say(init()),
        held.hold,
        say(result()),
    )
    task_id = daemon.create(agent("work", "Paint"))
    held.reached()
    eventually(lambda: daemon.task(task_id)["steps"][0]["conversation_id"])
    daemon.crash_and_restart()
    held.open()
    assert rows(daemon.wait(task_id)) == [("work", "interrupted"), ("work", "succeeded")]
    assert (claude.option(daemon, "resume"), claude.prompts(daemon)[2]) == ([None, "s1", None], "Paint")


def test_only_continue_from_and_a_follow_up_prompt_carry_a_conversation_on(daemon):
    announce = f'{say(init("ID"))} | sed "s/ID/$VINCENT_STEP_ID$VINCENT_STEP_ATTEMPT/"'
    claude.install(daemon, HEAR, announce, say(result()))
    retried = agent("a", "One", check="test $VINCENT_STEP_ATTEMPT = 2", max_retries=1)
    task = daemon.run(retried, agent("b", "Two"), agent("c", "Three", continue_from="a"))
    daemon.after(task, "follow_up", prompt="Four")
    assert claude.option(daemon, "resume") == [None, None, None, "a2", "c1"]
    assert claude.prompts(daemon)[-2:] == ["Three", "Four"]


def test_a_spent_budget_blocks_agents_until_it_is_raised_and_the_cli_is_told_what_is_left(daemon):
    daemon.configure(max_task_cost_usd=2)
    claude.install(daemon, HEAR, say(init(), result(0.25)))
    task = daemon.run(
        agent("a", "x"), agent("b", "x"), command("free", "true"), agent("c", "x"), max_task_cost_usd=0.5
    )
    assert (task["block_reason"], task["current_step"], len(task["steps"])) == ("cost_limit", 3, 3)
    assert daemon.after(task, "retry")["block_reason"] == "cost_limit"
    assert daemon.request("POST", f"/tasks/{task['id']}/repair", {"prompt": "x"}).error["details"] == {
        "reason": "cost_limit"
    }
    daemon.patch(f"/tasks/{task['id']}", max_task_cost_usd=100)
    assert daemon.after(task, "retry")["state"] == "done"
    assert list(map(float, claude.option(daemon, "max-budget-usd"))) == [0.5, 0.25, 1.5]


def test_a_budget_covers_a_task_and_all_its_lanes(daemon):
    daemon.configure(max_parallel_tasks=1)
    claude.install(daemon, HEAR, say(init(), result(0.25, tokens=600)))
    spread = step("fan_out", "spread", lanes=[lane(it, agent("work", "x")) for it in "ab"])
    task_id = daemon.create(agent("plan", "x"), spread, max_task_tokens=1000)
    children = daemon.until(task_id, lambda task: task.get("children", {}).get("blocked"))["children"]
    blocked = daemon.task(children["blocked"][0])
    assert (blocked["lane_id"], blocked["block_reason"], children["cost_usd"]) == ("b", "cost_limit", 0.25)
    assert "task 1 has used 1200 tokens" in blocked["block_message"]


def test_use_without_a_price_is_never_shown_as_free(daemon):
    claude.install(daemon, HEAR, say(init(), result(1.2)))
    daemon.script_agent("true", "unpriced")
    task = daemon.run(agent("a", "x"), agent("b", "x", agent="unpriced"))
    assert (task["cost_usd"], task["cost_partial"]) == (1.2, True)
    assert "$1.20+" in daemon.cli("task", "ls").stdout


def offers(daemon):
    return [float(it) for it in claude.option(daemon, "max-budget-usd")]


def lanes(*names):
    return step("fan_out", "spread", lanes=[lane(it, agent("work", "x")) for it in names])


@pytest.mark.parametrize(
    "together",
    [
        lanes(*"abc"),
        step("parallel", "all", steps=[agent(it, "x") for it in "abc"]),
        step("review", "review", reviewers=[{"agent": "claude"}] * 3),
    ],
    ids=["lanes", "members", "reviewers"],
)
def test_agents_that_run_at_once_share_what_is_left(daemon, latch, together):
    held = latch()
    wait = f'[ "$VINCENT_STEP_ID" = plan ] || {{ {held.hold}; }}'
    claude.install(
        daemon, HEAR, say(init()), "touch new", wait, say(result(0.25, result=json.dumps(verdict())))
    )
    task_id = daemon.create(agent("plan", "x"), together, max_task_cost_usd=1.75)
    held.reached(3)
    assert offers(daemon) == [1.75, 0.5, 0.5, 0.5]
    held.open()
    assert daemon.wait(task_id)["state"] == "done"


def test_lanes_that_run_in_turn_are_each_offered_all_that_is_left(daemon):
    daemon.configure(max_parallel_tasks=1)
    claude.install(daemon, HEAR, say(init(), result(0.25)))
    assert daemon.run(lanes(*"ab"), max_task_cost_usd=1)["state"] == "done"
    assert offers(daemon) == [1, 0.75]


@pytest.mark.parametrize(("other_cost", "ends"), [(0.125, "done"), (0.5, "blocked")])
def test_a_lane_that_spends_its_share_goes_on_with_what_the_others_leave(daemon, latch, other_cost, ends):
    both, other = latch(), latch()
    stopped = result(0.5, subtype="error_max_budget_usd", is_error=True)
    claude.install(
        daemon,
        HEAR,
        say(init()),
        f'case "$*" in *--resume*) {say(result(0.75))}; exit;; esac',
        both.hold,
        f"if [ $VINCENT_TASK_ID = 2 ]; then {say(stopped)}; exit 1; fi",
        other.hold,
        say(result(other_cost)),
    )
    daemon.create(lanes(*"ab"), max_task_cost_usd=1)
    both.reached(2)
    both.open()
    daemon.until(2, lambda task: rows(task) == [("work", "interrupted")])
    other.open()
    assert daemon.wait(2)["state"] == ends
    assert offers(daemon)[:2] == [0.5, 0.5]
    # It is half of what is left if the other lane, which might run another agent, has not ended yet.
    assert offers(daemon)[2:] in (([0.375], [0.1875]) if ends == "done" else ([],))


def test_a_fork_of_a_lane_keeps_the_budget_of_its_parent(daemon):
    claude.install(daemon, HEAR, say(init(), result(0.25)))
    daemon.run(lanes("a"), max_task_cost_usd=2, max_task_tokens=9000)
    fork = daemon.wait(daemon.act(2, "fork")["id"])
    assert fork["max_task_cost_usd"] == 2
    assert fork["max_task_tokens"] == 9000
    assert offers(daemon) == [2, 2]


def test_a_dollar_cap_warns_of_an_agent_that_reports_no_price(daemon):
    warning = "plain reports no price, so its use does not count against --max-cost"
    claude.install(daemon, HEAR, say(init(), result(0.25)))
    daemon.script_agent("true", "plain")
    assert warning in daemon.cli("run", "x", "--agent", "plain", "--max-cost", 1, "--detach").stderr
    assert daemon.cli("task", "budget", 1, "--max-cost", 2).stderr.endswith(f"{warning}\n")
    assert "plain reports no tokens" in daemon.cli("task", "budget", 1, "--max-tokens", 10).stderr
    for arguments in (("--agent", "plain"), ("--max-cost", 1)):
        done = daemon.cli("run", "x", *arguments)
        assert "no price" not in done.stdout + done.stderr
    spread = step("fan_out", "spread", lanes=[lane("a", agent("work", "x", agent="plain"))])
    assert warning in daemon.post("/tasks", **daemon.draft(spread, max_task_cost_usd=1))["warnings"][0]
    assert "no tokens" in daemon.post("/tasks", **daemon.draft(spread, max_task_tokens=10))["warnings"][0]


def test_an_agent_that_could_report_a_price_and_does_not_is_named_in_the_output(daemon):
    claude.install(daemon, HEAR, say(init(), {"type": "result", "subtype": "success", "result": "Done."}))
    assert "warning: claude reports no price" in daemon.cli("run", "x", "--max-cost", 1).stdout


def test_past_the_daily_budget_agents_of_every_task_wait_for_midnight_or_a_higher_one(daemon):
    claude.install(daemon, HEAR, say(init()), say(result(0.5)))
    daemon.configure(max_daily_cost_usd=0.5)
    assert daemon.run(agent("work", "Paint"))["state"] == "done"
    task = daemon.until(
        daemon.create(command("free", "true"), agent("work", "Paint")), lambda it: it["queued_reason"]
    )
    assert task["queued_reason"] == "daily_budget"
    assert rows(task) == [("free", "succeeded")]
    assert task["admit_not_before"].endswith(":00Z")
    daemon.configure(max_daily_cost_usd=2)
    assert daemon.wait(task["id"])["state"] == "done"
