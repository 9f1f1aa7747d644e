"""Holds `task merge` to the files that it was asked for, and takes the checkpoint for a cancel."""

from dataclasses import replace

from vincent.engine.attempts.attempt import Attempt
from vincent.git import trees
from vincent.model.errors import ReasonedError
from vincent.model.evidence import Checkpoint
from vincent.model.reasons import Reason
from vincent.model.text import first_few
from vincent.store import checkpoints, tasks


def keep(attempt: Attempt) -> None:
    """Refuses files other than those that the person asked to merge."""
    job = attempt.job
    asked = job.workspace.task().follow_up
    if not asked or not asked.merges or asked.checkpoint:
        return
    start = job.workspace.checkpoint(Checkpoint.UNLISTED)
    retried = job.history.failures(attempt.step, attempt.place)  # Then they are merged as they are.
    if (wanted := asked.expected_tree) and not start.tree.startswith(wanted) and not retried:
        problem = f"its files have changed since the merge of tree {wanted[:12]} was asked for"
        raise ReasonedError(Reason.WORKTREE_DIRTY, problem)
    with job.advancing(sync=True) as tx:
        kept = checkpoints.repeat(tx, start, attempt.run_id)
        tasks.update(tx, job.task.id, follow_up=replace(asked, checkpoint=kept.id))


def require_as_checked(attempt: Attempt, checked: str | None) -> None:
    """Refuses a merge of named content whose files differ from the tree that it last sent to its checks.

    Nobody has seen that difference, whether a check or a person made it.
    """
    git, asked = attempt.job.worktree, attempt.job.task.follow_up
    if checked and asked and asked.expected_tree and (now := trees.of(git, "HEAD")) != checked:
        paths = first_few(list(trees.changes(git, checked, now)))
        raise ReasonedError(
            Reason.WORKTREE_DIRTY, f"its files changed while the merge was checking them: {paths}"
        )
