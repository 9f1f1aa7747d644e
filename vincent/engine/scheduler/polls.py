"""Runs the commands of waits that poll. The task stays queued, so a poll that fails adds no row or event."""

import io
import time
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from vincent.engine.services import Services
from vincent.engine.tasks import waiting
from vincent.engine.workspace import sandboxing
from vincent.engine.workspace.environments import task_environment
from vincent.model.automation import Poll, Polled, Wait
from vincent.model.reasons import QueuedReason, Reason
from vincent.model.text import last_bytes
from vincent.model.units import KIB
from vincent.process.capture import capture
from vincent.process.interrupt import GRACE, Interrupt
from vincent.process.process_tree import ProcessTree, new_marker
from vincent.process.runners.launch import UnavailableError
from vincent.process.runners.sandbox import needed_by
from vincent.store import events, projects, tasks, waits
from vincent.store.database import Transaction

_AT_ONCE = 32
_KEPT_OUTPUT = 64 * KIB


class _Tail(io.BytesIO):
    """Keeps only the end of what is written to it."""

    is_cut = False

    def write(self, data: Any) -> int:
        super().write(data)
        if self.tell() > _KEPT_OUTPUT:
            kept, self.is_cut = self.getvalue()[-_KEPT_OUTPUT:], True
            self.truncate(self.seek(0))
            super().write(kept)
        return len(data)


class Polls:
    """The polls that are running. The scheduler gives each a thread, and admits no task that has one."""

    def __init__(self, services: Services) -> None:
        self._services, self._store = services, services.store
        self._running: dict[int, Interrupt] = {}

    def end_leftovers(self) -> None:
        """Ends the polls of a daemon that was killed."""
        with self._store.read() as db:
            left = waits.with_processes(db)
        for wait in left:
            ProcessTree(wait.marker or "").stop(GRACE[None])

    def take_next(self, busy: Collection[int]) -> Wait | float | None:
        """A wait whose poll the caller must now `run`, or else when the next is due, if one is."""
        with self._store.read() as db:
            wait = waits.next_to_poll(db, busy) if len(self._running) < _AT_ONCE else None
        if wait is None or wait.poll is None or wait.next_poll is None:
            return None
        # One that is further off than its pause was planned on a clock that has since been set back.
        if 0 < wait.next_poll - time.time() <= wait.poll.every:
            return wait.next_poll
        with self._store.write(sync=False) as tx:
            waits.update(tx, wait.id, marker=(marker := new_marker()))
        self._running[wait.id] = Interrupt()
        return replace(wait, marker=marker)

    def stop(self, task_id: int) -> None:
        if interrupt := self._running.get(task_id):
            interrupt.stop(Reason.INTERRUPTED)

    def stop_all(self) -> None:
        for task_id in self._running.copy():
            self.stop(task_id)

    def run(self, wait: Wait) -> None:
        assert wait.poll
        interrupt, processes = self._running[wait.id], ProcessTree(wait.marker or "")
        try:
            polled = self._poll(wait, wait.poll, processes, interrupt)
            processes.stop(GRACE[None])
            with self._store.write(sync=False) as tx:
                waits.update(tx, wait.id, marker=None)
                if not interrupt.reason or (polled and polled.exit_code == 0):
                    _record(tx, wait, wait.poll, polled)
        finally:
            del self._running[wait.id]

    def _poll(self, wait: Wait, poll: Poll, processes: ProcessTree, interrupt: Interrupt) -> Polled | None:
        """Runs the command. None if the worktree is gone, which the task's own thread can rebuild."""
        services, config = self._services, self._services.config()
        with self._store.read() as db:
            task = tasks.get(db, wait.id)
            project = projects.get(db, task.project_id)
        if task.waiting.reason is not QueuedReason.WAITING:  # It has moved on since it was chosen.
            interrupt.stop(Reason.INTERRUPTED)
            return None
        if not (worktree := services.paths.worktree(task.id)).is_dir():
            return None
        env = task_environment(config, services.paths, project, task, {}) | processes.variables()
        env |= {"VINCENT_WORKFLOW": poll.workflow, "VINCENT_STEP_ID": poll.step_id, **poll.command.values}
        timeout = min(config.defaults.command_timeout, (wait.gives_up or float("inf")) - time.time())
        try:
            sandbox = task.worktree.confined_by
            prefix = sandboxing.prefix(services, task, sandbox, worktree, needed_by(env)) if sandbox else []
            argv, output = [*prefix, *poll.command.argv], _Tail()
            done = capture(argv, worktree, env, timeout, stdout=output, interrupt=interrupt)
        except UnavailableError as error:
            return Polled(None, said=str(error), unavailable=True)
        except OSError as error:
            return Polled(None, said=f"it cannot start: {error.strerror}")
        stdout = output.getvalue().decode(errors="replace").replace("\0", "\ufffd").rstrip("\n")
        if done.exit_code == 0 and not done.stopped:
            return Polled(0, stdout, cut=output.is_cut)
        said = last_bytes(done.stderr or stdout, 200).rpartition("\n")[2].replace("\0", "\ufffd")
        return Polled(None if done.stopped else done.exit_code, said=said)


def _record(tx: Transaction, wait: Wait, poll: Poll, polled: Polled | None) -> None:
    changes = {"polls": wait.polls + 1, "polled": polled, "next_poll": time.time() + poll.every}
    waits.update(tx, wait.id, **changes)
    task = tasks.get(tx, wait.id)
    if task.waiting.reason is not QueuedReason.WAITING:
        return
    if polled is None or polled.exit_code == 0 or polled.unavailable:
        tasks.end_wait(tx, task)
        return
    tasks.update(tx, task.id, waits_for=waiting.awaited(replace(wait, polls=wait.polls + 1, polled=polled)))
    if not wait.polls:
        events.append_for(tx, task, "task.refreshed", {})
