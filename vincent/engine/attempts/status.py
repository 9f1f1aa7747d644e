"""Stores what a running step says about itself, at most once a second."""

import logging
import threading

from vincent.model.errors import ConflictError, VincentError
from vincent.model.records import StepRun
from vincent.model.task import Task
from vincent.model.text import one_line
from vincent.store import step_runs, tasks
from vincent.store.database import Store

log = logging.getLogger(__name__)

_PACE = 1.0
_MAX_BYTES = 256


class Statuses:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._held: dict[int, str | None] = {}  # For each run that wrote within the second, what comes next.

    def report(self, task_id: int, step_id: str, text: str) -> str:
        """Takes a step's message, and gives it as it will be stored."""
        with self._store.read() as db:
            task = tasks.get(db, task_id)
            open_runs = step_runs.still_open(db, task_id)
        run = next((it for it in open_runs if it.step_id == step_id and it.step_type != "manual"), None)
        if run is None:
            raise ConflictError(f"step {step_id[:200]!r} of task {task_id} is not running", state=task.state)
        message = one_line(text, _MAX_BYTES)
        with self._lock:
            if run.id in self._held:
                self._held[run.id] = message
            else:
                self._write(task, run, message)
        return message

    def _write(self, task: Task, run: StepRun, message: str) -> None:
        with self._store.write() as tx:
            step_runs.set_status(tx, task, run, message)
        self._held[run.id] = None
        timer = threading.Timer(_PACE, self._release, (task, run))
        timer.daemon = True
        timer.start()

    def _release(self, task: Task, run: StepRun) -> None:
        with self._lock:
            try:
                if (message := self._held.pop(run.id)) is not None:
                    self._write(task, run, message)
            except VincentError as error:
                log.error("task %d lost a status message: %s", task.id, error)
