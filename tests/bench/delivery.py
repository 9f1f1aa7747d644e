"""The benchmark's rows for the merge queue and for pull requests."""

import time

from tests.bench.measuring import amount, cpu_seconds, megabytes, ratio
from tests.support.forges import GitHub
from tests.support.landing import commit_project_file, writes
from tests.support.steps import step
from tests.support.waiting import eventually


def merge_queue(daemon):
    daemon.configure(max_parallel_tasks=8, merge_queue={"window": 8})
    commit_project_file(daemon, check="sleep 5")

    def merge(names):
        tasks = [daemon.run(writes(name)) for name in names]
        began = time.perf_counter()
        for task in tasks:
            daemon.act(task["id"], "merge")
        assert all(daemon.wait(task["id"])["outcome"] == "merged" for task in tasks)
        return time.perf_counter() - began

    ratio("Eight merges with a 5 s check, against one", merge("abcdefgh"), merge(["alone"]), "2.5x")


def pull_requests(daemon):
    with GitHub() as forge:
        daemon.stop()
        forge.connect(daemon, poll_interval="10s")
        forge.ci, forge.page_size = lambda *_: {"test": ("success", "")}, 100
        daemon.start()
        ship = step("pull_request", "ship", until="merged")
        for task_id in [daemon.create(writes(f"file{number}"), ship) for number in range(100)]:
            daemon.until(task_id, lambda it: "someone to merge" in it.get("waits_for", ""))

        def poll_each():
            seen = len(forge.requests)
            eventually(
                lambda: len({it for _, it, _ in forge.requests[seen:] if it.endswith("/reviews")}) == 100, 300
            )
            return len(forge.requests) - seen

        poll_each()
        spent, cpu = forge.spent, cpu_seconds(daemon)
        requests = poll_each()
        amount(
            "Rate limit spent by a poll of 100 pull requests",
            f"{forge.spent - spent} of {requests} requests",
            "0",
        )
        amount(
            "The daemon's time for that poll, and its memory",
            f"{cpu_seconds(daemon) - cpu:.1f} s, {megabytes(daemon, 'VmRSS')}",
        )
        daemon.stop()


ROWS = (merge_queue, pull_requests)
