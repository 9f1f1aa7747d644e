"""Holds what a soak's daemon recorded against what its steps themselves wrote down."""

import sqlite3
from collections import Counter
from contextlib import closing

from tests.support.waiting import eventually
from vincent.model.states import TRANSITIONS
from vincent.process import census

# It fails on one tree in eight, and notes the others.
CHECK = 'git rev-parse HEAD^{tree} | grep -v "^[01]" >> "$HOME/checked"'
# What the random workflows and actions bring about. Any other reason is a kill's doing.
EXPECTED = {
    None,
    *"nonzero_exit agent_error condition_error loop_limit rejected canceled interrupted".split(),
    *"merge_conflict lane_failed check_failed".split(),
}

_ASKED_FOR = ("__repair", "__check", "__prove")


def attempts(daemon, tasks):
    runs = {
        f"{task['id']} {run['step_id']} {run['iteration']} {run['attempt']}": run
        for task in tasks
        for run in task["steps"]
    }
    starts = Counter(_noted(daemon, "starts"))
    assert (set(starts.values()), starts.keys() - runs.keys()) == ({1}, set())
    assert _noted(daemon, "overlaps") == []
    assert [run for run in runs.values() if run["failure_reason"] not in EXPECTED] == []
    witnessed = {
        key
        for key, run in runs.items()
        if run["step_type"] in ("agent", "command") and run["step_id"].startswith("s")
    }
    assert {key for key in witnessed if runs[key]["state"] == "succeeded"} <= set(_noted(daemon, "ends"))
    for task in tasks:
        # A retry makes an exhausted loop's last pass again, and a person can ask again for the rest.
        own = (
            run for run in task["steps"] if run["step_id"] not in _ASKED_FOR and run["step_name"] != "revise"
        )
        once = (run for run in own if not run["iteration"] and run["step_type"] != "trial")
        finished = set()
        for run in sorted(once, key=lambda run: run["id"]):
            assert (run["step_index"], run["step_id"]) not in finished, task
            if run["state"] == "succeeded":
                finished.add((run["step_index"], run["step_id"]))


def events(daemon):
    history, states = daemon.history(), {}
    assert [event["id"] for event in history] == list(range(1, len(history) + 1))
    for event in history:
        if event["type"] == "task.created":
            states[event["task_id"]] = event["payload"]["state"]
        elif event["type"] == "task.state_changed":
            before, after = event["payload"]["from"], event["payload"]["to"]
            assert before == states[event["task_id"]], event
            assert any(after in destinations for destinations in TRANSITIONS[before].values()), event
            states[event["task_id"]] = after


def merges(daemon, tasks, first_commit):
    git = daemon.repository.git
    roots = {task["id"] for task in tasks if task["parent_task_id"] is None}
    told = [it for it in daemon.history() if it["type"] == "task.merged" and it["task_id"] in roots]
    landed = git("rev-list", f"{first_commit}..main").split()
    assert sorted(it["payload"]["sha"] for it in told) == sorted(landed)
    # Nothing that follows a merge changes a file, so a second landing could only repeat the first.
    assert [task_id for task_id, times in Counter(it["task_id"] for it in told).items() if times > 1] == []
    assert set(git("log", "--format=%T", f"{first_commit}..main").split()) <= set(_noted(daemon, "checked"))
    for task_id in (it["task_id"] for it in told):
        if wrote := _noted(daemon, f"own-{task_id}"):
            assert set(wrote) <= set(git("show", f"main:own-{task_id}").split())
    assert git("status", "--porcelain") == ""


def leftovers(daemon):
    """Stops the daemon."""

    def strays():
        ours = [it.pid for it in census.take(f"VINCENT_DATA_DIR={daemon.data_dir}", 0) if it.marked]
        return set(ours) - {daemon.pid}

    eventually(lambda: not strays())
    assert list((daemon.repository.path / ".git").rglob("*.lock")) == []
    daemon.stop()
    with closing(sqlite3.connect(daemon.data_dir / "vincent.db")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert db.execute("PRAGMA foreign_key_check").fetchall() == []


def _noted(daemon, name):
    path = daemon.home / name
    return path.read_text().splitlines() if path.exists() else []
