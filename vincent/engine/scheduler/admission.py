"""Admits tasks as slots come free. It sleeps until an event, or until a task's time comes."""

import json
import logging
import shutil
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial

from vincent.engine.attempts.disk_wait import DISK_WAIT
from vincent.engine.halts import Blocked
from vincent.engine.scheduler import recovery
from vincent.engine.scheduler.polls import Polls
from vincent.engine.scheduler.task_thread import TaskThread
from vincent.engine.scheduler.triggers import task_outcomes
from vincent.engine.scheduler.waits import Deadlines
from vincent.engine.services import Services
from vincent.engine.tasks import daily_budget
from vincent.engine.workspace import throwaway
from vincent.model.automation import Wait
from vincent.model.errors import StorageError
from vincent.model.reasons import Reason
from vincent.model.records import Event
from vincent.model.states import SETTLED, Move, State
from vincent.model.task import Task
from vincent.process.interrupt import GRACE
from vincent.process.process_tree import ProcessTree, new_marker
from vincent.store import merge_queue, projects, queue, tasks
from vincent.store.database import Transaction

log = logging.getLogger(__name__)

_WAKING_EVENTS = frozenset(
    (
        "task.created task.state_changed task.wait_ended merge_queue.changed project.updated project.deleted"
    ).split()
)
_LONGEST_SLEEP = 30.0  # With a task on the wall clock, which a suspend or a correction can move.


