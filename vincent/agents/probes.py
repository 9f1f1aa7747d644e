"""Asks installed CLIs about themselves, side by side, and remembers the answers until the binary changes."""

import logging
import os
import tempfile
import threading
from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import dataclass

from vincent.agents.adapter import Facts
from vincent.agents.roster import Agent
from vincent.model.replies import without_empty
from vincent.model.replies.agents import ProbedAgent
from vincent.model.units import timestamp
from vincent.process.capture import Captured, capture

log = logging.getLogger(__name__)

_DEADLINE = 15.0  # For each question put to a CLI.


@dataclass(frozen=True)
class Probe:
    name: str
    path: str | None  # None if the CLI is not installed.
    facts: Facts
    error: str | None
    at: str

    def shown(self) -> ProbedAgent:
        """What every reply about an agent begins with."""
        shown: ProbedAgent = {
            "name": self.name,
            "available": self.path is not None,
            "logged_in": self.facts.logged_in,
            "path": self.path or "",
            "version": self.facts.version or "",
            "error": self.error or "",
        }
        return without_empty(shown, "path", "version", "error")


class Probes:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._latest: dict[str, tuple[object, Future[Probe]]] = {}

    def known(self, name: str) -> Facts:
        """What has been learned so far. Never waits."""
        _, probe = self._latest.get(name, (None, None))
        return probe.result().facts if probe and probe.done() else Facts()

    def start(self, agents: Iterable[Agent], refresh: bool = False) -> list[Future[Probe]]:
        return [self._start(agent, refresh) for agent in agents]

    def _start(self, agent: Agent, refresh: bool) -> Future[Probe]:
        path = None if agent.facts and agent.facts.not_set_up else agent.locate()
        identity = (agent, path, path and _file_identity(path))
        with self._lock:
            probed, probe = self._latest.get(agent.name, (None, None))
            if probe is None or probed != identity or (refresh and probe.done()):
                probe = Future()
                self._latest[agent.name] = (identity, probe)
                threading.Thread(target=_probe, args=(agent, path, probe), name="probe", daemon=True).start()
            return probe


def _file_identity(path: str) -> object:
    try:
        stat = os.stat(path)
    except OSError:
        return None
    return stat.st_ino, stat.st_mtime_ns, stat.st_size


def _probe(agent: Agent, path: str | None, outcome: Future[Probe]) -> None:
    facts, problems = Facts(), []

    def inquire(*arguments: str) -> Captured | None:
        try:
            with tempfile.TemporaryDirectory(prefix="vincent-probe-") as empty:
                done = capture([str(path), *agent.command[1:], *arguments], empty, agent.variables, _DEADLINE)
        except OSError as error:
            problems.append(f"cannot run {path}: {error.strerror}")
            return None
        if done.stopped:
            problems.append(f"`{agent.name} {' '.join(arguments)}` gave no answer in {_DEADLINE:g}s")
            return None
        return done

    try:
        if path:
            facts = agent.facts or agent.adapter.probe(inquire)
    except Exception as error:
        log.exception("probing %s failed", agent.name)
        problems.append(f"the probe failed: {error}")
    outcome.set_result(Probe(agent.name, path, facts, next(iter(problems), None), timestamp()))
