"""Merges the base's new commits, or a lane's change, into a task's branch, as a transaction."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from vincent.engine.workspace import committing, left_out, restoring
from vincent.engine.workspace.files import Workspace
from vincent.engine.workspace.transactions import settle, transaction
from vincent.git import commits, merges, removal, snapshots, submodules, trees
from vincent.git.command import SLOW
from vincent.git.merges import OpenMerge
from vincent.model.evidence import Checkpoint
from vincent.model.workspace import Intake, IntentKind


@dataclass(frozen=True)
class Other:
    """The change from `start` to `tip`. `incoming` is set if `tip` is the task's base."""

    name: str
    start: str
    tip: str
    incoming: Intake | None = None


def merge(workspace: Workspace, other: Other, message: str) -> OpenMerge | None:
    """Makes a merge commit on a clean worktree. A merge that conflicts stays open, and is returned."""
    before = workspace.checkpoint(Checkpoint.UNLISTED)
    assert before.base
    labels = ("this-task", "base" if other.incoming else "lane")
    merged = trees.merge(workspace.git, other.start, before.head, other.tip, labels)
    moved = trees.differences(workspace.git, before.head, merged.tree)
    left_out.require_no_ignored_file_in_the_way(workspace, moved)
    with transaction(workspace, IntentKind.REWRITE, before, merged.tree) as change:
        git = change.git
        for name in {it.path for it in moved}.intersection(workspace.setup_files(before.base)):
            removal.delete(workspace.path / name)
        workspace.record_base(replace(before.base, incoming=other.incoming))
        git.attempt("update-index", "-q", "--refresh", timeout=SLOW)
        git.run("read-tree", "-m", "-u", "--no-recurse-submodules", before.head, merged.tree, timeout=SLOW)
        # A merge moves only their pointers, and the next commit would move those back.
        submodules.follow(workspace.checkout(), git, moved)
        merges.begin(git, other.tip, commits.cleaned(message), merged.stages)
        if merged.conflicted:
            return OpenMerge(workspace.git, before.head, other.tip)
        try:
            commits.conclude_clean_merge(committing.for_hooks(workspace, git), message)
        except commits.RefusedError as error:
            raise committing.with_advice(workspace, error) from error
        workspace.record_base(workspace.base())
    return None


def stage_mended(workspace: Workspace, conflicted: OpenMerge, once_marked: Iterable[str]) -> None:
    """Stages the files whose markers are gone, for an agent that may only edit.

    A conflict that never had markers, as a binary's, stays open.
    """
    if mended := conflicted.mended(once_marked):
        with committing.writing_the_index(workspace) as git:
            git.run("add", "--all", "--", *(f":(literal){name}" for name in mended))


def accept_by_hand(workspace: Workspace, changed: Collection[str], *, all_of_it: bool) -> None:
    """Stages the conflicted files that a person has changed and left without markers.

    With `all_of_it`, one that they left as it was counts too, such as a binary file.
    """
    with workspace.exclusive():
        if workspace.exists() and (conflicted := merges.in_progress(workspace.git)):
            names = merges.unmerged(workspace.git)
            accepted = (it for it in names if all_of_it or trees.printable(it) in changed)
            stage_mended(workspace, conflicted, accepted)


def abandon(workspace: Workspace) -> None:
    """Drops an open merge, whose markers a later step would commit.

    Work in the files that the merge did not write stays. A checkpoint keeps what was resolved.
    """
    with workspace.exclusive():
        settle(workspace)
        if not workspace.exists() or merges.other_side(workspace.git) is None:
            return
        git, now = workspace.steady, workspace.checkpoint("before_skip")
        merged = merges.paths_written(git)
        written = [it for it in trees.differences(git, now.head, now.tree) if it.path in merged]
        wanted = workspace.checkpoint_of(now, snapshots.reverted(git, now.tree, written))
        # Going back would lose which files were in conflict, so one that is cut off is finished.
        with transaction(workspace, IntentKind.REWRITE, wanted) as change:
            restoring.restore(workspace, change.git, now, wanted)
