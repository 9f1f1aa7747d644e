"""What lies in or beside a worktree and will not land: the setup's files, ignored files and stashes."""

import shlex
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from vincent.engine.workspace.files import Workspace
from vincent.git import branches, stashes, submodules, trees, untracked
from vincent.git.runner import Git, GitError
from vincent.git.stashes import Stash
from vincent.model.evidence import Checkpoint
from vincent.store import tool_files


def record_setup_files(workspace: Workspace, before: Checkpoint) -> None:
    """Takes the untracked files that the checkpoint lacks for the setup's."""
    earlier = trees.paths(workspace.steady, before.tree)
    made = (it for it in untracked.unignored(workspace.steady) if it.removesuffix("/") not in earlier)
    stamps = {name: submodules.stamp(workspace.steady, name) for name in made}
    with workspace.store.write() as tx:
        tool_files.add(tx, workspace.id, stamps, ignored=False)


@contextmanager
def by_a_tool(workspace: Workspace) -> Iterator[None]:
    """The ignored files that the block writes are no step's work."""
    before = untracked.ignored(workspace.steady)
    try:
        yield
    finally:
        with suppress(GitError):
            record_ignored_files(workspace, before.items())


def record_ignored_files(workspace: Workspace, but_for: Collection[tuple[str, str]] = ()) -> None:
    if made := dict(it for it in untracked.ignored(workspace.steady).items() if it not in but_for):
        with workspace.store.write(sync=False) as tx:
            tool_files.add(tx, workspace.id, made, ignored=True)


def ignored_files(workspace: Workspace) -> list[str]:
    """Those that the task's steps made or changed, caches aside. Archiving deletes them."""
    with workspace.store.read() as db:
        if not workspace.exists():
            return tool_files.others_when_archived(db, workspace.id)
        known = tool_files.of_task(db, workspace.id, ignored=True)
    try:
        present = untracked.ignored(workspace.steady)
    except GitError:
        return []
    return [trees.printable(path) for path, stamp in present.items() if known.get(path) != stamp]


def stashed(workspace: Workspace, tree: str | None) -> list[Stash]:
    """The task's stash entries, less those whose changes `tree` has."""
    git = workspace.checkout()
    try:
        found = stashes.of_task(git, workspace.id, workspace.task().branch_name)
        return [it for it in found if not (tree and _is_applied(git, it, tree))]
    except GitError:
        return []


def apply_command(workspace: Workspace, stash: Stash) -> str:
    where = workspace.path if workspace.exists() else workspace.checkout().path
    return shlex.join(["git", "-C", str(where), "stash", "apply", stash.sha[:12]])


def _is_applied(git: Git, stash: Stash, tree: str) -> bool:
    if trees.merge(git, f"{stash.sha}^", tree, stash.sha).tree != tree:
        return False
    new_files = branches.commit(git, f"{stash.sha}^3")
    return not new_files or trees.paths(git, new_files) <= trees.paths(git, tree)
