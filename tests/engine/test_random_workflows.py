"""Random valid workflows, with random failures, actions and crashes, never stick or move illegally."""

import itertools
import random
from collections import Counter

import pytest

from tests.support.steps import agent, command, gate, lane, step
from tests.support.waiting import eventually
from vincent.model.states import SETTLED, TRANSITIONS

TASKS = 12
BODIES = {
    "steer": {"text": "hurry"},
    "repair": {"prompt": "mend"},
    "follow_up": {"run": "true"},
    "archive": {"force": True},
}


class Author:
    def __init__(self, rng):
        self._rng = rng
        self._ids = (f"s{number}" for number in itertools.count())

    def steps(self, depth=0):
        kinds = [self._process] * 4 + [self._gate, self._condition, self._parallel, self._loop]
        kinds += [lambda: self._fan_out(depth)] if depth < 2 else []
        return [self._rng.choice(kinds)() for _ in range(self._rng.randint(1, 4 - depth))]

    def _guard(self):
        return self._rng.choice(["true"] * 4 + ["false", "step.attempt < 2", "loop.index == 1", "task.title"])

    def _maybe_guard(self):
        return {"if_": self._guard()} if self._rng.random() < 0.25 else {}

    def _process(self):
        script = self._rng.choice(
            [
                "true",
                "echo $VINCENT_TASK_ID > shared",
                "false",
                "test $VINCENT_STEP_ATTEMPT -gt 1",
                "sleep 0.05",
            ]
        )
        keys = {
            "max_retries": self._rng.randint(0, 1),
            "allow_failure": self._rng.random() < 0.2,
            **self._maybe_guard(),
        }
        keys |= {"retry_backoff": "10ms"} if self._rng.random() < 0.2 else {}
        return self._rng.choice([command, agent])(next(self._ids), script, **keys)

    def _gate(self):
        return gate(next(self._ids), **self._maybe_guard())

    def _condition(self, kind="condition"):
        return step(kind, next(self._ids), if_=self._guard())

    def _parallel(self):
        return step(
            "parallel", next(self._ids), steps=[self._process() for _ in range(3)], **self._maybe_guard()
        )

    def _loop(self):
        body = [self._process(), self._condition(self._rng.choice(["condition", "break"])), self._process()]
        ending = self._rng.choice(["succeed", "block"])
        return step("loop", next(self._ids), count=2, on_exhausted=ending, steps=body, **self._maybe_guard())

    def _fan_out(self, depth):
        lanes = [lane(name, *self.steps(depth + 1), **self._maybe_guard()) for name in "ab"]
        return step("fan_out", next(self._ids), lanes=lanes, max_retries=self._rng.randint(0, 1))


@pytest.mark.parametrize("seed", range(3))
def test_every_task_settles_through_legal_transitions(daemon, seed):
    rng = random.Random(seed)
    daemon.script_agent('eval "$(head -n 1 | grep -v mend)"')
    for _ in range(TASKS):
        daemon.create(*Author(rng).steps(), priority=rng.randint(0, 2))

    def act(task, action):
        assert daemon.request("POST", f"/tasks/{task['id']}/{action}", BODIES.get(action)).status in (
            200,
            409,
        )

    for turn in range(120):
        if tasks := daemon.get("/tasks?include_children=true"):
            task = rng.choice(tasks)
            gentle = [it for it in task["available_actions"] if it not in ("cancel", "archive")]
            act(task, rng.choice(gentle if gentle and rng.random() < 0.93 else task["available_actions"]))
        if turn == 60:
            daemon.crash_and_restart()

    def nudge_to_the_end():
        unsettled = [it for it in daemon.get("/tasks?include_children=true") if it["state"] not in SETTLED]
        for task in unsettled:
            assert task["block_reason"] != "internal_error"
            if action := {"blocked": "skip", "awaiting_gate": "approve", "paused": "resume"}.get(
                task["state"]
            ):
                act(task, action)
        return not unsettled

    eventually(nudge_to_the_end)
    ids = [task["id"] for task in daemon.get("/tasks?include_children=true&archived=all")]
    for task in (
        daemon.until(it, lambda task: all(run["finished_at"] for run in task["steps"])) for it in ids
    ):
        successes = Counter(
            (run["step_index"], run["step_id"])
            for run in task["steps"]
            if run["state"] == "succeeded" and not run["iteration"] and run["step_id"] != "__repair"
        )
        assert set(successes.values()) <= {1}, task
    states = {}
    for event in daemon.history():
        if event["type"] == "task.created":
            states[event["task_id"]] = event["payload"]["state"]
        elif event["type"] == "task.state_changed":
            before, after = event["payload"]["from"], event["payload"]["to"]
            assert before == states[event["task_id"]]
            assert any(after in destinations for destinations in TRANSITIONS[before].values())
            states[event["task_id"]] = after
