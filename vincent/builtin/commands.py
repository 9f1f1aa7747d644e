"""Runs programs for the tools. Each writes to a file, so no amount of output fills memory or blocks it."""

import os
import signal
import threading
import time
from contextlib import suppress
from itertools import count
from pathlib import Path
from subprocess import DEVNULL, Popen

from vincent.model.keys import Keys
from vincent.model.units import MIB, Duration

GIT = ("git", "-c", "core.quotePath=false", "-c", "core.fsmonitor=false", "-c", "submodule.recurse=false")
GIT_TIMEOUT = 60.0
_MOST_OUTPUT = 256 * MIB
_LOOK_AT_SIZE = 0.25
_GRACE = 2.0


class Process:
    """A program in a process group of its own, with its output in `log`."""

    def __init__(self, argv: list[str], cwd: Path | None, env: dict[str, str], log: Path, keys: Keys) -> None:
        self.log = log
        self.label = argv[-1]
        self._keys = keys
        self._why_stopped = ""
        self._read_to = 0
        self._ended = threading.Event()
        with log.open("ab") as out:
            self._popen = Popen(
                argv, cwd=cwd, env=env, stdin=DEVNULL, stdout=out, stderr=out, process_group=0
            )
        for watch in (self._reap, self._limit_output):
            threading.Thread(target=watch, daemon=True).start()

    @property
    def is_running(self) -> bool:
        return not self._ended.is_set()

    @property
    def exit_code(self) -> int | None:
        """None unless it has ended by itself."""
        return None if self._why_stopped else self._popen.returncode

    @property
    def fate(self) -> str:
        if self.is_running:
            return "is still running"
        if (code := self.exit_code) is None:
            return f"was stopped {self._why_stopped}"
        return f"was killed by signal {-code}" if code < 0 else f"exited with status {code}"

    def wait(self, seconds: float) -> bool:
        return self._ended.wait(min(seconds, threading.TIMEOUT_MAX))

    def finish(self, timeout: float) -> bool:
        """Waits for its end, or stops it. Whether it ended in time."""
        if not (in_time := self.wait(timeout)):
            self.stop(f"after {Duration(timeout)}")
        return in_time

    def stop(self, why: str) -> None:
        """Sends its group TERM, and KILL once it has ended or had its time."""
        if self.is_running:
            self._why_stopped = why
            for number in (signal.SIGTERM, signal.SIGKILL):
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._popen.pid, number)
                self.wait(_GRACE)

    def new_output(self, most: int) -> str:
        """What it has printed since the last call. Past `most` characters, the middle is left out."""
        may_go_on = self.is_running
        with self.log.open("rb") as file:
            start, end = self._read_to, max(file.seek(0, os.SEEK_END), self._read_to)
            file.seek(start)
            text = self._keys.decoded(file.read(min(end - start, 2 * MIB)))
            if file.tell() < end:  # Far more is read than is shown, so that it is masked before it is cut.
                file.seek(end - MIB)
                text += self._keys.decoded(file.read(MIB))
        held_back = self._keys.unfinished(text) if may_go_on else 0
        self._read_to, text = end - held_back, text[: len(text) - held_back]
        return _without_middle(text, most, self.log).rstrip()

    def _reap(self) -> None:
        self._popen.wait()  # Without a timeout, with which it would poll.
        self._ended.set()

    def _limit_output(self) -> None:
        while not self.wait(_LOOK_AT_SIZE):
            with suppress(OSError):
                if self.log.stat().st_size > _MOST_OUTPUT:
                    self.stop(f"for printing more than {_MOST_OUTPUT // MIB} MB")


class Commands:
    def __init__(self, scratch: Path, env: dict[str, str], keys: Keys) -> None:
        self.env = env  # Without any provider's key.
        self.jobs: dict[int, Process] = {}
        self._keys = keys
        self._scratch = scratch
        self._numbers = count(1)
        self._started: list[Process] = []

    def start(self, argv: list[str], env: dict[str, str] | None = None, cwd: Path | None = None) -> Process:
        """Starts a program, by default in the worktree."""
        process = Process(argv, cwd, self.env | (env or {}), self.new_file(), self._keys)
        self._started = [*(it for it in self._started if it.is_running), process]
        return process

    def new_file(self) -> Path:
        """A place for long output, which lasts as long as the attempt."""
        self._scratch.mkdir(0o700, exist_ok=True)  # A command may have emptied /tmp.
        return self._scratch / f"output-{next(self._numbers)}.txt"

    def shortened(self, text: str, most: int) -> str:
        """A long text's start and end, with the name of a file that has all of it."""
        text, file = self._keys.masked(text), self.new_file()
        if len(text) > most:
            file.write_text(text, "utf-8", "replace")
        return _without_middle(text, most, file)

    def has_written(self, since_ns: int) -> bool:
        """Whether a file that git would commit has been written since then."""
        try:
            listing = self.start([*GIT, "ls-files", "-z", "--cached", "--others", "--exclude-standard"])
        except OSError:
            return False
        listing.finish(GIT_TIMEOUT)
        for name in listing.log.read_bytes().split(b"\0")[:-1]:
            with suppress(OSError):
                if since_ns < os.lstat(name).st_mtime_ns <= time.time_ns():
                    return True
        return False

    def stop_all(self) -> None:
        for process in self._started:
            process.stop("as the attempt ended")


def _without_middle(text: str, most: int, whole: Path) -> str:
    """A long text's start, and more of its end, where failures mostly are. The file `whole` has all of it."""
    if len(text) <= most:
        return text
    gap = f"\n[The middle is left out. All the output is in {whole}]\n"
    return text[: most // 3] + gap + text[-most * 2 // 3 :]
