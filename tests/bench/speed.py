"""Measures dist/vincent, each row beside its baseline in the same run. Arguments choose rows by name."""

import itertools
import json
import os
import platform
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from contextlib import ExitStack, closing
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

from tests.bench import automation, backups, builtin, delivery, growth, page, tui
from tests.bench.measuring import amount, megabytes, multiply, ratio, side_by_side, timed
from tests.support.daemon import BUILT, Daemon
from tests.support.steps import agent, command, gate
from tests.support.waiting import eventually
from vincent.git import snapshots
from vincent.git.command import Git

TRUE = command("true", "true")


class Connection:
    """One kept alive, so that a figure is the daemon's and not our own set-up's."""

    def __init__(self, daemon):
        self._http = HTTPConnection("127.0.0.1", daemon.port)
        self._headers = {"Authorization": f"Bearer {daemon.token}"}

    def send(self, method, path, body=None):
        self._http.request(method, f"/v1{path}", body and json.dumps(body), self._headers)
        response = self._http.getresponse()
        assert response.status < 300, response.read()
        return response.read()


def create_to_done(daemon, steps):
    """A function that runs one such task, and gives the seconds."""
    connection, body = Connection(daemon), daemon.draft(*steps)

    def once():
        with daemon.stream("/events?types=task.state_changed") as frames:
            began = time.perf_counter()
            connection.send("POST", "/tasks", body)
            next(frame for frame in frames if frame["data"]["payload"]["to"] == "done")
            return time.perf_counter() - began

    return once


def shell(daemon, script):
    return lambda: timed(
        lambda: subprocess.run(["sh", "-c", script], cwd=daemon.repository.path, env=daemon.env, check=True)
    )


def one_step(daemon):
    """Each worktree that is kept slows git on both sides, and so lowers the ratio."""
    task, names = create_to_done(daemon, [TRUE]), (f"bare{number}" for number in itertools.count())

    def ours(keep):
        seconds = task()
        if not keep:
            daemon.act(daemon.get("/tasks")[0]["id"], "archive")
        return seconds

    def bare(name):
        for argv in (["git", "worktree", "add", "-q", "-b", name, f"../{name}"], ["sh", "-c", "true"]):
            subprocess.run(argv, cwd=daemon.repository.path, env=daemon.env, check=True)

    def baseline(keep):
        seconds = timed(partial(bare, name := next(names)))
        if not keep:
            daemon.repository.git("worktree", "remove", f"../{name}")
            daemon.repository.git("branch", "-D", name)
        return seconds

    for keep, where in ((False, "with no other worktree"), (True, "as 200 worktrees pile up")):
        times = side_by_side(partial(ours, keep), partial(baseline, keep), 100)
        ratio(f"Create to done, one `true` step, {where}", *times, "1.8x")


def many_steps(daemon):
    ours = create_to_done(daemon, [command(f"s{number}", "true") for number in range(200)])
    loop = shell(daemon, "for n in $(seq 200); do sh -c true; done")
    ratio("A 200-step workflow of `true`", *side_by_side(ours, loop, 11), "3x")


def output(daemon):
    line = "x" * 79

    def dumps():
        with open(daemon.home / "lines", "w") as file:
            for _ in range(400_000):
                record = {
                    "type": "vincent.output",
                    "ts": "2026-01-01T00:00:00Z",
                    "phase": "run",
                    "stream": "stdout",
                    "text": line,
                }
                file.write(json.dumps(record) + "\n")

    ours = create_to_done(daemon, [command("print", f"yes {line} | head -n 400000")])
    ratio("A step printing 400,000 80-byte lines", *side_by_side(ours, lambda: timed(dumps), 3), "0.5x")


def listing(daemon):
    for count in (1000, 10_000):
        multiply(daemon, count, 0)
        connection = Connection(daemon)
        body = connection.send("GET", "/tasks")
        fetch, parse = partial(connection.send, "GET", "/tasks"), partial(json.loads, body)
        times = side_by_side(partial(timed, fetch), partial(timed, parse), 15)
        ratio(f"Listing {count:,} tasks", *times, "2.5x")


def latency(daemon):
    os.mkfifo(pipe := daemon.home / "pipe")
    task_id, connection = daemon.create(command("echo", f"cat {pipe}")), Connection(daemon)
    with daemon.stream(f"/tasks/{task_id}/events") as frames, open(pipe, "w", buffering=1) as lines:

        def lone_line():
            time.sleep(0.12)
            return timed(
                lambda: (lines.write("line\n"), next(it for it in frames if it["event"] == "command.output"))
            )

        def health():
            return statistics.median(timed(lambda: connection.send("GET", "/health")) for _ in range(5))

        ratio("A lone output line reaching an SSE client", *side_by_side(lone_line, health, 25), "20x")


def client(daemon):
    daemon.run(TRUE)

    def runs(*argv):
        return lambda: timed(
            lambda: subprocess.run(argv, env=daemon.env, check=True, stdout=subprocess.DEVNULL)
        )

    ratio(
        "`vincent task ls`",
        *side_by_side(runs(*BUILT, "task", "ls"), runs("python3", "-c", "pass"), 25),
        "6x",
    )


