"""Renames a task's branch, and deletes it once it holds no work."""

from vincent.git import branches, remotes
from vincent.git.command import Git
from vincent.model import shapes
from vincent.model.replies.actions import BranchFate
from vincent.model.task import Task


def rename(git: Git, task: Task, name: str) -> bool:
    """Renames the task's branch. False if it has none yet, or none any more."""
    if not (task.branch.base_sha and branches.tip(git, task.branch.name)):
        return False
    branches.rename(git, task.branch.name, name)
    return True


def delete_if_empty(git: Git, task: Task, *, remote_too: bool = False) -> tuple[BranchFate | None, list[str]]:
    """Deletes the branch if its base has all of its commits. Gives what became of it, and warnings."""
    name, base = task.branch.name, task.branch.base_branch
    if not task.branch.base_sha:  # The task never claimed it.
        return None, []
    remote = remotes.pushed_to(git, name) if remote_too else None
    if (local := branches.delete_if_empty(git, name, base)) is None:
        return None, []
    fate: BranchFate = shapes.to_data(local)
    if not remote_too or local.result != "deleted":
        return fate, []
    far = remotes.delete_if_empty(git, remote, name, base)
    fate["remote"] = shapes.to_data(far)
    return fate, [f"the branch {name} stays on {remote}: {far.error}"] if far.error else []
