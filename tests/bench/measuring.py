"""What the benchmark's rows share: clocks, the daemon's own figures, and the lines of the table."""

import os
import sqlite3
import statistics
import time
from contextlib import closing
from pathlib import Path

from tests.support.steps import command


def timed(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def side_by_side(ours, baseline, times):
    """The medians of `ours()` and `baseline()`, which give seconds, taken in turns."""
    return map(statistics.median, zip(*((ours(), baseline()) for _ in range(times)), strict=True))


def ratio(name, ours, baseline, target):
    print(
        f"| {name} | {ours * 1000:.2f} ms | {baseline * 1000:.2f} ms | {ours / baseline:.2f}x | {target} |",
        flush=True,
    )


def amount(name, text, target=""):
    print(f"| {name} | {text} | | | {target} |", flush=True)


def megabytes(daemon, kind):
    """`kind` is VmRSS for the daemon's resident memory now, or VmHWM for its peak."""
    status = Path(f"/proc/{daemon.pid}/status").read_text()
    return f"{int(status.partition(f'{kind}:')[2].split()[0]) / 1024:.1f} MB"


def cpu_seconds(daemon, children=False):
    """The daemon's user and system time so far. `children` adds that of its processes that have ended."""
    fields = Path(f"/proc/{daemon.pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11 : 15 if children else 13])) / os.sysconf("SC_CLK_TCK")


def multiply(daemon, tasks, events):
    """Copies a finished task's rows until the database has that many."""
    model = daemon.run(command("true", "true"))["id"]
    daemon.stop()
    with closing(sqlite3.connect(daemon.data_dir / "vincent.db")) as db, db:
        for table, total in (("tasks", tasks), ("events", events)):
            columns = ", ".join(
                name for _, name, *_ in db.execute(f"PRAGMA table_info({table})") if name != "id"
            )
            counting = f"SELECT count(*) FROM {table} UNION ALL SELECT i + 1 FROM n WHERE i < {total}"
            source = (
                f"SELECT {columns} FROM n, (SELECT * FROM {table} ORDER BY id DESC LIMIT 1) WHERE i < {total}"
            )
            db.execute(f"WITH RECURSIVE n(i) AS ({counting}) INSERT INTO {table} ({columns}) {source}")
        columns = ", ".join(
            name
            for _, name, *_ in db.execute("PRAGMA table_info(step_runs)")
            if name not in ("id", "task_id")
        )
        copies = "(SELECT id AS copy FROM tasks WHERE id > ?1)"
        runs = f"SELECT copy, {columns} FROM {copies}, step_runs WHERE task_id = ?1"
        db.execute(f"INSERT INTO step_runs (task_id, {columns}) {runs}", (model,))
        snapshots = f"SELECT copy, yaml FROM {copies}, snapshots WHERE task_id = ?1"
        db.execute(f"INSERT INTO snapshots (task_id, yaml) {snapshots}", (model,))
    daemon.start()
