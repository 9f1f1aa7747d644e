"""Changes a task's files for a loop with a metric: puts back what measuring wrote, and undoes a pass."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from vincent.engine.workspace import left_out, restoring
from vincent.engine.workspace.files import Workspace
from vincent.engine.workspace.transactions import transaction
from vincent.git import trees
from vincent.model.evidence import Checkpoint
from vincent.model.workspace import IntentKind
from vincent.store.database import Transaction


@contextmanager
def files_unchanged(workspace: Workspace, tell: Callable[[str], None]) -> Iterator[None]:
    """Leaves the files as they were before the block, but for the ignored ones, such as a build's."""
    before = workspace.checkpoint(Checkpoint.UNLISTED)
    with transaction(workspace, IntentKind.REWRITE, before) as change, left_out.by_a_tool(workspace):
        yield
        if paths := restoring.undo_any_change(workspace, change.git, before, "after_measuring"):
            tell(f"{paths} changed meanwhile, which is put back; a checkpoint `after measuring` has it")


@contextmanager
def back_to(
    workspace: Workspace, commit: str, run_id: int
) -> Iterator[tuple[Transaction, Checkpoint, Checkpoint]]:
    """Gives the task the files and the branch of a commit.

    The block is the write that makes it final. It gets the checkpoints from before and from after.
    """
    with workspace.exclusive():
        saved, git = workspace.checkpoint("before_undo", run_id), workspace.steady
        tree = trees.of(git, commit)
        wanted = replace(
            saved, tree=tree, head=commit, base=workspace.base(commit), merging=None, off_branch=False
        )
        differences = trees.differences(git, saved.tree, tree)
        left_out.require_no_ignored_file_in_the_way(workspace, differences)
        with transaction(workspace, IntentKind.REWRITE, saved, tree) as change:
            restoring.go_back(workspace, change.git, saved, wanted)
            restored = workspace.checkpoint(Checkpoint.UNLISTED)
            with workspace.store.write() as tx:
                change.finish(tx)
                yield tx, saved, restored
