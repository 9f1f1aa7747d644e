"""Writes a checkpoint back to a worktree. The caller has stored an intent that covers it."""

import logging
from collections.abc import Callable, Iterable
from pathlib import PurePosixPath

from vincent.engine.workspace import content, left_out
from vincent.engine.workspace.files import Workspace
from vincent.git import branches, index, merges, snapshots, submodules, trees
from vincent.git.command import SLOW, Git
from vincent.git.trees import Difference
from vincent.model.evidence import Checkpoint
from vincent.model.text import first_few
from vincent.store import tasks

log = logging.getLogger(__name__)


def restore(
    workspace: Workspace, git: Git, now: Checkpoint, wanted: Checkpoint, tree: str | None = None
) -> None:
    """Gives the worktree the branch, the base and the files of `wanted`, or the files of `tree`."""
    git, tree = git.without_hooks(), tree or wanted.tree
    _write_files(workspace, git, now, tree)
    moved = trees.differences(git, now.tree, tree)
    if any(it.is_of_a_submodule for it in moved):
        git.run("read-tree", "--reset", tree)
        submodules.follow(workspace.checkout(), git, moved)
    # Off the branch, its commits may be someone else's, which must not become the task's this way.
    if wanted.off_branch and branches.commit(git, workspace.accepted_ref) != wanted.head:
        git.run("update-ref", "--no-deref", "HEAD", wanted.head)
    else:
        git.run("symbolic-ref", "HEAD", f"refs/heads/{workspace.task().branch.name}")
    git.run("reset", "--quiet", "--mixed", wanted.head, "--", timeout=SLOW)
    snapshots.track_ignored(git, wanted.head, tree)
    if wanted.merging:
        merges.begin(git, wanted.merging, f"Merge {wanted.merging[:12]}")
    workspace.record_base(content.of(workspace, wanted).base)


def go_back(workspace: Workspace, git: Git, now: Checkpoint, wanted: Checkpoint) -> None:
    """Restores an earlier checkpoint, as an undo does. The caller has made sure that `now` keeps all."""
    tip = branches.tip(git, workspace.task().branch.name)
    if tip and not branches.is_ancestor(git, tip, now.head):  # The agent has wandered off the branch.
        snapshots.hold(git, workspace.id, tip)
    differences = trees.differences(git, wanted.tree, now.tree)
    now = _with_earlier_rules(workspace, git, now, differences, "no_longer_ignored")
    restore(workspace, git, now, wanted)


def roll_back(workspace: Workspace, git: Git, before: Checkpoint, written: str | None, reason: str) -> None:
    """Puts back the paths in which the tree `written` differs, or all. A checkpoint keeps what was there."""
    touched = trees.differences(git, before.tree, written) if written else None
    submodules.reset(git, workspace.id, touched or ())
    now = workspace.checkpoint(reason)
    differences = trees.differences(git, before.tree, now.tree) if touched is None else touched
    now = _with_earlier_rules(workspace, git, now, differences, reason)
    tree = None if touched is None else snapshots.reverted(git, now.tree, touched)
    restore(workspace, git, now, before, tree)
    workspace.checkpoint(Checkpoint.UNLISTED)  # Or the half-made change would be the last thing kept.


def undo_any_change(workspace: Workspace, git: Git, before: Checkpoint, reason: str) -> str:
    """Rolls back whatever has changed since, and names it. Empty if nothing has."""
    now = workspace.checkpoint(Checkpoint.UNLISTED)
    if (now.tree, now.head, now.off_branch) == (before.tree, before.head, before.off_branch):
        return ""
    roll_back(workspace, git, before, None, reason)
    return first_few(list(trees.changes(git, before.tree, now.tree))) or "the branch"


def _with_earlier_rules(
    workspace: Workspace, git: Git, now: Checkpoint, differences: Iterable[Difference], reason: str
) -> Checkpoint:
    """Puts the ignore rules back, and gives the checkpoint of the files under them.

    They go first, so that what they cover is not deleted, and what the later rules hid is not left as work.
    """
    if not (rules := ignore_files(differences)):
        return now
    _write_files(workspace, git, now, snapshots.reverted(git, now.tree, rules))
    return workspace.checkpoint(reason)


def finish_setup(workspace: Workspace, git: Git, before: Checkpoint) -> list[str]:
    """Records the files that the setup made, and puts back the work that it overwrote. Gives those paths."""
    left_out.record_setup_files(workspace, before)
    with workspace.store.read() as db:
        task = tasks.get(db, workspace.id)
        root = tasks.landing_root(db, task)  # A lane's base holds its parent's work.
    start = root.branch.base.current.commit if root.branch.base else root.branch.base_sha
    work = trees.differing(git, start or before.head, before.tree)
    left_out.record_made(workspace, set(snapshots.modified(workspace.steady)) - work)
    return put_back(workspace, git, before, "after_setup", lambda it: it.path in work) if work else []


def put_back(
    workspace: Workspace, git: Git, before: Checkpoint, reason: str, wanted: Callable[[Difference], bool]
) -> list[str]:
    """Undoes the wanted ones of the changes since, and names them. A checkpoint for `reason` keeps them."""
    now = workspace.checkpoint(Checkpoint.UNLISTED)
    if changed := list(filter(wanted, trees.differences(git, before.tree, now.tree))):
        now = workspace.checkpoint(reason)
        _write_files(workspace, git, now, snapshots.reverted(git, now.tree, changed))
        workspace.checkpoint(Checkpoint.UNLISTED)
    return [trees.printable(it.path) for it in changed]


def drop_additions(workspace: Workspace, git: Git, before: Checkpoint) -> tuple[Checkpoint, list[str]]:
    """Removes the files that have appeared since. Gives a checkpoint that keeps them, and their names.

    If a file has also gone, it may have been renamed, and all are left.
    """
    now = workspace.checkpoint("after_verification")
    differences = trees.differences(git, before.tree, now.tree)
    renaming = any(it.is_deleted for it in differences)
    if added := [it for it in differences if it.is_added and not renaming]:
        _write_files(workspace, git, now, snapshots.reverted(git, now.tree, added))
        index.remove(git, (it.path for it in added))
        workspace.checkpoint(Checkpoint.UNLISTED)
    return now, [trees.printable(it.path) for it in added]


def ignore_files(differences: Iterable[Difference]) -> list[Difference]:
    return [it for it in differences if PurePosixPath(it.path).name == ".gitignore"]


def _write_files(workspace: Workspace, git: Git, now: Checkpoint, tree: str) -> None:
    def keep(replaced: str) -> None:
        """A person may have written since `now`, since a rollback is retried in the background."""
        if replaced not in (now.tree, tree):
            sha = trees.unsigned_commit(git, replaced, "Written during a restore", now.head)
            snapshots.hold(git, workspace.id, sha)
            log.warning("files of task %d changed while they were put back; %s has them", workspace.id, sha)

    snapshots.restore_files(git, tree, workspace.setup_files(content.of(workspace, now).base), keep)
