"""Runs programs for the tools. Each writes to a file, so no amount of output fills memory or blocks it."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from vincent.model.units import MIB

_MOST_OUTPUT = 256 * MIB
_LOOK_AT_SIZE = 0.25
_GRACE = 2.0


class Process:
    """A program in a process group of its own, with its output in `log`."""

    def __init__(self, argv: Sequence[str], directory: Path, env: Mapping[str, str], log: Path) -> None:
        self.log = log
        self.label = argv[-1]
        self.began = time.monotonic()
        self._why_stopped = ""
        self._read_to = 0
        self._ended = threading.Event()
        with log.open("ab") as output:
            self._popen = subprocess.Popen(
                argv,
                cwd=directory,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                process_group=0,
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
            self.stop(f"after {timeout:g} seconds")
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
        """What it has printed since the last call. Past `most` bytes, the middle is left out."""
        with self.log.open("rb") as file:
            start, end = self._read_to, max(file.seek(0, os.SEEK_END), self._read_to)
            self._read_to = end
            file.seek(start)
            if end - start <= most:
                return file.read(end - start).decode(errors="replace")
            head = file.read(most // 3)
            file.seek(end - most * 2 // 3)  # Failures are mostly at the end.
            tail = file.read(most * 2 // 3)
        gap = (
            f"\n[{end - start - len(head) - len(tail)} bytes are left out. All the output is in {self.log}]\n"
        )
        return head.decode(errors="replace") + gap + tail.decode(errors="replace")

    def _reap(self) -> None:
        self._popen.wait()  # Without a timeout, with which it would poll.
        self._ended.set()

    def _limit_output(self) -> None:
        while not self.wait(_LOOK_AT_SIZE):
            with suppress(OSError):
                if self.log.stat().st_size > _MOST_OUTPUT:
                    self.stop(f"for printing more than {_MOST_OUTPUT // MIB} MB")


class Commands:
    def __init__(self, worktree: Path, scratch: Path, env: Mapping[str, str]) -> None:
        self.env = env  # Without any provider's key.
        self.jobs: dict[int, Process] = {}
        self._worktree = worktree
        self._scratch = scratch
        self._numbers = count(1)
        self._started: list[Process] = []

    def start(
        self, argv: Sequence[str], env: Mapping[str, str] | None = None, directory: Path | None = None
    ) -> Process:
        variables = {**self.env, **(env or {})}
        process = Process(argv, directory or self._worktree, variables, self.new_file())
        self._started = [*(it for it in self._started if it.is_running), process]
        return process

    def new_file(self) -> Path:
        """A place for long output, which lasts as long as the attempt."""
        self._scratch.mkdir(0o700, exist_ok=True)  # A command may have emptied /tmp.
        return self._scratch / f"output-{next(self._numbers)}.txt"

    def files(self, *which: str) -> dict[str, int]:
        """The files that `git ls-files` lists with these options, each with the time of its last change.

        There are none if git fails.
        """
        argv = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z", "--exclude-standard", *which]
        try:
            listed = subprocess.check_output(
                argv, cwd=self._worktree, env=self.env, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
        except (OSError, subprocess.CalledProcessError):
            return {}
        found = {}
        for name in map(os.fsdecode, listed.split(b"\0")[:-1]):
            with suppress(OSError):
                found[name] = os.lstat(self._worktree / name).st_mtime_ns
        return found

    def stop_all(self) -> None:
        for process in self._started:
            process.stop("as the attempt ended")
