"""Gives a task's worktree another tree for a while, as a transaction. Its branch never moves."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from vincent.engine.workspace import left_out, restoring
from vincent.engine.workspace.files import Workspace
from vincent.engine.workspace.transactions import transaction
from vincent.git import snapshots, trees
from vincent.model.evidence import Checkpoint
from vincent.model.workspace import IntentKind


class OtherTree:
    def __init__(self, workspace: Workspace, tree: str, setup_files: list[str]) -> None:
        self._workspace, self._tree, self._setup_files = workspace, tree, setup_files

    def now(self) -> str:
        return snapshots.tree(self._workspace.steady, self._setup_files)

    def reset(self) -> bool:
        """Removes the files that have been added. False, and nothing changes, if any other differs."""
        differences = trees.differences(self._workspace.steady, self._tree, self.now())
        if not all(it.is_added for it in differences):
            return False
        if differences:
            self._workspace.checkpoint(Checkpoint.UNLISTED)  # A person may have put one there.
            snapshots.restore_files(self._workspace.steady, self._tree, self._setup_files)
        return True


@contextmanager
def checked_out(workspace: Workspace, tree: str) -> Iterator[OtherTree]:
    """The worktree has the tree during the block, as a commit on a detached HEAD."""
    before, git = workspace.checkpoint(Checkpoint.UNLISTED), workspace.steady
    assert before.base
    left_out.require_no_ignored_file_in_the_way(workspace, trees.differences(git, before.tree, tree))
    commit = trees.unsigned_commit(git, tree, "With the merges that are ahead of it", before.head)
    with transaction(workspace, IntentKind.REWRITE, before) as change:
        wanted = replace(before, head=commit, tree=tree, off_branch=True)
        restoring.restore(workspace, change.git, before, wanted)
        files, written = OtherTree(workspace, tree, workspace.setup_files(before.base)), time.time()
        with left_out.by_a_tool(workspace):
            yield files
        # Python takes a .pyc for current if its source has the same size, and a time in the same second.
        time.sleep(min(max(math.floor(written) + 1 - time.time(), 0), 1))
        reason = Checkpoint.UNLISTED if files.now() == tree else "before_rollback"
        restoring.roll_back(workspace, change.git, before, None, reason)
