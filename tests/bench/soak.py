"""Drives random workflows with random actions, kills the daemon at random, and audits what is left."""

import argparse
import random
import shutil
import sqlite3
import tempfile
import threading
import time
from collections import Counter
from contextlib import closing, suppress
from http.client import HTTPException
from pathlib import Path

from tests.support.daemon import BUILT, Daemon
from tests.support.random_workflows import Author
from tests.support.steps import step
from tests.support.waiting import eventually
from vincent.model.states import SETTLED, TRANSITIONS
from vincent.process import census

_BODIES = {
    "steer": {"text": "hurry"},
    "repair": {"prompt": "true"},
    "follow_up": {"run": "true"},
    "archive": {"force": True},
}
_ONWARD = {"blocked": "skip", "awaiting_gate": "approve", "paused": "resume"}
_MOST_UNSETTLED = 12


class Soak:
    def __init__(self, daemon, seed):
        self._daemon = daemon
        self._rng = random.Random(seed)
        self._acknowledged = {}
        daemon.script_agent('eval "$(head -n 1)"')
        daemon.configure(max_parallel_tasks=4)
        self._project_id = daemon.project_id

    def run(self, kills):
        """Gives the number of tasks."""
        for _ in range(kills):
            killer = threading.Timer(self._rng.uniform(0.05, 1.2), self._daemon.kill)
            killer.start()
            with suppress(OSError, HTTPException):
                while True:
                    self._meddle()
            killer.join()
            self._daemon.start()
        eventually(self._nudge, patience=90 + kills)
        tasks = [self._daemon.until(it["id"], _is_still) for it in self._tasks("&archived=all")]
        self._audit_tasks(tasks)
        self._audit_events()
        self._audit_merges(tasks)
        self._audit_leftovers()
        return len(tasks)

    def _tasks(self, query=""):
        return self._daemon.get(f"/tasks?include_children=true{query}")

    def _meddle(self):
        daemon, rng, tasks = self._daemon, self._rng, self._tasks()
        unsettled = [task for task in tasks if task["state"] not in SETTLED]
        if len(unsettled) < _MOST_UNSETTLED:
            steps = Author(rng).steps() + [step("merge", "land")] * (rng.random() < 0.4)
            title = f"Task {rng.getrandbits(64)}"
            self._acknowledged[daemon.create(*steps, title=title, priority=rng.randint(0, 2))] = title
        elif (roll := rng.random()) < 0.004:
            daemon.post("/daemon/backup", dir=str(daemon.home / "backups"), keep=2)
        elif roll < 0.015:
            daemon.post("/maintenance/gc")
        else:
            task = rng.choice(unsettled if roll < 0.9 else tasks)
            gentle = [it for it in task["available_actions"] if it not in ("cancel", "pause", "steer")]
            if offered := gentle if rng.random() < 0.97 else task["available_actions"]:
                self._act(task, rng.choice(offered))
            time.sleep(0.01)

    def _act(self, task, action):
        assert task["block_reason"] != "internal_error", task
        response = self._daemon.request("POST", f"/tasks/{task['id']}/{action}", _BODIES.get(action))
        assert response.status in (200, 409), response.body
        return response.status == 200

    def _nudge(self):
        """Whether all have settled. A block that no skip gets past is retried."""
        unsettled = [task for task in self._tasks() if task["state"] not in SETTLED]
        for task in (it for it in unsettled if it["state"] in _ONWARD):
            if not self._act(task, _ONWARD[task["state"]]):
                self._act(task, "retry")
        return not unsettled

    def _audit_tasks(self, tasks):
        assert self._acknowledged.items() <= {task["id"]: task["title"] for task in tasks}.items()
        starts = Counter((self._daemon.home / "starts").read_text().splitlines())
        recorded = {
            f"{it['id']} {run['step_id']} {run['iteration']} {run['attempt']}"
            for it in tasks
            for run in it["steps"]
        }
        assert (set(starts.values()), starts.keys() - recorded) == ({1}, set())
        assert not (self._daemon.home / "overlaps").exists()
        for task in tasks:
            # A retry makes an exhausted loop's last pass again, and repairs can be repeated.
            once = (run for run in task["steps"] if not run["iteration"] and run["step_id"] != "__repair")
            finished = set()
            for run in sorted(once, key=lambda run: run["id"]):
                assert (run["step_index"], run["step_id"]) not in finished, task
                if run["state"] == "succeeded":
                    finished.add((run["step_index"], run["step_id"]))

    def _audit_events(self):
        history, states = self._daemon.history(), {}
        assert [event["id"] for event in history] == list(range(1, len(history) + 1))
        for event in history:
            if event["type"] == "task.created":
                states[event["task_id"]] = event["payload"]["state"]
            elif event["type"] == "task.state_changed":
                before, after = event["payload"]["from"], event["payload"]["to"]
                assert before == states[event["task_id"]], event
                assert any(after in destinations for destinations in TRANSITIONS[before].values()), event
                states[event["task_id"]] = after

    def _audit_merges(self, tasks):
        roots = {task["id"] for task in tasks if task["parent_task_id"] is None}
        told = [
            it["payload"]["sha"]
            for it in self._daemon.history()
            if it["type"] == "task.merged" and it["task_id"] in roots
        ]
        assert sorted(told) == sorted(self._daemon.repository.git("rev-list", "main").split()[:-1])
        assert self._daemon.repository.git("status", "--porcelain") == ""

    def _audit_leftovers(self):
        daemon = self._daemon

        def strays():
            ours = [it.pid for it in census.take(f"VINCENT_DATA_DIR={daemon.data_dir}", 0) if it.marked]
            return set(ours) - {daemon.pid}

        eventually(lambda: not strays())
        assert list((daemon.repository.path / ".git").rglob("*.lock")) == []
        daemon.stop()
        with closing(sqlite3.connect(daemon.data_dir / "vincent.db")) as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            assert db.execute("PRAGMA foreign_key_check").fetchall() == []


def _is_still(task):
    return all(run["finished_at"] for run in task["steps"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="./build.sh soak", description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    directory = Path(tempfile.mkdtemp(prefix="vincent-soak-"))
    print(f"Working in {directory}, which stays if the audit fails.", flush=True)
    with closing(Daemon(directory, BUILT)) as site:
        count = Soak(site.start(), options.seed).run(options.kills)
    shutil.rmtree(directory)
    print(f"{count} tasks came through {options.kills} kills, and the audit found nothing.")
