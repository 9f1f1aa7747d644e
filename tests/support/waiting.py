"""Holds a step at a known point, and waits for what no event announces."""

import os
import shlex
import subprocess
import time

PATIENCE = int(
    os.environ.get("VINCENT_TEST_PATIENCE", "90")
)  # Seconds. Less makes a failing test end sooner.


def eventually(condition, patience=PATIENCE):
    """The first truthy value of `condition()`."""
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


class Latch:
    """`hold` is shell that notes its pid and waits until the test opens the latch."""

    def __init__(self, directory):
        directory.mkdir()
        self._arrivals, self._open = directory / "arrivals", directory / "open"
        self._arrivals.touch()
        arrivals, opened = shlex.quote(str(self._arrivals)), shlex.quote(str(self._open))
        self.hold = f"echo $$ >>{arrivals}; until [ -e {opened} ]; do sleep 0.05; done"

    @property
    def arrivals(self):
        return [int(pid) for pid in self._arrivals.read_text().split()]

    def reached(self, times=1):
        """The pid of the shell that was the last to arrive."""
        eventually(lambda: len(self.arrivals) >= times)
        return self.arrivals[times - 1]

    def open(self):
        self._open.touch()
