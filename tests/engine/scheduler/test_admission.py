"""Admission: priorities, the two caps, dependencies and free disk."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.support.repository import Repository
from tests.support.steps import command, gate, step


def admissions(daemon):
    moves = (it for it in daemon.history() if it["type"] == "task.state_changed")
    return [it["task_id"] for it in moves if it["payload"]["to"] == "running"]


def other_project(daemon):
    return daemon.post("/projects", path=str(Repository(daemon.home / "other", daemon.env).path))["id"]


def test_200_tasks_created_at_once_all_finish_and_neither_cap_is_exceeded(daemon):
    daemon.configure(max_parallel_tasks=5)
    capped, free = daemon.project_id, other_project(daemon)
    daemon.patch(f"/projects/{capped}", max_parallel_tasks=3)
    owners = [capped] * 200 + [free] * 20
    with ThreadPoolExecutor(50) as pool:
        ids = list(pool.map(lambda owner: daemon.create(command("it", "true"), project_id=owner), owners))
    assert {daemon.wait(task_id)["state"] for task_id in ids} == {"done"}
    assert len(set(daemon.repository.branches())) == 201
    running, most_in_all, most_in_capped = Counter(), 0, 0
    for event in (it for it in daemon.history() if it["type"] == "task.state_changed"):
        running[event["project_id"]] += (event["payload"]["to"] == "running") - (
            event["payload"]["from"] == "running"
        )
        most_in_all, most_in_capped = max(most_in_all, running.total()), max(most_in_capped, running[capped])
    assert most_in_all <= 5
    assert most_in_capped <= 3


def test_the_caps_are_filled_and_a_full_project_holds_up_no_other(daemon, latch):
    held = latch()
    daemon.configure(max_parallel_tasks=3)
    daemon.patch(f"/projects/{daemon.project_id}", max_parallel_tasks=2)
    other = other_project(daemon)
    for owner in [daemon.project_id] * 3 + [other] * 2:
        daemon.create(command("held", held.hold), project_id=owner)
    held.reached(3)
    assert admissions(daemon) == [1, 2, 4]
    daemon.configure(max_parallel_tasks=4)
    held.reached(4)
    assert admissions(daemon) == [1, 2, 4, 5]


def test_the_highest_priority_goes_first_and_then_the_oldest(daemon, latch):
    held = latch()
    daemon.configure(max_parallel_tasks=1)
    daemon.create(command("held", held.hold))
    held.reached()
    ids = [daemon.create(command("it", "true"), priority=priority) for priority in (0, 5, 5, -1, 0)]
    daemon.patch(f"/tasks/{ids[4]}", priority=9)
    assert daemon.request("PATCH", "/tasks/1", {"priority": 1}).error["details"] == {"state": "running"}
    held.open()
    daemon.wait(ids[3])
    assert admissions(daemon) == [1, ids[4], ids[1], ids[2], ids[0], ids[3]]


def test_a_task_waits_for_all_that_it_comes_after(daemon):
    first, second = daemon.run(gate()), daemon.run(gate())
    waiting = daemon.create(command("it", "true"), after=[first["id"], second["id"]])
    daemon.after(first, "approve")
    assert daemon.run(command("unrelated", "true"))["state"] == "done"
    assert (daemon.task(waiting)["state"], daemon.task(waiting)["queued_reason"]) == ("queued", "dependency")
    daemon.act(second["id"], "approve")
    assert daemon.wait(waiting)["state"] == "done"


def test_an_aborted_dependency_blocks_and_skip_runs_without_it(daemon):
    first = daemon.run(gate())
    waiting = daemon.create(command("it", "true"), after=[first["id"]], stack=True)
    daemon.act(first["id"], "cancel")
    task = daemon.wait(waiting)
    assert task["block_reason"] == "dependency_failed"
    assert daemon.after(task, "retry")["block_reason"] == "dependency_failed"
    task = daemon.after(task, "skip")
    assert (task["state"], task["base_branch"], task["steps"][0]["state"]) == ("done", "main", "succeeded")


def test_a_skip_keeps_a_task_stacked_on_one_that_has_been_reopened(daemon):
    first = daemon.run(command("work", "echo below > below"), gate())
    waiting = daemon.create(command("it", "cat below"), after=[first["id"]], stack=True)
    daemon.act(first["id"], "cancel")
    assert f"vincent task retry {waiting}" in daemon.wait(waiting)["block_message"]
    daemon.act(first["id"], "reopen")
    assert daemon.act(waiting, "skip")["queued_reason"] == "dependency"
    daemon.after(daemon.after(first, "resume"), "approve")
    assert daemon.wait(waiting)["steps"][0]["result_summary"] == "below"


def test_a_stacked_task_starts_from_its_dependencys_work_committed_or_not(daemon):
    below = daemon.create(
        command("one", "echo 1 > one"), step("commit", "save"), command("two", "echo 2 > two")
    )
    task = daemon.run(command("read", "cat one two"), after=[below], stack=True)
    assert task["steps"][0]["result_summary"] == "1\n2"
    assert (task["base_branch"], task["merge_into"]) == (daemon.task(below)["branch_name"], "main")


def test_a_task_stacked_on_one_that_left_nothing_starts_from_that_ones_base(daemon):
    below = daemon.run(command("nothing", "true"))
    daemon.act(below["id"], "archive")
    task = daemon.run(command("it", "true"), after=[below["id"]], stack=True)
    assert (task["state"], Path(task["worktree_path"], "README").exists()) == ("done", True)


def test_nothing_starts_while_the_disk_is_low(daemon):
    daemon.configure(min_free_disk="999999TB")
    task_id = daemon.create(command("it", "true"))
    assert daemon.until(task_id, lambda task: task["queued_reason"])["queued_reason"] == "disk_low"
    daemon.configure(min_free_disk="0")
    assert daemon.wait(task_id)["state"] == "done"
