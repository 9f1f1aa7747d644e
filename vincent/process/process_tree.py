"""Finds and ends every process that a task started, even one that has left its parent."""

import logging
import os
import secrets
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from vincent.process import census
from vincent.process.census import Process

log = logging.getLogger(__name__)

_KILL_WAIT = 10.0
NOTICE_SECONDS = 3.0  # How long a process that is asked to stop has, before any signal.


def new_marker() -> str:
    """A new marker. It begins with the time, so that a search can pass over every older process."""
    return f"{max(census.uptime_ticks() - 1, 0)}_{secrets.token_hex(8)}"


class ProcessTree:
    """The processes that have a marker in their environment, and those related to one by descent or session.

    The marker is in the variable's name, so a vincent that runs inside a step adds its own beside it.
    """

    def __init__(self, marker: str) -> None:
        self.marker = marker
        self._variable = f"VINCENT_MARK_{marker}"
        self._since = int(marker.partition("_")[0])
        self._adopted: dict[tuple[int, str], int] = {}
        self._sessions: dict[int, tuple[str, int]] = {}  # When each one's leader started, and for which run.
        self._warned: set[tuple[int, str]] = set()
        self._held: dict[int, threading.Event] = {}  # By run.

    def variables(self, run_id: int = 0) -> dict[str, str]:
        return {self._variable: f"{run_id}."}

    def adopt(self, pid: int, started: str, run_id: int) -> None:
        """Counts in a process and the session that it leads, even where no environment shows the marker."""
        self._adopted[pid, started] = run_id
        self._sessions[pid] = started, run_id

    @contextmanager
    def holding_signals(self, run_id: int) -> Iterator[None]:
        """Makes another thread's `stop` wait a little for the block, which first asks the process to stop."""
        released = self._held[run_id] = threading.Event()
        try:
            yield
        finally:
            del self._held[run_id]
            released.set()

    def adopt_session(self, session: int, run_id: int) -> None:
        """Counts in what a step that has just exited left behind."""
        for process in census.take(self._variable, self._since):
            if process.session == session:
                self._adopted[process.pid, process.started] = run_id

    def lives(self) -> bool:
        return bool(self._members(None))

    def stop(
        self, grace: float, run_id: int | None = None, wait: Callable[[float], None] = time.sleep
    ) -> None:
        """Sends TERM, then KILL after `grace`, to one attempt's processes or to all.

        `wait` passes the time.
        """
        signal_at = time.monotonic() + NOTICE_SECONDS
        for owner, released in self._held.copy().items():
            if run_id in (None, owner):
                released.wait(signal_at - time.monotonic())
        kill_at = time.monotonic() + grace
        pause = 0.002
        while members := self._members(run_id):
            now = time.monotonic()
            if now > kill_at + _KILL_WAIT:
                log.error("processes %s outlive SIGKILL", [process.pid for process in members])
                return
            if now >= kill_at:
                for process in members:
                    _send(process, signal.SIGKILL)
            else:
                self._warn(members)
            wait(pause)
            pause = min(pause * 2, 0.1)

    def _warn(self, members: list[Process]) -> None:
        """Sends each process one TERM.

        What it starts after that, as a trap does, is tidying up, and is spared.
        """
        spared = {it.pid for it in members if (it.pid, it.started) in self._warned}
        while children := {it.pid for it in members if it.parent in spared} - spared:
            spared |= children
        for process in members:
            if process.pid not in spared:
                self._warned.add((process.pid, process.started))
                _send(process, signal.SIGTERM, signal.SIGCONT)

    def _members(self, run_id: int | None) -> list[Process]:
        mark = f"{self._variable}=" if run_id is None else f"{self._variable}={run_id}."
        own_session, led = os.getsid(0), self._sessions.copy()
        others = [process for process in census.take(mark, self._since) if process.session != own_session]
        self._adopt_orphans(led, others)
        adopted = {identity for identity, owner in self._adopted.copy().items() if run_id in (None, owner)}
        members = {p.pid: p for p in others if p.marked or (p.pid, p.started) in adopted}
        while True:
            sessions = {process.session for process in members.values()}
            kin = [
                p for p in others if p.pid not in members and (p.parent in members or p.session in sessions)
            ]
            if not kin:
                break
            members |= {process.pid: process for process in kin}
        # One that is known only through its kin must stay known after they have died.
        for process in members.values():
            self._adopted.setdefault((process.pid, process.started), run_id or 0)
        return list(members.values())

    def _adopt_orphans(self, led: dict[int, tuple[str, int]], processes: list[Process]) -> None:
        """Counts in what remains of a session whose leader has gone, if none of it shows an environment.

        macOS hides the environment of Apple's own programs, `sh` and `sleep` among them. A session keeps its
        number while it has a member, and afterwards the number may be a stranger's, so each is judged once.
        """
        for session, (started, run_id) in led.items():
            if any((it.pid, it.started) == (session, started) for it in processes):
                continue
            remains = [process for process in processes if process.session == session]
            if remains and all(it.blank for it in remains) and _is_unclaimed(session, started):
                for process in remains:
                    self._adopted.setdefault((process.pid, process.started), run_id)
            self._sessions.pop(session, None)


def _is_unclaimed(pid: int, started: str) -> bool:
    """Whether neither another process nor a restart of the machine has taken the pid since `started`."""
    return census.started(pid) in (None, started) and census.is_since_boot(started)


def _send(process: Process, *signals: signal.Signals) -> None:
    """Signals a process. Pids are reused, so its start time is checked again at the last moment."""
    if census.started(process.pid) == process.started:
        with suppress(ProcessLookupError, PermissionError):
            for number in signals:
                os.kill(process.pid, number)
