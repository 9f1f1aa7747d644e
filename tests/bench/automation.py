"""The benchmark's rows for waits, triggers and machines."""

import time
from pathlib import Path

from tests.bench.measuring import amount, cpu_seconds, megabytes, ratio
from tests.support.steps import command, step
from tests.support.waiting import eventually

_WATCHED = 120  # Seconds, so that the daemon's checks of the wall clock are among them.


def waiting(daemon):
    def threads():
        return len(list(Path(f"/proc/{daemon.pid}/task").iterdir()))

    project_id = daemon.project_id
    time.sleep(2)
    idle_memory, idle_threads = megabytes(daemon, "VmRSS"), threads()
    ways = [{"for_": "30d"}, {"until": "0 0 29 2 *"}, {"poke": True}, {"poll": "false", "every": "1d"}]
    for number in range(1000):  # Not with `until`, whose streams would each hold a thread for a while.
        task_id = daemon.create(step("wait", "rest", **ways[number % 4]))
        eventually(lambda task_id=task_id: daemon.task(task_id)["queued_reason"])
    for number in range(100):
        schedule = {"cron": "0 0 29 2 *"} if number % 2 else {"every": "30d"}
        daemon.post(
            "/triggers",
            name=f"t{number}",
            task={"project_id": project_id, "title": "t", "run": {"command": "true"}},
            **schedule,
        )
    time.sleep(2)
    cpu = cpu_seconds(daemon, children=True)
    time.sleep(_WATCHED)
    share = (cpu_seconds(daemon, children=True) - cpu) / _WATCHED
    amount("1,000 waiting tasks and 100 triggers: share of a core", f"{share:.2%}", "1%")
    amount("Their memory, against idle", f"{megabytes(daemon, 'VmRSS')} against {idle_memory}", "+10 MB")
    amount("Their threads, against idle", f"{threads()} against {idle_threads}", "no more")


def transitions(daemon):
    """Each round is a poke, a resumed task, a recorded check and ten transitions."""
    ring = [
        step("wait", "rest", poke=True, next="test"),
        command("test", "true", verify=True, next="s0"),
        *(
            step(
                "branch",
                f"s{n}",
                when=[{"if": "false", "goto": "rest"}],
                else_=f"s{n + 1}" if n < 7 else "rest",
            )
            for n in range(8)
        ),
    ]
    task_id = daemon.create(step("machine", "ring", initial="rest", max_transitions=20_000, states=ring))
    seconds = []
    with daemon.stream(f"/tasks/{task_id}/events") as frames:
        eventually(lambda: daemon.task(task_id)["queued_reason"])
        for _ in range(1005):
            began = time.perf_counter()
            daemon.act(task_id, "poke")
            next(it for it in frames if it["data"].get("payload", {}).get("to") == "running")
            next(it for it in frames if it["data"].get("payload", {}).get("queued_reason") == "waiting")
            seconds.append((time.perf_counter() - began) / len(ring))
    assert daemon.get(f"/tasks/{task_id}/machine")["transition_count"] >= 10_000
    early, late = (sorted(seconds[at - 5 : at + 5])[5] for at in (10, 1000))
    ratio("A machine's 10,000th transition, against its 100th", late, early, "1.5x")


ROWS = (waiting, transitions)
