"""Puts back whatever a step changes that is only there for its answer."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from vincent.engine.workspace import restoring
from vincent.engine.workspace.files import Workspace
from vincent.engine.workspace.transactions import transaction
from vincent.git import trees
from vincent.model.evidence import Checkpoint
from vincent.model.workspace import IntentKind


@contextmanager
def kept_as_it_is(workspace: Workspace, tell: Callable[[list[str]], None]) -> Iterator[None]:
    """Leaves the files and the branch after the block as they were. `tell` gets the paths that went back."""
    before = workspace.checkpoint(Checkpoint.UNLISTED)
    with transaction(workspace, IntentKind.REWRITE, before) as change:
        yield
        now = workspace.checkpoint(Checkpoint.UNLISTED)
        if (now.tree, now.head, now.off_branch) != (before.tree, before.head, before.off_branch):
            restoring.roll_back(workspace, change.git, before, None, "before_rollback")
            tell(list(trees.changes(change.git, before.tree, now.tree)))
