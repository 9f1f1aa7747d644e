"""Polls every open pull request. It wakes a task that waits for news, and records the news for any other."""

import json
import logging
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from vincent.engine.evidence import marks
from vincent.engine.scheduler.triggers import task_outcomes
from vincent.engine.services import Services
from vincent.engine.steps.pull_request import merged, outage, standings
from vincent.engine.steps.pull_request.publishing import Publisher, unlanded_below
from vincent.engine.workspace.files import Workspace
from vincent.forges.connecting import Connection
from vincent.forges.errors import RefusedError, UnavailableError
from vincent.forges.protocol import Forge
from vincent.git.command import Git
from vincent.model.delivery import PullRequest
from vincent.model.errors import VincentError
from vincent.model.reasons import QueuedReason, Reason
from vincent.model.records import Event
from vincent.model.states import HOLDS_SLOT, State
from vincent.model.task import Task
from vincent.process.interrupt import Interrupt
from vincent.store import events, projects, pulls, tasks

log = logging.getLogger(__name__)

_SLOWEST_WHEN_QUIET, _SLOWEST_IN_AN_OUTAGE = 5, 15  # In poll intervals.


@dataclass
class _Pace:
    due: float
    quiet: int = 0  # Polls in a row that brought nothing new.
    failed: int = 0
    seen: str = ""

    def intervals(self) -> float:
        """How many poll intervals to wait before the next poll."""
        if self.failed:
            return float(min(2 ** min(self.failed, 10), _SLOWEST_IN_AN_OUTAGE))
        return min(1 + self.quiet / 10, _SLOWEST_WHEN_QUIET)


class PullPoller:
    def __init__(self, services: Services) -> None:
        self._services, self._store = services, services.store
        self._paces: dict[int, _Pace] = {}
        self._interrupt, self._news = Interrupt(), threading.Event()
        self._thread = threading.Thread(target=self._serve, name="pull-requests", daemon=True)
        self._store.listen(self._hear)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._interrupt.stop(Reason.INTERRUPTED)
        self._news.set()

    def _hear(self, heard: Sequence[Event]) -> None:
        for it in heard:
            if it.type == "task.state_changed" and (pace := self._paces.get(it.task_id or 0)):
                pace.quiet, pace.due = 0, min(pace.due, time.time() + self._shortest_interval())
                self._news.set()
            elif it.type == "task.pull_request_changed" or _is_a_reopening(it):
                self._news.set()

    def _shortest_interval(self) -> float:
        config = self._services.config()
        return min(config.github.poll_interval, config.gitlab.poll_interval)

    def _serve(self) -> None:
        first_due = 0.0  # Whatever happened while no daemon ran is news at once.
        while not self._interrupt.reason:
            self._news.clear()
            try:
                self._poll_those_due(first_due)
            except Exception:
                if not self._interrupt.reason:
                    log.exception("the pull requests were not polled")
                self._interrupt.sleep(self._shortest_interval())
            due = min((it.due for it in self._paces.values()), default=None)
            self._news.wait(
                None if due is None else min(max(due - time.time(), 0), self._shortest_interval())
            )
            first_due = time.time() + self._shortest_interval()

    def _poll_those_due(self, first_due: float) -> None:
        @cache
        def connect(project_id: int, remote: str) -> Connection:
            with self._store.read() as db:
                git = Git(Path(projects.get(db, project_id).path))
            return self._services.forge(git, remote, self._interrupt)

        with self._store.read() as db:
            self._paces = {it: self._paces.get(it) or _Pace(first_due) for it in pulls.with_open_ones(db)}
        for task_id, pace in self._paces.items():
            if self._interrupt.reason or pace.due > time.time():
                continue
            with self._store.read() as db:
                task = tasks.get(db, task_id)
            interval, retry_at = self._shortest_interval(), 0.0
            record = task.pull_request
            try:
                if record and task.state not in HOLDS_SLOT and not (_waits(task) and record.outages):
                    connection = connect(task.project_id, record.remote)
                    interval = connection.poll_interval
                    self._poll(task, record, connection.forge, pace)
            except VincentError as error:
                pace.failed, retry_at = pace.failed + 1, self._tell_of(task, error)
            pace.due = max(time.time() + interval * pace.intervals(), retry_at)

    def _poll(self, task: Task, record: PullRequest, forge: Forge, pace: _Pace) -> None:
        standing = forge.standing(record.number)
        with self._store.read() as db:
            below, now = unlanded_below(db, task), tasks.get(db, task.id)
        seen = standings.digest(standing, below)
        pace.quiet, pace.failed, pace.seen = (pace.quiet + 1) * (seen == pace.seen), 0, seen
        if now != task:  # What was seen may be older than what the task has done since.
            return
        shown, workspace = standings.shown(record, standing), Workspace(self._services, task)
        if _waits(task):
            if seen != record.seen:
                self._wake(task)
        elif standing.pull.state == "merged":
            merged.record(workspace, forge, record, standing.pull)
            marks.store(workspace)
            with self._store.write() as tx:
                task_outcomes.tidy_if_spent(tx, tasks.get(tx, task.id))
        elif any(getattr(record, key) != value for key, value in shown.items()):
            with self._store.write(sync=False) as tx:
                pulls.update(tx, task.id, **shown)
        elif standing.pull.state == "open" and record.base != record.target and below is None:
            with suppress(RefusedError):  # `task pr` tries again, and tells of it.
                Publisher(workspace, anew=False).follow_below(standing.pull)

    def _tell_of(self, task: Task, error: VincentError) -> float:
        """Shows a waiting task's outage, or has its step block with the cause. Gives when to ask again."""
        if self._interrupt.reason or not _waits(task):
            return error.retry_at if isinstance(error, UnavailableError) else 0
        if not (isinstance(error, UnavailableError) and error.may_pass):
            self._wake(task)
            return 0
        with self._store.write(sync=False) as tx:
            if _waits(now := tasks.get(tx, task.id)) and now.pull_request and now.pull_request.seen:
                events.append_for(tx, now, "task.refreshed", {})
                tasks.update(tx, task.id, waits_for=outage(error.meaning))
                pulls.update(tx, task.id, seen="")  # So that the first answer wakes it.
        return error.retry_at

    def _wake(self, task: Task) -> None:
        with self._store.write(sync=False) as tx:
            if _waits(now := tasks.get(tx, task.id)):
                tasks.end_wait(tx, now)


def _is_a_reopening(event: Event) -> bool:
    """An archived task's pull request is not polled, so one that is reopened has no pace."""
    return event.type == "task.state_changed" and json.loads(event.payload)["from"] == State.ARCHIVED


def _waits(task: Task) -> bool:
    return task.waiting.reason is QueuedReason.PULL_REQUEST
