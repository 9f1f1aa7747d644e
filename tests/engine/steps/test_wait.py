"""Waits, pokes and notifications."""

import json
import shutil
import time
from pathlib import Path

from tests.support import scripted
from tests.support.steps import agent, command, gate, rows, step
from tests.support.waiting import alive, eventually


def waiting(daemon, task_id, rows_so_far=0):
    return daemon.until(
        task_id, lambda it: it["queued_reason"] == "waiting" and len(it["steps"]) >= rows_so_far
    )


def test_a_wait_holds_no_slot_and_keeps_its_time_through_a_kill_and_a_pause(site):
    site.configure(max_parallel_tasks=1)
    daemon = site.start()
    long = daemon.create(step("wait", "rest", for_="2h"))
    due = waiting(daemon, long)["admit_not_before"]
    short = daemon.run(step("wait", "nap", for_="50ms"), step("wait", "past", until="2020-01-01 09:00"))
    assert rows(short) == [("nap", "succeeded"), ("past", "succeeded")]
    daemon.crash_and_restart()
    daemon.act(long, "pause")
    daemon.act(long, "resume")
    task = waiting(daemon, long)
    assert task["admit_not_before"] == due
    assert task["steps"] == []
    assert daemon.cli("task", "poke", long).stdout == f"Task {long} is poked, and its wait is over.\n"
    assert daemon.wait(long)["state"] == "done"


def test_until_takes_a_cron_expression_in_a_time_zone(daemon):
    task = waiting(daemon, daemon.create(step("wait", "rest", until="0 9 * * mon", timezone="Asia/Kolkata")))
    due = time.strptime(task["admit_not_before"], "%Y-%m-%dT%H:%M:%SZ")
    assert (due.tm_wday, due.tm_hour, due.tm_min) == (0, 3, 30)


def test_each_poke_ends_one_wait_in_order_whether_it_comes_before_or_during_it(daemon):
    body = [
        step("wait", "hear", poke=True),
        command("say", "echo {{ steps.hear.result }} {{ steps.hear.output.n }}"),
    ]
    task = daemon.run(gate(), step("loop", "thrice", count=3, steps=body))
    assert daemon.act(task["id"], "poke", message="first", data={"n": 1}, request_id="a")["poke"] == "kept"
    assert (
        daemon.act(task["id"], "poke", message="first", data={"n": 1}, request_id="a")["poke"] == "repeated"
    )
    daemon.act(task["id"], "poke", message="second", data={"n": 2})
    daemon.crash_and_restart()
    assert daemon.task(task["id"])["kept_pokes"] == 2
    daemon.act(task["id"], "approve")
    assert waiting(daemon, task["id"], 5)["waits_for"] == "a poke"
    assert daemon.cli("task", "poke", task["id"], "$(third)", "--data", '{"n": 3}').returncode == 0
    said = [run["result_summary"] for run in daemon.wait(task["id"])["steps"] if run["step_id"] == "say"]
    assert said == ["first 1", "second 2", "$(third) 3"]
    assert daemon.request("POST", f"/tasks/{task['id']}/poke", {}).error["details"] == {"state": "done"}
    never = daemon.run(gate())
    assert daemon.request("POST", f"/tasks/{never['id']}/poke", {}).error["details"] == {"reason": "no_wait"}


def test_failed_polls_add_no_rows_or_events_and_the_one_that_passes_gives_the_result(daemon):
    poll = "echo . >>~/polls; test -e ~/ready && echo {{ task.title }} || { echo not yet >&2; exit 3; }"
    task_id = daemon.create(
        step("wait", "ci", poll=poll, every="10ms"), command("say", "echo {{ steps.ci.result }}")
    )

    def polls():
        return (daemon.home / "polls").read_text().count(".")

    daemon.until(task_id, lambda it: "exited with status 3: not yet" in it.get("waits_for", ""))
    events, before = len(daemon.history()), polls()
    eventually(lambda: polls() > before + 3)
    assert len(daemon.history()) == events + 1  # That one is the history's own.
    shutil.rmtree(daemon.task(task_id)["worktree_path"])
    (daemon.home / "ready").touch()
    task = daemon.wait(task_id)
    assert rows(task, "result_summary") == [("ci", "succeeded", "A task"), ("say", "succeeded", "A task")]


def test_a_poll_is_ended_by_a_poke_by_a_cancel_and_by_the_next_daemon(daemon, latch):
    for end in (
        lambda it: daemon.act(it, "poke"),
        lambda it: daemon.act(it, "cancel"),
        lambda _: daemon.crash_and_restart(),
    ):
        held = latch()
        task_id = daemon.create(step("wait", "ci", poll=held.hold))
        pid = held.reached()
        end(task_id)
        eventually(lambda pid=pid: not alive(pid))
    held.reached(2)
    held.open()
    assert daemon.wait(task_id)["state"] == "done"


def test_a_timeout_fails_the_step_and_a_retry_waits_anew(daemon):
    task = daemon.run(step("wait", "ci", poll="sleep 600", timeout="100ms"))
    assert task["block_reason"] == "timeout"
    assert "gave up after 100ms of waiting for `sleep 600` to pass" in task["block_message"]
    assert rows(daemon.after(task, "retry"), "attempt") == [("ci", "failed", 1), ("ci", "failed", 2)]
    assert daemon.after(task, "skip")["state"] == "done"


def test_changes_that_are_asked_for_during_a_wait_are_made_at_once_and_the_wait_goes_on(site):
    daemon = scripted.install(site).start()
    task_id = daemon.create(agent("work", "touch one"), step("wait", "rest", for_="2h"))
    due = waiting(daemon, task_id)["admit_not_before"]
    daemon.act(task_id, "revise", text="touch two")
    task = waiting(daemon, task_id, 2)
    assert Path(task["worktree_path"], "two").exists()
    assert task["admit_not_before"] == due


def test_a_notify_step_reaches_the_notifiers_whatever_states_they_are_for_and_stays_in_the_journal(site):
    site.configure(
        notify={"on": [], "command": ["/bin/sh", "-c", 'cat >"$HOME/next"; mv "$HOME/next" "$HOME/told"']}
    )
    daemon = site.start()
    task = daemon.run(step("notify", "tell", message="{{ task.title }} is red", level="error"))
    eventually((daemon.home / "told").exists)
    told = json.loads((daemon.home / "told").read_text())
    assert (told["message"], told["level"], told["task"]["id"]) == ("A task is red", "error", task["id"])
    journal = [
        json.loads(it) for it in daemon.request("GET", f"/tasks/{task['id']}/journal").body.splitlines()
    ]
    assert [it["message"] for it in journal if it["type"] == "machine.notify"] == ["A task is red"]
