"""The benchmark's row for a backup and a restore."""

import random
import statistics
import subprocess
import time
from contextlib import suppress

from tests.bench.measuring import amount, megabytes, timed
from tests.support.steps import command


def backup(daemon):
    """The transcripts are 2 GB in 10,000 files, of lines with twelve words from a list of 5,000."""
    daemon.run(command("true", "true"))
    rng, archive = random.Random(1), daemon.home / "all.tar.gz"
    words = [rng.randbytes(3).hex() for _ in range(5000)]
    lines = (
        f'{{"type":"vincent.output","text":"{" ".join(rng.choices(words, k=12))}"}}\n' for _ in range(1680)
    )
    text = "".join(lines).encode()
    for number in range(10_000):
        (daemon.data_dir / f"transcripts/1/{number}.jsonl").write_bytes(text)
    before = megabytes(daemon, "VmRSS")
    waits = _run(daemon, "Backup", lambda _: timed(lambda: daemon.get("/tasks")), "backup", archive)
    amount("The daemon's peak memory meanwhile", f"{megabytes(daemon, 'VmHWM')}, from {before}")
    amount(
        "`GET /v1/tasks` meanwhile",
        f"{statistics.median(waits) * 1000:.1f} ms, worst {max(waits) * 1000:.0f} ms",
    )
    daemon.stop()
    peaks = _run(daemon, "Restore", _peak, "restore", archive, "--force")
    amount("Its peak memory", [it for it in peaks if it][-1])


def _run(daemon, name, sample, *arguments):
    """Prints how long a `vincent daemon` command takes. Gives what `sample` says of it every 50 ms."""
    began, samples = time.perf_counter(), []
    argv = [*daemon.program, "daemon", *arguments]
    with subprocess.Popen(argv, env=daemon.env, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            samples.append(sample(process))
            time.sleep(0.05)
    assert process.returncode == 0
    amount(name, f"{time.perf_counter() - began:.0f} s")
    return samples


def _peak(process):
    with suppress(IndexError):  # It has just ended.
        return megabytes(process, "VmHWM")


ROWS = (backup,)