def memory(daemon):
    daemon.stop()  # The first daemon of a build also compiles its modules.
    daemon.start().run(TRUE)
    amount("Daemon memory, idle", megabytes(daemon, "VmRSS"), "45 MB")
    task_id = daemon.create(command("print", f"yes {'x' * 407} | head -n 1000000"))
    run_id = daemon.until(task_id, lambda task: task["steps"])["steps"][0]["id"]
    for _ in range(2):
        with daemon.open(
            "GET", f"/tasks/{task_id}/steps/{run_id}/transcript?format=normalized", None, None
        ) as reply:
            while reply.read(2**20):
                pass
        daemon.wait(task_id, "done")
    amount("Its peak while a 500 MB transcript is written and read", megabytes(daemon, "VmHWM"), "80 MB")
    daemon.configure(max_parallel_tasks=100)
    for _ in range(100):
        daemon.create(command("idle", "exec sleep 600"))
    eventually(
        lambda: sum(bool(it["steps"]) for it in map(daemon.task, range(task_id + 1, task_id + 101))) == 100
    )
    amount("Daemon memory, 100 tasks running", megabytes(daemon, "VmRSS"), "80 MB")


def scale(daemon):
    def works(site, tasks, events):
        multiply(site, tasks, events)
        get = partial(Connection(site).send, "GET")
        reads = (partial(timed, partial(get, path)) for path in ("/tasks/1", "/tasks?limit=50"))
        return create_to_done(site, [TRUE]), *reads

    with closing(Daemon(daemon.home / "small", BUILT)) as other:
        other.env["SHIV_ROOT"] = daemon.env["SHIV_ROOT"]
        large, small = works(daemon, 100_000, 1_000_000), works(other.start(), 1000, 10_000)
        names = ("Create to done", "One task's detail", "A page of 50 tasks")
        for name, *pair in zip(names, large, small, strict=True):
            name = f"{name} among 100,000 tasks and a million events, against 1,000"
            ratio(name, *side_by_side(*pair, 40), "the same")


def morning(daemon):
    """The history is merged tasks from long ago, half of them archived. The results are the same 25 tasks."""

    def works(site, tasks):
        site.script_agent("echo parsed the upload; touch $VINCENT_TASK_ID")
        multiply(site, tasks, 0)
        site.stop()
        with closing(sqlite3.connect(site.data_dir / "vincent.db")) as db, db:
            landed = dict.fromkeys(("into", "sha", "at", "tip", "target_before"), "x") | {
                "method": "squash",
                "checked": True,
            }
            db.execute("UPDATE tasks SET merged = ?, title = 'Fix the parser ' || id", (json.dumps(landed),))
            db.execute("UPDATE tasks SET state = 'archived', archived_from = 'done' WHERE id % 2")
            db.execute("UPDATE step_runs SET started_at = '2020-01-01T00:00:00Z'")
        site.start()
        for number in range(25):
            site.run(agent("work", "Go"), *[gate()] * (number % 2), title="Fix the upload")
        get = partial(Connection(site).send, "GET")
        assert (
            len(site.get("/inbox")["items"])
            == len(site.get("/tasks?q=fix+upload"))
            == site.get("/usage")["total"]["tasks"]
            == 25
        )
        return (
            partial(timed, partial(get, path))
            for path in ("/inbox", "/tasks?q=upload", "/tasks?q=fix+upload", "/usage")
        )

    with closing(Daemon(daemon.home / "small", BUILT)) as other:
        other.env["SHIV_ROOT"] = daemon.env["SHIV_ROOT"]
        names = (
            "The inbox",
            "A search for one word",
            "A search with a word that every task has",
            "A week's usage",
        )
        for name, *pair in zip(names, works(daemon, 100_000), works(other.start(), 1000), strict=True):
            ratio(f"{name} among 100,000 tasks, against 1,000", *side_by_side(*pair, 40), "3x")


def flood(daemon):
    daemon.configure(max_parallel_tasks=11, transcript_max_bytes="0")
    connection = Connection(daemon)
    with ExitStack() as stalled:

        def start():
            task_id = daemon.create(command("flood", f"exec yes {'x' * 79}"))
            stalled.enter_context(daemon.stream(f"/tasks/{task_id}/events"))
            daemon.until(task_id, lambda task: task["steps"])
            return task_id

        def replace(task_id):
            seconds = timed(lambda: connection.send("POST", f"/tasks/{task_id}/cancel"))
            start()
            return seconds

        ids = [start() for _ in range(10)]
        health = [timed(lambda: connection.send("GET", "/health")) for _ in range(20)]
        cancel = list(map(replace, ids))
    for name, times in (("`/v1/health`", health), ("Cancel", cancel)):
        amount(
            f"{name} while ten steps flood stalled subscribers",
            f"{statistics.median(times) * 1000:.1f} ms, worst {max(times) * 1000:.0f} ms",
        )


