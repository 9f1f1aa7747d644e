"""Drives random workflows with random actions, kills the daemon at random, and audits what is left."""

import random
import threading
import time
from contextlib import suppress
from http.client import HTTPException

from tests.bench import audit
from tests.support.random_workflows import Author
from tests.support.steps import step
from tests.support.waiting import eventually
from vincent.model.states import SETTLED

_BODIES = {
    "steer": {"text": "hurry"},
    "repair": {"prompt": "true"},
    "follow_up": {"run": "true"},
    "archive": {"force": True},
    "revise": {"text": "true"},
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
        daemon.repository.commit({".vincent/project.yaml": f"check: {audit.CHECK}"})
        self._first_commit = daemon.repository.git("rev-parse", "main")
        self._project_id = daemon.project_id
        self._start_up = 0.0
        self.kills = 0

    def run(self, kills):
        """Gives the tasks."""
        while self.kills < kills:
            killer = threading.Timer(self._rng.uniform(0.05, 1.2), self._kill)
            killer.start()
            with suppress(OSError, HTTPException):
                while True:
                    self._meddle()
            killer.join()
            self._restart()
        eventually(self._nudge, patience=90 + kills)
        tasks = [self._daemon.until(it["id"], _is_still) for it in self._tasks("&archived=all")]
        assert self._acknowledged.items() <= {task["id"]: task["title"] for task in tasks}.items()
        audit.attempts(self._daemon, tasks)
        audit.events(self._daemon)
        audit.merges(self._daemon, tasks, self._first_commit)
        audit.leftovers(self._daemon)
        return tasks

    def _kill(self):
        self._daemon.kill()
        self.kills += 1

    def _restart(self):
        """Now and then it is killed once more, while it starts or recovers."""
        if self._rng.random() < 0.25:
            with self._daemon.launch():
                time.sleep(self._rng.uniform(0.5, 1) * self._start_up)
                self._kill()
        began = time.monotonic()
        self._daemon.start()
        self._start_up = time.monotonic() - began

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
        assert task["block_reason"] in audit.EXPECTED, task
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


def _is_still(task):
    return all(run["finished_at"] for run in task["steps"])
