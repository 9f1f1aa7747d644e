"""Renames a task's branch, and deletes it once it holds no work that its base lacks."""

from contextlib import suppress

from vincent.git import branches, remotes, trees
from vincent.git.command import Git, GitError
from vincent.model import shapes
from vincent.model.errors import ConflictError
from vincent.model.evidence import Checkpoint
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


def has_landed(git: Git, task: Task) -> bool:
    """Whether the task's target has all that is on its branch, by vincent's merge or by anyone's."""
    landed, base = task.merge.landed, task.branch.base
    into = landed.ref if landed else task.branch.merge_into and f"refs/heads/{task.branch.merge_into}"
    with suppress(GitError):
        if into and (tip := branches.tip(git, task.branch.name)) and (target := branches.commit(git, into)):
            if (
                landed
                and trees.of(git, tip) == trees.of(git, landed.tip)
                and branches.contains(git, target, landed.sha)
            ):
                return True
            start = base.current.commit if base else task.branch.base_sha
            return start is not None and trees.holds(git, target, start, tip)
    return False


def delete_landed(git: Git, task: Task) -> BranchFate:
    fate: BranchFate = shapes.to_data(branches.delete(git, task.branch.name))
    return fate | {"landed": True}


def delete_if_at(git: Git, task: Task, commit: str) -> None:
    if task.branch.base_sha and branches.tip(git, task.branch.name) == commit:
        branches.delete(git, task.branch.name)


def bring_back(git: Git, task: Task, last: Checkpoint | None) -> None:
    """Makes sure that an archived task has a branch or a `last` checkpoint to rebuild its worktree from."""
    name, start = task.branch.name, task.branch.base_sha
    assert start
    if tip := branches.tip(git, name):
        if last and not (branches.contains(git, tip, last.head) or branches.contains(git, last.head, tip)):
            problem = f"the branch {name} is no longer as task {task.id} left it"
            remedy = "rename it with `git branch -m`, and ask again"
            raise ConflictError(f"{problem}; {remedy}", reason="branch_taken")
    elif not last:
        landed = task.merge.landed
        kept = landed.tip if landed else None if task.merge.has_changes else start
        if not (kept and branches.commit(git, kept)):
            problem = f"the branch {name} and the checkpoints of task {task.id} are gone"
            raise ConflictError(f"{problem}, so nothing is left to reopen", reason="worktree_missing")
        git.without_hooks().run("update-ref", f"refs/heads/{name}", kept, "")
