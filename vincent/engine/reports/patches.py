"""Writes out what a task changed, or what one of its attempts did."""

from typing import IO

from vincent.engine.workspace import by_person, content
from vincent.engine.workspace.files import Workspace
from vincent.git import diffs
from vincent.model.errors import ConflictError
from vincent.store import checkpoints, step_runs


def write_patch(workspace: Workspace, untracked: bool, out: IO[bytes], *, since_review: bool = False) -> str:
    """Writes the task's change as a patch, and gives the tree that it leads to."""
    change = content.change(workspace, now := content.now(workspace, untracked=untracked or since_review))
    diffs.write_diff(
        change.git, by_person.as_reviewed(workspace, now) if since_review else change.start, change.tree, out
    )
    return change.tree


def write_attempt_patch(workspace: Workspace, run_id: int, out: IO[bytes]) -> None:
    with workspace.store.read() as db:
        run = step_runs.get(db, workspace.id, run_id)
        kept = [it for it in checkpoints.of_task(db, workspace.id) if it.kept]
        later = (it.checkpoint_before for it in step_runs.of_task(db, workspace.id) if it.id > run.id)
    # One that a crash cut off has no checkpoint after it, and ends where the next began.
    after = run.checkpoint_after or next(filter(None, later), None) or content.end_tree(workspace)
    if not (kept and run.checkpoint_before and after):
        message = f"step run {run.id} has no checkpoints; only agent attempts and checks take them"
        raise ConflictError(message, reason="no_checkpoint")
    diffs.write_diff(workspace.checkout(), run.checkpoint_before, after, out)