class Scheduler:
    """Starts queued tasks. A slot is free once its task's thread has ended, whatever the row says by then."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._store = services.store
        self._changed = threading.Condition()
        self._running: dict[int, TaskThread] = {}
        # Those of running tasks, and those that clear up after a cancel.
        self._threads: dict[int, threading.Thread] = {}
        self._process_trees: dict[str, ProcessTree] = {}
        self._deadlines = Deadlines()
        self._polls = Polls(services)
        self._due = threading.Event()
        self._stopping = False
        self._disk_was_low = True  # An earlier daemon may have said so.
        self._thread = threading.Thread(target=self._serve, name="scheduler", daemon=True)
        self._fire_triggers: Callable[[], float | None] = lambda: None
        self._store.listen(self._hear)

    def start(self, fire_triggers: Callable[[], float | None] = lambda: None) -> None:
        """`fire_triggers` is called on each pass, and gives how long the scheduler may sleep for its part."""
        self._fire_triggers = fire_triggers
        recovery.end_processes(self._services, ProcessTree, GRACE[None])
        self._polls.end_leftovers()
        throwaway.remove_all(self._services.paths)
        recovery.settle_files(self._services)
        self._thread.start()
        recovery.measure_changes(self._services)

    def stop(self) -> None:
        self._stopping = True
        self.wake()
        self._thread.join()
        self._polls.stop_all()
        for running in self._running.copy().values():
            running.interrupt.stop(Reason.INTERRUPTED)
        recovery.end_processes(self._services, self._processes, GRACE[Reason.INTERRUPTED])
        for thread in self._threads.copy().values():
            thread.join()
        with suppress(StorageError):
            recovery.reconcile(self._store)

    def wake(self) -> None:
        self._due.set()

    def thread_of(self, task_id: int) -> TaskThread | None:
        return self._running.get(task_id)

    def await_quiet(self, task_id: int, seconds: float) -> bool:
        """Waits until a settled task's last process has ended."""

        def quiet() -> bool:
            with self._store.read() as db:
                return task_id not in self._threads and tasks.get(db, task_id).marker is None

        with self._changed:
            return self._changed.wait_for(quiet, seconds)

    def await_stopped(self, thread: TaskThread, seconds: float) -> bool:
        """Waits until the thread has recorded how its task stopped."""
        with self._changed:
            return self._changed.wait_for(lambda: self.thread_of(thread.task.id) is not thread, seconds)

    def _hear(self, events: Sequence[Event]) -> None:
        """Wakes the scheduler for any change but a task's starting, which makes way for no other."""
        for event in events:
            if event.type in _WAKING_EVENTS and json.loads(event.payload).get("to") != State.RUNNING:
                self._polls.stop(event.task_id or 0)
                self.wake()

    def _serve(self) -> None:
        reconciled = False
        while not self._stopping:
            self._due.clear()
            sleep: float | None = DISK_WAIT
            try:
                if not reconciled:
                    recovery.reconcile(self._store)
                    reconciled = True
                sleeps = (self._make_a_pass(), self._fire_triggers())
                sleep = min((it for it in sleeps if it is not None), default=None)
            except StorageError as error:
                log.error("nothing can start: %s", error)
            except Exception:
                log.exception("the scheduler hit a bug")
            if not self._stopping:
                self._due.wait(sleep)

    def _make_a_pass(self) -> float | None:
        """Starts all that can start.

        Gives how long to sleep, or None if only an event can change anything.
        """
        config = self._services.config()
        disk_low = shutil.disk_usage(self._services.paths.data_dir).free < config.min_free_disk
        with self._store.write(sync=False) as tx:
            for task in queue.ready_to_join(tx):
                tasks.move(tx, task.id, Move.JOIN)
            for task in queue.with_decided_dependencies(tx):
                _release(tx, task)
            if (held := queue.held_by_the_daily_budget(tx)) and not daily_budget.is_spent(tx, config):
                for task in held:
                    tasks.end_wait(tx, task)
            if disk_low or self._disk_was_low:
                queue.note_low_disk(tx, disk_low)
            marked = tasks.with_processes(tx)
            superseded = [self._running.get(task_id) for task_id in merge_queue.waiting(tx)]
            now = time.time()
            self._deadlines.keep_lengths(tx, now)
            due = queue.next_due(tx, now)
            # Only a task that starts at once can do without a second look at its base.
            fresh_bases = self._services.fresh_bases.copy()
            self._services.fresh_bases.clear()
        self._disk_was_low = disk_low
        for thread in filter(None, superseded):  # It may be checking on top of an entry that has left.
            thread.interrupt.wake()
        self._process_trees = {task.marker: self._processes(task.marker) for task in marked if task.marker}
        for task in marked:
            if task.state in SETTLED and task.id not in self._threads:
                self._launch(task.id, partial(self._clear_up, task.id))
        while not (disk_low or self._stopping) and len(self._running) < config.max_parallel_tasks:
            if not self._admit(fresh_bases, config.merge_queue.window):
                break
        if disk_low:
            return DISK_WAIT
        moments = [it for it in (due, self._start_polls()) if it is not None]
        return min(min(moments) - time.time(), _LONGEST_SLEEP) if moments else None

    def _start_polls(self) -> float | None:
        """Starts the polls that are due, and gives when the next one is."""
        while isinstance(wait := self._polls.take_next(self._threads.copy()), Wait):
            self._launch(wait.id, partial(self._polls.run, wait))
        return wait

    def _admit(self, fresh_bases: Mapping[int, str], window: int) -> bool:
        running = Counter(thread.task.project_id for thread in self._running.copy().values())
        task = None
        try:
            with self._store.write(sync=False) as tx:
                full = [
                    it.id for it in projects.every(tx) if 0 < (it.max_parallel_tasks or 0) <= running[it.id]
                ]
                not_now = [*self._threads.copy(), *merge_queue.held_back(tx, window)]
                if (task := queue.next_admissible(tx, time.time(), full, not_now)) is None:
                    return False
                marker = task.marker or new_marker()
                port = task.worktree.port or queue.free_port(tx, self._services.trial_ports.copy())
                task = tasks.move(tx, task.id, Move.ADMIT, marker=marker, port=port)
                # Known before the commit, so that whoever sees the task running finds its thread.
                self._running[task.id] = TaskThread(self._services, task, self._processes(marker))
        except BaseException:
            self._running.pop(task.id if task else 0, None)
            raise
        self._launch(task.id, partial(self._running[task.id].run, fresh_bases.get(task.id)))
        return True

    def _launch(self, task_id: int, work: Callable[[], None]) -> None:
        def run() -> None:
            try:
                work()
            except Exception:
                log.exception("task %d could not be recorded", task_id)
                time.sleep(DISK_WAIT)
            with self._changed:
                self._running.pop(task_id, None)
                del self._threads[task_id]
                self._changed.notify_all()
            self.wake()

        thread = self._threads[task_id] = threading.Thread(target=run, name=f"task-{task_id}", daemon=True)
        thread.start()

    def _clear_up(self, task_id: int) -> None:
        """Ends what a cancelled task still has running."""
        with self._store.read() as db:
            marker = tasks.get(db, task_id).marker
        if marker:
            self._processes(marker).stop(GRACE[Reason.CANCELED])
            with self._store.write(sync=False) as tx:
                tasks.update(tx, task_id, marker=None)

    def _processes(self, marker: str) -> ProcessTree:
        return self._process_trees.setdefault(marker, ProcessTree(marker))


def _release(tx: Transaction, task: Task) -> None:
    if task.triggered_by and task_outcomes.keep_turn(tx, task):
        return
    if failed := ", ".join(map(str, queue.failed_dependencies(tx, task.id))):
        cause = f"It waits for task {failed}, which did not finish"
        Blocked(Reason.DEPENDENCY_FAILED, cause).record(tx, task)
    else:
        tasks.update(tx, task.id, awaits_dependencies=False, queued_reason=None)
