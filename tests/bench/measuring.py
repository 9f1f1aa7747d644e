"""What the benchmark's rows share: clocks, the daemon's own figures, and the lines of the table."""

import os
import statistics
import time
from pathlib import Path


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
    return f"{int(status.partition(f'{kind}:')[2].split()[0]) / 1024:.0f} MB"


def cpu_seconds(daemon, children=False):
    """The daemon's user and system time so far. `children` adds that of its processes that have ended."""
    fields = Path(f"/proc/{daemon.pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11 : 15 if children else 13])) / os.sysconf("SC_CLK_TCK")
