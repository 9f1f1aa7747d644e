"""What lists show about a task's files: its verification, its proof and whether it has changes."""

from contextlib import suppress

from vincent.engine.evidence import proofs
from vincent.engine.evidence.verification import verdict
from vincent.engine.workspace import content
from vincent.engine.workspace.files import Workspace
from vincent.git import trees
from vincent.git.command import GitError
from vincent.model.errors import ReasonedError
from vincent.model.evidence import Checkpoint
from vincent.model.states import HOLDS_SLOT
from vincent.store import events, tasks, verifications
from vincent.store.proofs import of_task as proofs_of_task


def of(workspace: Workspace, kept: Checkpoint | None = None, *, clean: bool = False) -> dict[str, object]:
    """The columns that a list shows about the files.

    `kept` is a checkpoint that has only just been taken. `clean` says that the recorded HEAD is all there is.
    """
    task, found = workspace.task(), dict[str, object]()
    with workspace.store.read() as db:
        runs, was_proved = verifications.of_task(db, task.id), bool(proofs_of_task(db, task.id))
    if not task.branch.base_sha:
        return found
    found["compared_with"] = None
    now, base = content.of(workspace, kept) if kept else None, task.branch.base
    with suppress(ReasonedError):
        if clean and base:
            found["has_changes"] = content.has_changes(workspace, base.current, base.head)
        else:
            now = now or content.now(workspace)
            found["has_changes"] = content.has_changes(workspace, now.intake, now.tree)
    if not (runs or was_proved or task.merge.landed or task.pull_request):
        return found
    tree = content.end_tree(workspace, now)
    with suppress(ReasonedError):
        current = proofs.current(workspace, now) if tree else None
        found["proof"] = current.found.verdict if current else None
    with suppress(GitError):
        if (pull := task.pull_request) and pull.pushed:
            found["unpushed"] = tree != trees.of(workspace.checkout(), pull.pushed)
        found["has_unmerged_work"] = content.has_unmerged_work(workspace.checkout(), task, tree)
    return {"verification": verdict(runs, tree) if runs else None, **found}


def store(workspace: Workspace, kept: Checkpoint | None = None) -> None:
    """Brings the marks of a task that is at rest up to date, and tells its readers."""
    if columns := of(workspace, kept):
        with workspace.store.write() as tx:
            if (task := tasks.get(tx, workspace.id)).state not in HOLDS_SLOT:
                tasks.update(tx, task.id, **columns)
                events.append_for(tx, task, "task.refreshed", {})