def _commit_many_files(daemon, more=()):
    daemon.repository.git("config", "gc.auto", "0")
    daemon.repository.commit(
        {f"d{number % 200}/f{number}": f"{number}\n" * 40 for number in range(20_000)} | dict(more)
    )


def proof(daemon):
    """The longest proof: four trials. A setup is a new worktree, the project's command, and their removal."""
    setup, check = "sleep 0.5", "sleep 0.25; sh tests/it.sh"
    _commit_many_files(daemon, {"tests/it.sh": "true\n", ".vincent/project.yaml": f"setup: {setup}"})
    numbers = itertools.count()

    def ours():
        word = f"new{next(numbers)}"
        task = daemon.run(
            command("work", f"echo {word} >d1/f1; echo 'grep {word} d1/f1' >>tests/it.sh", check=check)
        )
        time.sleep(1.1)  # Git reads every file again that is as new as the index.
        began = time.perf_counter()
        assert daemon.after(task, "prove")["proof"] == "proven"
        seconds = time.perf_counter() - began
        daemon.act(task["id"], "archive", force=True)
        return seconds

    work = f"git worktree add -q --detach ../bare && (cd ../bare; {setup}; {'; '.join([check] * 4)})"
    seconds, allowed = side_by_side(ours, shell(daemon, f"{work}; rm -rf ../bare; git worktree prune"), 9)
    ratio("A proof on 20,000 files, against one setup and four checks", seconds, allowed, "")
    amount("What the proof adds to those", f"{seconds - allowed:.2f} s", "1 s")


def run_and_merge(daemon):
    """By hand is a worktree, the edit, the check, a commit and a squash, with no checkpoint or proof."""
    _commit_many_files(daemon)
    for key, value in (("user.name", "Test"), ("user.email", "test@example.com")):
        daemon.repository.git("config", key, value)
    edit = "date +%N >d1/f1"
    daemon.script_agent(edit)
    by_hand = f"""git worktree add -q -b bare ../bare && cd ../bare && sh -c '{edit}' && sh -c true &&
        git add --all && git commit -qm Edit && cd - >/dev/null &&
        git merge -q --squash bare >/dev/null && git commit -qm Edit"""

    def ours(*flags):
        argv = ("run", "Edit", "--check", "true", "--merge", *flags)
        seconds = timed(lambda: daemon.cli(*argv).check_returncode())
        daemon.act(daemon.get("/tasks")[0]["id"], "archive")
        return seconds

    def baseline():
        seconds = shell(daemon, by_hand)()
        shell(daemon, "git worktree remove ../bare && git branch -qD bare")()
        return seconds

    for flags in ((), ("--no-prove",)):
        name = f"`{' '.join(('vincent run --merge', *flags))}` with a `true` check, on 20,000 files"
        ratio(name, *side_by_side(partial(ours, *flags), baseline, 5), "1.5x")


def checkpoint(daemon):
    _commit_many_files(daemon)
    worktree = Git(Path(daemon.run(gate())["worktree_path"]), daemon.env)
    time.sleep(1.1)

    def take():
        for number in range(3):
            (worktree.path / f"d{number}/f{number}").write_text(str(time.time()))
        return timed(
            lambda: snapshots.keep(
                worktree, 1, snapshots.tree(worktree), worktree.run("rev-parse", "HEAD"), "bench"
            )
        )

    def status():
        return timed(
            lambda: subprocess.run(
                ["git", "status"], cwd=worktree.path, env=daemon.env, check=True, capture_output=True
            )
        )

    ratio("A checkpoint of 20,000 files", *side_by_side(take, status, 9), "3x")


ROWS = (
    one_step,
    many_steps,
    output,
    listing,
    latency,
    client,
    memory,
    scale,
    morning,
    flood,
    checkpoint,
    run_and_merge,
    proof,
)

if __name__ == "__main__":
    others = (
        row for module in (growth, delivery, automation, builtin, page, tui, backups) for row in module.ROWS
    )
    rows = {row.__name__: row for row in (*ROWS, *others)}
    if set(sys.argv[1:]) - rows.keys():
        sys.exit(f"usage: ./build.sh bench [ROW...], where a ROW is one of {', '.join(rows)}")
    print(f"Python {platform.python_version()} on {platform.system()}, {os.cpu_count()} cores\n")
    print("| Work | vincent | Baseline | Ratio | Target |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory(prefix="vincent-bench-") as unpacked:
        # An interpreter with no packages, whose start-up hooks would be measured along with vincent.
        venv.create(f"{unpacked}/bare", symlinks=True)
        for row in map(rows.get, sys.argv[1:] or rows):
            with (
                tempfile.TemporaryDirectory(prefix="vincent-bench-") as directory,
                closing(Daemon(Path(directory), BUILT)) as site,
            ):
                site.env |= {"SHIV_ROOT": unpacked, "PATH": f"{unpacked}/bare/bin:{site.env['PATH']}"}
                row(site.start())
