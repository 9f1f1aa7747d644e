"""Takes a task's checkpoints, and says which content it has now."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from vincent.engine.attempt import Attempt
from vincent.engine.services import Services
from vincent.git import branches, snapshots, submodules
from vincent.git.runner import Git, GitError
from vincent.model.evidence import Checkpoint
from vincent.model.records import Task
from vincent.store import checkpoints, projects


def take(services: Services, task_id: int, reason: str, run_id: int | None = None) -> Checkpoint:
    """No cancel or stop interrupts this, since those are when it matters most."""
    worktree = Git(services.paths.worktree(task_id))
    tree, head = snapshots.tree(worktree), worktree.run("rev-parse", "--verify", "HEAD")
    with services.store.read() as db:
        last = checkpoints.latest(db, task_id)
    if last and (last.tree, last.head) == (tree, head):
        return last
    sha = snapshots.keep(worktree, task_id, tree, head, reason)
    with services.store.write(sync=run_id is None) as tx:
        return checkpoints.insert(
            tx, task_id=task_id, sha=sha, tree=tree, head=head, run_id=run_id, reason=reason
        )


@dataclass
class Span:
    before: Checkpoint
    after: Checkpoint | None = None


@contextmanager
def around(attempt: Attempt, what: str, before: Checkpoint | None = None) -> Iterator[Span]:
    """`before` is one that the caller has only just taken."""
    services, task_id = attempt.job.services, attempt.job.task.id
    span = Span(before or take(services, task_id, f"before_{what}", attempt.run_id))
    if not attempt.checkpointed:
        attempt.checkpointed = True
        attempt.update(checkpoint_before=span.before.sha)

    try:
        yield span
    finally:
        try:
            span.after = take(services, task_id, f"after_{what}", attempt.run_id)
            attempt.update(checkpoint_after=span.after.sha)
        except GitError as error:  # The work is done and paid for, and stands without its checkpoint.
            attempt.transcript.note("error", error=str(error))


def end_tree(services: Services, task: Task) -> str | None:
    """Its files now. Without a worktree, as it was archived, or else as its branch has them."""
    worktree = Git(services.paths.worktree(task.id))
    with services.store.read() as db:
        last, project = checkpoints.latest(db, task.id), projects.get(db, task.project_id)
    with suppress(GitError):
        if task.archived_from:
            return last.tree if last else None
        if task.has_worktree and worktree.path.is_dir():
            # No tree says what a submodule with uncommitted changes holds.
            return None if submodules.beyond_a_commit(worktree) else snapshots.tree(worktree)
        if task.base_sha and (tip := branches.tip(checkout := Git(Path(project.path)), task.branch_name)):
            return checkout.run("rev-parse", f"{tip}^{{tree}}")
    return None
