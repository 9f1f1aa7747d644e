"""Ends what a daemon left running, and puts its tasks back in the queue."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime

from vincent.engine.halts import Requeue
from vincent.engine.services import Services
from vincent.engine.workspace import content, landing, transactions
from vincent.engine.workspace.files import Workspace
from vincent.model.errors import ReasonedError, VincentError
from vincent.model.reasons import Reason
from vincent.model.states import HOLDS_SLOT, SETTLED, RunState, State
from vincent.model.task import Task
from vincent.process.process_tree import ProcessTree
from vincent.process.runners import slurm
from vincent.store import events, intents, step_runs, tasks
from vincent.store.database import Store, Transaction

log = logging.getLogger(__name__)

_AT_ONCE = 32
_SETTLING_WAIT = 3.0


def end_processes(services: Services, processes_of: Callable[[str], ProcessTree], grace: float) -> None:
    """Ends every task's processes. At start-up this comes first, so that no step runs twice at once."""
    trees_to_end, jobs, config = [], [], services.config()
    with services.store.read() as db:
        for task in tasks.with_processes(db):
            trees_to_end.append(processes := processes_of(task.marker or ""))
            for run in step_runs.still_open(db, task.id):
                if run.pid and run.pid_started:
                    processes.adopt(run.pid, run.pid_started, run.id)
                if (runner := config.runners.get(run.runner or "")) and runner.type == "slurm":
                    jobs.append(slurm.job_name(processes.marker, run.id))
    with ThreadPoolExecutor(_AT_ONCE, "recovery") as pool:
        list(pool.map(lambda processes: processes.stop(grace), trees_to_end))
        list(pool.map(lambda name: slurm.end(name, config), jobs))


def settle_files(services: Services) -> None:
    """Finishes or rolls back the changes to files that were cut off. A slow one goes on in the background."""
    with services.store.read() as db:
        owners = [Workspace(services, tasks.get(db, task_id)) for task_id in intents.owners(db)]
    threads = [
        threading.Thread(target=_settle, args=[it], name=f"settle-{it.id}", daemon=True) for it in owners
    ]
    deadline = time.monotonic() + _SETTLING_WAIT
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))


def _settle(workspace: Workspace) -> None:
    transactions.try_to_settle(workspace)
    try:
        landing.settle(workspace)
    except VincentError as error:
        log.warning("a landing of task %d cannot be put in order yet: %s", workspace.id, error)


def measure_changes(services: Services) -> None:
    """Asks git, in the background, whether the tasks of an older release or a crash changed anything."""
    with services.store.read() as db:
        unmeasured = tasks.unmeasured(db)

    def measure_all() -> None:
        for task_id in unmeasured:
            with suppress(VincentError):  # It counts as changed, and the next daemon asks again.
                _measure(services, task_id)

    if unmeasured:
        threading.Thread(target=measure_all, name="measure", daemon=True).start()


def _measure(services: Services, task_id: int) -> None:
    with services.store.read() as db:
        workspace = Workspace(services, task := tasks.get(db, task_id))
    if task.state not in SETTLED:  # It is measured when it next stops.
        return
    try:
        changed = content.has_changes_now(workspace)
    except ReasonedError as error:
        if error.reason is not Reason.WORKTREE_MISSING:
            raise
        changed = False  # It left neither a branch nor a checkpoint.
    with services.store.write(sync=False) as tx:
        if tasks.get(tx, task_id) == task:
            tasks.TABLE.update(tx, task_id, {"has_changes": changed})


def reconcile(store: Store) -> None:
    """Closes open runs and queues running tasks again, when nothing runs. A waiting gate stays."""
    with store.write() as tx:
        for task in tasks.in_states(tx, HOLDS_SLOT):  # It is known to have worked until its last event.
            last = events.latest(tx, task.id)
            tasks.stop_clock(tx, task, datetime.fromisoformat(last.ts).timestamp() if last else 0)
        for task in tasks.with_processes(tx):
            tasks.update(tx, task.id, marker=None)
        for task in (tasks.get(tx, task_id) for task_id in step_runs.tasks_with_open_runs(tx)):
            if task.state is not State.AWAITING_GATE:
                reason = Reason.CANCELED if task.state is State.ABORTED else Reason.INTERRUPTED
                close_open_runs(tx, task, reason)
        for task in tasks.in_states(tx, HOLDS_SLOT):
            log.info("task %d was interrupted, and is queued again", task.id)
            Requeue().record(tx, task)


def close_open_runs(tx: Transaction, task: Task, reason: Reason) -> None:
    state = RunState.FAILED if reason is Reason.INTERNAL_ERROR else RunState.INTERRUPTED
    for run in step_runs.still_open(tx, task.id):
        step_runs.finish(tx, task, run.id, state, failure_reason=reason)
