"""Puts back whatever a step changes that is only there for its answer."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from vincent.engine.workspace import left_out, restoring
from vincent.engine.workspace.files import Workspace
from vincent.engine.workspace.transactions import transaction
from vincent.git import submodules, trees
from vincent.model.evidence import Checkpoint
from vincent.model.text import first_few
from vincent.model.workspace import IntentKind


@contextmanager
def kept_as_it_is(workspace: Workspace, tell: Callable[[str], None]) -> Iterator[None]:
    """Leaves the files and the branch after the block as they were. `tell` gets what the block had done.

    A checkpoint has no ignored file and nothing inside another repository, so those are only named.
    """
    before, beyond = workspace.checkpoint(Checkpoint.UNLISTED), _beyond_a_checkpoint(workspace)
    with (
        transaction(workspace, IntentKind.REWRITE, before) as change,
        left_out.saving_ignored_files(workspace, tell),
    ):
        yield
        if paths := restoring.undo_any_change(workspace, change.git, before, "before_rollback"):
            kept = f"`vincent task checkpoints {workspace.id}` lists a checkpoint that has it"
            tell(f"changed {paths}, which is put back; {kept}")
    if stay := sorted({trees.printable(path) for path, _ in beyond ^ _beyond_a_checkpoint(workspace)}):
        tell(f"changed what git ignores or another repository holds, which stays so: {first_few(stay)}")


def _beyond_a_checkpoint(workspace: Workspace) -> set[tuple[str, str]]:
    """The ignored files and the repositories with work of their own, each with a stamp."""
    git = workspace.steady
    nested = {(it, submodules.stamp(git, f"{it}/")) for it in submodules.beyond_a_commit(git)}
    return nested | set(submodules.ignored_files(git).items())
