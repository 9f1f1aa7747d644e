"""Archives a task after its merge if that was asked for, one that only proved a commit, and a trigger's.

Each is marked in the store, so a restart forgets none.
"""

import json
import logging
import threading
from collections.abc import Sequence

from vincent.engine.actions import Actions, archive
from vincent.engine.actions.target import Target
from vincent.engine.services import Services
from vincent.engine.workspace import left_out, own_branch, stray_work
from vincent.engine.workspace.files import Workspace
from vincent.model.errors import ConflictError, VincentError
from vincent.model.records import Event, SteerKind
from vincent.model.replies.tasks import Tidied
from vincent.model.states import State
from vincent.model.text import first_few
from vincent.store import documents, events, steers, tasks

log = logging.getLogger(__name__)


class AfterMerge:
    def __init__(self, services: Services, actions: Actions) -> None:
        self._store, self._actions = services.store, actions
        self._due = threading.Event()
        self._stopping = False
        self._thread = threading.Thread(target=self._serve, name="after-merge", daemon=True)
        self._store.listen(self._hear)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Starts no more. One that is under way is a transaction, which the next daemon settles."""
        self._stopping = True
        self._due.set()

    def _hear(self, heard: Sequence[Event]) -> None:
        for it in heard:
            state = json.loads(it.payload)["to"] if it.type == "task.state_changed" else None
            if it.type == "task.refreshed" or state in (State.DONE, State.ABORTED):
                self._due.set()

    def _serve(self) -> None:
        while not self._stopping:
            self._due.clear()
            with self._store.read() as db:
                due = tasks.to_archive(db)
            for task_id in due:
                try:
                    self._tidy(task_id)
                except Exception:
                    log.exception("task %d was not archived after its merge", task_id)
            if not self._stopping:
                self._due.wait()

    def _tidy(self, task_id: int) -> None:
        with self._actions.turn(task_id):
            with self._store.read() as db:
                if task_id not in tasks.to_archive(db):  # A person has acted on it meanwhile.
                    return
            target = self._actions.target(task_id)
            try:
                outcome: Tidied = {"archived": True, "notes": _archive(target)}
            except VincentError as error:
                outcome = {"archived": False, "notes": [f"task {task_id} is not archived: {error}"]}
            with self._store.write() as tx:
                tasks.update(tx, task_id, to_archive=None)
                events.append_for(tx, target.task, "task.tidied", dict(outcome))


def _archive(target: Target) -> list[str]:
    if target.task.only_proves:
        return _discard(target)
    if target.task.state is State.ARCHIVED:
        return []
    if target.task.merge.has_unmerged_work:
        raise ConflictError("it has changed since it landed", reason="unmerged_work")
    with target.store.read() as db:
        if steers.of_task(db, target.task.id, SteerKind.STEER, SteerKind.REVISION):
            raise ConflictError("a message has reached no agent", reason="unheard_message")
    assert target.task.to_archive
    if target.task.to_archive.unasked:
        _require_nothing_to_lose(target)
    request = archive.Archival(delete_branch=target.task.to_archive.delete_branch or None)
    added = archive.archive(target, request)
    fate = "deleted" if (branch := added.get("branch")) and branch["result"] == "deleted" else "kept"
    return [*added.get("warnings", ()), f"The branch {target.task.branch.name} is {fate}."]


def _require_nothing_to_lose(target: Target) -> None:
    """Refuses if archiving would delete files, or hide work or a red check, with nobody there to be told."""
    target.await_quiet(target.task)  # A cancelled task's files are measured as its thread ends.
    with target.store.read() as db:
        task = tasks.get(db, target.task.id)
        family = [task, *tasks.descendants(db, task.id)]
        is_red = documents.task(db, target.services.paths, task.id)["verification"] == "failed"
    if not task.has_nothing_to_land:
        raise ConflictError("it has work that has not landed", reason="unmerged_work")
    if is_red and task.state is State.DONE:
        raise ConflictError("a check fails", reason="check_failed")
    for workspace in (Workspace(target.services, it) for it in family if it.worktree.made):
        if files := left_out.ignored_files(workspace):
            problem = f"the ignored files that task {workspace.id} made would be deleted: {first_few(files)}"
            raise ConflictError(problem, reason="ignored_files")
        if stray := stray_work.hold_detached_commits(workspace, None):
            raise ConflictError(stray[0], reason="unmerged_work")


def _discard(target: Target) -> list[str]:
    """Archives the task, and deletes its branch if that is still only another name for the proved commit."""
    task, git = target.task, target.checkout()
    assert task.start_from
    request = archive.Archival(force=True, keep_remote_branch=True)
    added = {} if task.state is State.ARCHIVED else archive.archive(target, request)
    own_branch.delete_if_at(git, task, task.start_from.commit)
    return added.get("warnings", [])
