"""Tracks what a task has that will not land: the setup's files, ignored files and stashes."""

import os
import secrets
import shutil
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import PurePosixPath

from vincent.engine.workspace.files import Workspace
from vincent.git import branches, layout, removal, stashes, submodules, trees, untracked
from vincent.git.command import Git, GitError, command_line
from vincent.git.stashes import Stash
from vincent.git.trees import Difference
from vincent.model.errors import ReasonedError
from vincent.model.evidence import Checkpoint
from vincent.model.reasons import Reason
from vincent.model.text import first_few
from vincent.store import tool_files, verifications


class IgnoredFileError(ReasonedError):
    def __init__(self, message: str) -> None:
        super().__init__(Reason.WORKTREE_DIRTY, message)


def record_setup_files(workspace: Workspace, before: Checkpoint) -> None:
    """Records as the setup's the untracked files that the checkpoint lacks."""
    earlier = trees.paths(workspace.steady, before.tree)
    made = untracked.unignored(workspace.steady)
    record_made(workspace, [it for it in made if it.removesuffix("/") not in earlier])


def record_made(workspace: Workspace, names: Collection[str]) -> None:
    """Records files that are not the task's work for as long as they stay as they are."""
    if stamps := {name: submodules.stamp(workspace.steady, name) for name in names}:
        with workspace.store.write() as tx:
            tool_files.add(tx, workspace.id, stamps, ignored=False)


def made_by_tools(workspace: Workspace, tree: str) -> set[str]:
    """The files of the task's present `tree` that are as the setup edited them or a check added them."""
    with workspace.store.read() as db:
        stamps = tool_files.of_task(db, workspace.id, ignored=False)
        runs = {(it.tree_before, it.tree_after) for it in verifications.of_task(db, workspace.id)}
    found = {it for it, stamp in stamps.items() if submodules.stamp(workspace.steady, it) == stamp}
    for before, after in runs:
        if added := {it.path for it in trees.differences(workspace.git, before, after) if it.is_added}:
            found |= added - trees.differing(workspace.git, after, tree)
    return found


def committed_setup_files(workspace: Workspace, tip: str) -> list[str]:
    """The setup's files that a step has committed since `tip`, and that vincent has taken out again."""
    if not (made := workspace.setup_files()):
        return []
    committed = workspace.steady.entries("log", "--format=", "--name-only", "-z", "HEAD", f"^{tip}", "--")
    return [trees.printable(it) for it in sorted(set(made).intersection(committed))]


def require_no_ignored_file_in_the_way(workspace: Workspace, differences: Sequence[Difference]) -> None:
    """Refuses a change that would overwrite an ignored file, which no checkpoint has.

    Cache directories and the files that a setup or a check made can be made again, and do not count.
    Nor does a file that already has the content that would be written.
    """
    blobs = {it.path: it.new.sha for it in differences if it.is_added}
    added = [PurePosixPath(path) for path in blobs]
    places = {str(it) for path in added for it in (path, *path.parents[:-1])}
    known = {it.path for it in differences if not it.is_added}
    if not (taken := [it for it in sorted(places - known) if os.path.lexists(workspace.path / it)]):
        return
    with workspace.store.read() as db:
        by_tools = tool_files.of_task(db, workspace.id, ignored=True)
    replaced = set(map(str, added))
    for place in (it for it in taken if it in replaced or not (workspace.path / it).is_dir()):
        for name, stamp in untracked.files_at(workspace.path, place):
            if (
                name not in known
                and by_tools.get(name) != stamp
                and untracked.among_ignored(workspace.steady, [name])
                and blobs.get(name) != workspace.steady.attempt("hash-object", "--", name).text.strip()
            ):
                shown = trees.printable(name)
                problem = f"that would overwrite {shown}, which git ignores and no checkpoint has"
                raise IgnoredFileError(f"{problem}. Move it out of {workspace.path} first")


@contextmanager
def by_a_tool(workspace: Workspace) -> Iterator[None]:
    """Records the ignored files that the block writes as a tool's, so that they are no step's work."""
    before = submodules.ignored_files(workspace.steady)
    try:
        yield
    finally:
        with suppress(GitError):
            record_ignored_files(workspace, before.items())


def record_ignored_files(workspace: Workspace, but_for: Collection[tuple[str, str]] = ()) -> None:
    if made := dict(it for it in submodules.ignored_files(workspace.steady).items() if it not in but_for):
        with workspace.store.write(sync=False) as tx:
            tool_files.add(tx, workspace.id, made, ignored=True)


@contextmanager
def saving_ignored_files(workspace: Workspace, tell: Callable[[str], None]) -> Iterator[None]:
    """Copies the steps' ignored files, and keeps the copies of those that the block changes."""
    if not (stamps := _ignored_by_steps(workspace)):
        yield
        return
    copies = layout.own_directory(workspace.path) / f"vincent-ignored-{secrets.token_hex(4)}"
    try:
        for name in stamps:
            (copies / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(workspace.path / name, copies / name, follow_symlinks=False)
    except OSError as error:
        removal.delete(copies)
        raise GitError(f"cannot save the ignored file {trees.printable(name)}: {error.strerror}") from error
    try:
        yield
    finally:
        changed = []
        for name, stamp in stamps.items():
            if (name, stamp) in untracked.files_at(workspace.path, name):
                (copies / name).unlink()
            else:
                changed.append(trees.printable(name))
        if changed:
            tell(f"changed ignored files that a step had written: {first_few(changed)}; {copies} has those")
        else:
            removal.delete(copies)


def ignored_files(workspace: Workspace) -> list[str]:
    """The ignored files that the task's steps made or changed, caches aside. Archiving deletes them."""
    if not workspace.exists():
        with workspace.store.read() as db:
            return tool_files.others_when_archived(db, workspace.id)
    try:
        return list(map(trees.printable, _ignored_by_steps(workspace)))
    except GitError:
        return []


def _ignored_by_steps(workspace: Workspace) -> dict[str, str]:
    with workspace.store.read() as db:
        known = tool_files.of_task(db, workspace.id, ignored=True)
    present = submodules.ignored_files(workspace.steady)
    return {path: stamp for path, stamp in present.items() if known.get(path) != stamp}


def stashed(workspace: Workspace, tree: str | None) -> list[Stash]:
    """The task's stash entries, less those whose changes `tree` has."""
    git = workspace.checkout()
    try:
        found = stashes.of_task(git, workspace.id, workspace.branch)
        return [it for it in found if not (tree and _is_applied(git, it, tree))]
    except GitError:
        return []


def apply_command(workspace: Workspace, stash: Stash) -> str:
    where = workspace.path if workspace.exists() else workspace.checkout().path
    return command_line(where, "stash", "apply", stash.sha[:12])


def _is_applied(git: Git, stash: Stash, tree: str) -> bool:
    if trees.merge(git, f"{stash.sha}^", tree, stash.sha).tree != tree:
        return False
    new_files = branches.commit(git, f"{stash.sha}^3")
    return not new_files or trees.paths(git, new_files) <= trees.paths(git, tree)
