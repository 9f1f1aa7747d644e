"""Stores the intent of each change to a task's files, and settles those that were cut off."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from vincent.engine.workspace import landing, restoring
from vincent.engine.workspace.files import Workspace
from vincent.git import heads, removal
from vincent.git.command import Git, GitError
from vincent.model.errors import NotFoundError, VincentError
from vincent.model.evidence import Checkpoint
from vincent.model.reasons import Reason
from vincent.model.text import sentence
from vincent.model.workspace import Intent, IntentKind
from vincent.process.process_tree import ProcessTree, new_marker
from vincent.store import checkpoints, intents, verifications
from vincent.store.database import Transaction

log = logging.getLogger(__name__)

_GRACE = 3.0
_RETRY_DELAYS = (0.25, 2.0, 15.0, 60.0, 300.0)


@dataclass(frozen=True)
class Begun:
    """A change that has begun. Its processes carry the intent's marker, so that they can be ended first."""

    intent: Intent
    git: Git

    def finish(self, tx: Transaction) -> None:
        """Ends the change in the caller's write, so that it becomes final together with a row."""
        intents.remove(tx, self.intent)


@contextmanager
def transaction(
    workspace: Workspace, kind: IntentKind, before: Checkpoint | None, tree: str | None = None
) -> Iterator[Begun]:
    """Stores an intent for the length of the block.

    If the block raises, the change is settled: at once if that can be done, or else later.
    """
    interrupt = workspace.git.interrupt
    with workspace.exclusive():
        if workspace.git.is_interrupted:
            raise GitError("the task is being stopped")
        kept = before.id if before else None
        with workspace.store.write() as tx:
            intent = intents.add(tx, workspace.id, kind, new_marker(), kept, tree=tree)
        try:
            yield Begun(intent, workspace.git.with_variables(**ProcessTree(intent.marker).variables()))
            with workspace.store.write() as tx:
                intents.remove(tx, intent)
        except BaseException as error:
            # Writing files can be slow, and must not hold up the daemon's stop.
            stopping = interrupt and interrupt.reason is Reason.INTERRUPTED
            if not stopping and try_to_settle(workspace, only=intent):
                workspace.unsettled.append(intent)
                if isinstance(error, GitError):
                    raise _half_changed(error) from error
            raise


def require_settled(workspace: Workspace) -> None:
    """Raises GitError unless each change that failed has gone back. A step may have survived the failure."""
    for intent in workspace.unsettled:
        try:
            settle(workspace, only=intent)
        except GitError as error:
            raise _half_changed(error) from error
        workspace.unsettled = [it for it in workspace.unsettled if it != intent]


def _half_changed(error: GitError) -> GitError:
    later = "The task's files are half changed, and go back as soon as they can"
    return GitError(f"{sentence(str(error))} {later}")


def settle(workspace: Workspace, only: Intent | None = None) -> None:
    """Finishes or rolls back whatever was cut off. Nothing may change the worktree until this has passed."""
    with workspace.exclusive():
        for intent in [only] if only else _open(workspace):
            if intent.kind is IntentKind.UNMERGE:
                landing.settle(workspace)
            # The git of a killed daemon may still be at work on a landing, and the next one waits for it.
            if intent.kind is not IntentKind.LAND and intent in _open(workspace):
                _finish_or_roll_back(workspace, intent)


def try_to_settle(workspace: Workspace, only: Intent | None = None) -> VincentError | None:
    """Settles, and gives the error in place of raising it.

    What fails is tried again in the background, and before the next change.
    """
    error = _try_once(workspace, only)
    if error:
        threading.Thread(target=_keep_trying, args=[workspace], name="settle", daemon=True).start()
    return error


def _keep_trying(workspace: Workspace) -> None:
    for delay in _RETRY_DELAYS:
        time.sleep(delay)
        with suppress(NotFoundError):
            task = workspace.task()
            # A task with processes has a thread of its own, which settles as it stops.
            if task.marker or _try_once(Workspace(workspace.services, task)):
                continue
        return


def _try_once(workspace: Workspace, only: Intent | None = None) -> VincentError | None:
    try:
        settle(workspace, only)
    except VincentError as error:
        log.warning("the files of task %d cannot be put in order yet: %s", workspace.id, error)
        return error
    return None


def _open(workspace: Workspace) -> list[Intent]:
    with workspace.store.read() as db:
        return intents.of_task(db, workspace.id)


def _finish_or_roll_back(workspace: Workspace, intent: Intent) -> None:
    processes = ProcessTree(intent.marker)
    processes.stop(_GRACE)
    if intent.kind is IntentKind.FOLLOW:
        landing.finish_following(workspace, intent)
        return
    git = replace(workspace.steady, variables=processes.variables()).without_hooks()
    with workspace.store.read() as db:
        before = checkpoints.get(db, intent.checkpoint) if intent.checkpoint else None
    if intent.kind in (IntentKind.BUILD, IntentKind.REMOVE):
        _remove(workspace, before)
        if intent.kind is IntentKind.BUILD:
            heads.clear_branch_lock(workspace.checkout(), workspace.task().branch.name)
    elif intent.kind is IntentKind.COMMIT:
        heads.clear_locks(workspace.path, workspace.task().branch.name)
        if before and workspace.exists() and workspace.head() == before.head:
            restoring.put_back(workspace, git, before, "before_rollback", lambda it: it.old.is_file)
    elif before and workspace.exists():
        heads.clear_locks(workspace.path, workspace.task().branch.name)
        if intent.kind is IntentKind.SETUP:
            restoring.finish_setup(workspace, git, before)
        elif intent.kind is IntentKind.CHECK:
            restoring.drop_additions(workspace, git, before)
        else:
            restoring.roll_back(workspace, git, before, intent.tree, "before_rollback")
    elif before and intent.kind is not IntentKind.SETUP:
        _rewind_without_files(workspace, before)
    with workspace.store.write() as tx:
        intents.remove(tx, intent)
        if before and intent.kind is IntentKind.UNMERGE:
            verifications.withdraw(tx, workspace.id, after=before)


def _remove(workspace: Workspace, archived: Checkpoint | None) -> None:
    """Removes the worktree. What a person wrote since the task was archived goes into a checkpoint first."""
    if archived and (workspace.path / ".git").exists() and workspace.checkpoint("after_archive") != archived:
        with workspace.store.write() as tx:
            checkpoints.repeat(tx, archived)
    removal.remove(workspace.checkout(), workspace.path)
    removal.finish_all(workspace.path.parent)


def _rewind_without_files(workspace: Workspace, before: Checkpoint) -> None:
    """Rolls back a change whose worktree has been deleted, so that the rebuild starts from `before`."""
    git = workspace.checkout().without_hooks()
    git.run("update-ref", f"refs/heads/{workspace.task().branch.name}", before.head)
    with workspace.store.write() as tx:
        checkpoints.repeat(tx, before)
