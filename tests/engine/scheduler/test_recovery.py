"""A daemon that is killed or stopped loses nothing, and repeats nothing that had finished."""

import resource
import shlex
from pathlib import Path

import pytest

from tests.support.steps import command, gate, lane, rows, step
from tests.support.waiting import alive, eventually


def test_after_kill_9_the_old_process_is_gone_and_the_step_runs_again_without_using_a_retry(daemon, latch):
    held = latch()
    with daemon.stream("/events") as frames:
        task_id = daemon.create(command("first", "echo once >> log"), command("held", held.hold))
        before = [next(frames)["data"] for _ in range(3)]
    old = held.reached()
    daemon.kill()
    assert alive(old)
    daemon.start()
    assert not alive(old)
    held.reached(2)
    held.open()
    task = daemon.wait(task_id)
    assert rows(task, "failure_reason") == [
        ("first", "succeeded", None),
        ("held", "interrupted", "interrupted"),
        ("held", "succeeded", None),
    ]
    assert Path(task["worktree_path"], "log").read_text() == "once\n"
    everything = daemon.history()
    with daemon.stream("/events", before[-1]["id"]) as frames:
        after = [next(frames)["data"] for _ in range(len(everything) - len(before))]
    assert before + after == everything
    assert [event["id"] for event in everything] == list(range(1, len(everything) + 1))


def test_recovery_finds_a_step_that_cleared_its_environment(daemon, latch):
    held = latch()
    daemon.create(command("hidden", f"exec env -i /bin/sh -c {shlex.quote(held.hold)}"))
    old = held.reached()
    eventually(lambda: daemon.task(1)["steps"][0]["pid"])
    daemon.crash_and_restart()
    assert not alive(old)


def test_a_graceful_stop_ends_steps_and_the_next_start_carries_on(daemon, latch):
    held = latch()
    task_id = daemon.create(command("held", held.hold))
    old = held.reached()
    with daemon.stream("/events") as frames:
        daemon.stop()
        events = [frame["event"] for frame in frames]
    assert events == ["daemon.shutting_down", "step.finished", "task.state_changed"]
    assert not alive(old)
    held.open()
    assert rows(daemon.start().wait(task_id)) == [("held", "interrupted"), ("held", "succeeded")]


def test_a_gate_and_a_requested_pause_survive_a_crash(daemon, latch):
    held = latch()
    gated = daemon.run(gate())
    pausing = daemon.create(command("held", held.hold))
    held.reached()
    daemon.act(pausing, "pause")
    daemon.crash_and_restart()
    assert daemon.wait(pausing)["state"] == "paused"
    assert rows(daemon.after(gated, "approve")) == [("gate", "approved")]


def test_a_crash_inside_an_iteration_resumes_at_that_step_of_that_iteration(daemon, latch):
    held = latch()
    body = [
        command("note", "echo {{ loop.item }} >> log"),
        command("held", f"[ $VINCENT_LOOP_INDEX != 2 ] || {{ {held.hold}; }}"),
    ]
    task_id = daemon.create(step("loop", "each", for_each=["a", "b", "c"], steps=body))
    held.reached()
    assert daemon.task(task_id)["loop"] == {
        "driver": "for_each",
        "iteration": 2,
        "max_iterations": 10,
        "item": "b",
    }
    daemon.kill()
    held.open()
    task = daemon.start().wait(task_id)
    assert Path(task["worktree_path"], "log").read_text() == "a\nb\nc\n"
    assert [it for it in rows(task, "iteration") if it[1] != "succeeded"] == [("held", "interrupted", 2)]


def test_a_crash_inside_a_group_reruns_only_what_had_not_finished(daemon, latch):
    held = latch()
    task_id = daemon.create(
        step("parallel", "both", steps=[command("quick", "echo x >> log"), command("held", held.hold)])
    )
    held.reached()
    daemon.until(task_id, lambda task: ("quick", "succeeded") in rows(task))
    daemon.kill()
    held.open()
    task = daemon.start().wait(task_id)
    assert sorted(rows(task)) == [("held", "interrupted"), ("held", "succeeded"), ("quick", "succeeded")]
    assert Path(task["worktree_path"], "log").read_text() == "x\n"


def fan_out():
    return step(
        "fan_out", "spread", lanes=[lane(name, command("edit", f"echo {name} >> {name}")) for name in "ab"]
    )


def assert_joined_once(daemon, task):
    assert task["state"] == "done"
    assert [it["lane_id"] for it in daemon.get(f"/tasks?parent_id={task['id']}")] == ["a", "b"]
    merges = daemon.repository.git("log", "--merges", "--reverse", "--format=%s", task["branch_name"])
    assert merges == "Merge lane 'a' of task 2\nMerge lane 'b' of task 3"
    assert [daemon.repository.git("show", f"{task['branch_name']}:{name}") for name in "ab"] == ["a", "b"]


def test_a_crash_while_lanes_are_being_spawned_makes_none_twice(daemon, latch):
    committing, checking_out = latch(), latch()
    daemon.configure(max_parallel_tasks=1)
    daemon.repository.hook("pre-commit", committing.hold)
    daemon.repository.hook("post-checkout", f"case $PWD in */worktrees/2) {checking_out.hold};; esac")
    task_id = daemon.create(command("dirty", "echo x > shared"), fan_out())
    for held in (committing, checking_out):
        held.reached()
        daemon.crash_and_restart()
        held.open()
    assert_joined_once(daemon, daemon.wait(task_id))


def test_a_crash_inside_a_join_merges_each_lane_once(daemon, latch):
    held = latch()
    daemon.repository.hook("pre-merge-commit", f"[ ! -e b ] || {{ {held.hold}; }}")
    task_id = daemon.create(fan_out())
    held.reached()
    daemon.crash_and_restart()
    held.open()
    task = daemon.wait(task_id)
    assert rows(task) == [("spread", "interrupted"), ("spread", "succeeded")]
    assert_joined_once(daemon, task)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux's prlimit")
def test_a_step_that_ends_on_a_full_disk_is_recorded_when_there_is_room_and_does_not_run_again(daemon, latch):
    held = latch()
    task_id = daemon.create(command("deploy", held.hold))
    shell = held.reached()
    eventually(lambda: daemon.task(task_id)["steps"][0]["pid"])
    draft = daemon.draft(gate())
    room = resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    held.open()
    eventually(lambda: not alive(shell))
    assert daemon.request("POST", "/tasks", draft).error["code"] == "insufficient_storage"
    assert daemon.task(task_id)["state"] == "running"
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, room)
    assert (rows(daemon.wait(task_id)), len(held.arrivals)) == ([("deploy", "succeeded")], 1)


def test_deleting_the_transcripts_harms_no_later_task(daemon):
    (daemon.data_dir / "transcripts").rmdir()
    assert daemon.run(command("it", "true"))["state"] == "done"
