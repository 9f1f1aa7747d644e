"""Has a schedule start a machine again and again, kills the daemon at random, and audits what is left."""

import random
import threading
import time
from contextlib import suppress
from http.client import HTTPException

from tests.bench import audit
from tests.support.steps import command, step
from tests.support.waiting import eventually

_CHECK = 'git rev-parse HEAD^{tree} >> "$HOME/checked"'
_STATES = [
    command("work", "touch work-$VINCENT_TASK_ID", next="hear"),
    step("wait", "hear", poke=True, next="route"),
    step("branch", "route", when=[{"if": "steps.hear.output < 2", "goto": "work"}], else_="test"),
    command("test", "test {{ steps.ready is defined }} = true", next={"succeeded": "nap", "failed": "ready"}),
    step("wait", "ready", poll="true", next="test"),
    step("wait", "nap", for_="20ms", next="land"),
    step("merge", "land", next="tell"),
    step("notify", "tell", message="Landed", next="over"),
    step("end", "over"),
]
_PATH = "work hear route work hear route test ready test nap land tell".split()


def run(daemon, seed, kills):
    """Gives the tasks. Nobody acts on them, but for a script that sends each two pokes until it is heard."""
    rng = random.Random(seed)
    first_commit = daemon.repository.commit({".vincent/project.yaml": f"check: {_CHECK}"})
    machine = step("machine", "tend", initial="work", states=_STATES)
    trigger = daemon.post("/triggers", name="often", every="1s", max_per_day=1000, task=daemon.draft(machine))
    at, poked = f"/triggers/{trigger['id']}", set()

    def poke():
        """Whether every task has archived itself."""
        for task in (open_tasks := daemon.get("/tasks")):
            assert task["state"] != "blocked", task["block_message"]
            for number in (it for it in (1, 2) if (task["id"], it) not in poked):
                daemon.act(task["id"], "poke", data=number, request_id=str(number))
                poked.add((task["id"], number))
        return not open_tasks

    for _ in range(kills):
        killer = threading.Timer(rng.uniform(0.02, 1.0), daemon.kill)
        killer.start()
        with suppress(OSError, HTTPException):
            while True:
                poke()
                time.sleep(0.05)
        killer.join()
        daemon.start()
    daemon.patch(at, enabled=False)
    eventually(poke)
    tasks = [daemon.task(it["id"]) for it in daemon.get("/tasks?archived=all")]
    _audit(daemon, tasks, daemon.get(at), first_commit)
    return tasks


def _audit(daemon, tasks, trigger, first_commit):
    history = daemon.history()
    fired = [
        it["payload"]["task_id"]
        for it in history
        if it["type"] == "trigger.fired" and it["payload"]["task_id"]
    ]
    made = [it for it in trigger["firings"] if it["outcome"] == "created"]
    assert tasks
    assert set(fired) == {task["id"] for task in tasks}
    assert len({it["due_at"] for it in made}) == len({it["task_id"] for it in made}) == len(made)
    for task in tasks:
        own = [it for it in history if it.get("task_id") == task["id"]]
        moves = daemon.get(f"/tasks/{task['id']}/machine")["transitions"]
        assert [it["state"] for it in moves] == _PATH
        assert [it["payload"]["seq"] for it in own if it["type"] == "machine.transition"] == [
            it["seq"] for it in moves
        ]
        assert [run["output"] for run in task["steps"] if run["step_type"] == "wait"] == [1, 2, None, None]
        assert [it["type"] for it in own].count("task.notified") == 1
        assert task["outcome"] == "merged"
        assert daemon.repository.git("ls-tree", "main", f"work-{task['id']}")
    audit.events(daemon)
    audit.merges(daemon, tasks, first_commit)
    audit.leftovers(daemon)
