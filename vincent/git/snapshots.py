"""A whole worktree as a tree, kept on a hidden ref or put back. Keeping one runs no hook."""

import os
import shutil
import tempfile
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from vincent.git import branches, hidden_changes, index, layout, trees
from vincent.git.command import SLOW, Git, as_git_error, failure
from vincent.git.trees import Difference
from vincent.git.untracked import among_ignored
from vincent.model.units import KIB

_LARGE_INDEX = 256 * KIB
_REFRESHED = "vincent-index-"
_ANY_CONTENT = ("-c", "core.safecrlf=false", "-c", "core.splitIndex=false")


def tree(worktree: Git, without: Collection[str] = (), *, untracked: bool = True) -> str:
    """Every file as it is now, but for the ignored ones and those in `without`. It changes nothing."""
    with scratch_index(worktree) as git:
        stage(git, without, *_ANY_CONTENT, untracked=untracked)
        # Git rewrites the index here, and would read each file again that is as new as the index is.
        with suppress(FileNotFoundError):
            os.utime(git.variables["GIT_INDEX_FILE"], (time.time() + 2,) * 2, follow_symlinks=False)
        return git.run(*_ANY_CONTENT, "write-tree")


def stage(worktree: Git, without: Collection[str] = (), *options: str, untracked: bool = True) -> None:
    """Makes the index match the files. Raises GitError unless git stored all that it can store."""
    hidden_changes.reveal(worktree)
    which = "--all" if untracked else "--update"
    done = worktree.attempt(*options, "add", which, "--sparse", "--ignore-errors", timeout=SLOW)
    # Exit 1 is a path that git passed over: one that it never stores, or one for which the disk had no room.
    if done.exit_code and (done.exit_code != 1 or _storable_files_are_left(worktree, untracked)):
        raise failure("add", done)
    index.remove(worktree, (name.removesuffix("/") for name in without))


def modified(worktree: Git) -> list[str]:
    """The tracked files that differ from the index."""
    options = ("--name-only", "--diff-filter=M", "--ignore-submodules", "-z")
    return worktree.entries("diff", *options, timeout=SLOW)


def restore_files(
    worktree: Git, wanted: str, without: Collection[str] = (), keep: Callable[[str], None] | None = None
) -> None:
    """Makes the files those of a tree or a commit. Ignored ones stay, as do those in `without`.

    `keep` is first given the tree of the files that are about to be replaced.
    """
    with scratch_index(worktree) as git:
        stage(git, without, *_ANY_CONTENT)
        if keep:
            keep(git.run(*_ANY_CONTENT, "write-tree"))
        git.run(*_ANY_CONTENT, "read-tree", "--reset", "-u", "--no-recurse-submodules", wanted, timeout=SLOW)


def track_ignored(worktree: Git, head: str, restored: str) -> None:
    """Stages the files of `restored` that were added by force, so that they do not pass for ignored."""
    added = {it.path: it.new for it in trees.differences(worktree, head, restored) if it.is_added}
    index.put(worktree, ((path, added[path]) for path in among_ignored(worktree, list(added))))


def reverted(worktree: Git, current: str, differences: Sequence[Difference]) -> str:
    """The tree `current`, with each of these paths as its old side has it."""
    with scratch_index(worktree) as git:
        git.run(*_ANY_CONTENT, "read-tree", current)
        index.put(git, ((it.path, it.old) for it in differences), *_ANY_CONTENT)
        return git.run(*_ANY_CONTENT, "write-tree")


def keep(git: Git, task_id: int, tree: str, parent: str, reason: str) -> str:
    sha = trees.unsigned_commit(git, tree, f"Checkpoint of task {task_id}: {reason}", parent)
    hold(git, task_id, sha)
    return sha


def hold(git: Git, task_id: int, sha: str, folder: str = "") -> None:
    """Keeps a commit from being pruned. The ref is named by it, so that none is ever overwritten."""
    git.without_hooks().run("update-ref", f"refs/vincent/{task_id}/{folder}{sha}", sha)


def only_held(git: Git, task_id: int, folder: str) -> list[str]:
    """The commits that are held in one of the task's folders, and that no branch or tag has."""
    held = git.run("for-each-ref", "--format=%(objectname)", f"refs/vincent/{task_id}/{folder}").split()
    return [sha for sha in held if branches.is_on_no_branch(git, sha)]


def release(git: Git, task_ids: Iterable[int]) -> None:
    """Deletes every hidden ref of these tasks."""
    owners = set(map(str, task_ids))
    refs = git.run("for-each-ref", "--format=%(refname)", "refs/vincent").splitlines()
    if commands := "".join(f"delete {ref}\n" for ref in refs if ref.split("/")[2] in owners):
        git.without_hooks().run("update-ref", "--stdin", stdin=commands.encode())


@contextmanager
def scratch_index(worktree: Git) -> Iterator[Git]:
    """Git with a copy of the index, so that a running step never meets our lock or our changes."""
    with (
        as_git_error(f"cannot copy git's index to {tempfile.gettempdir()}"),
        tempfile.TemporaryDirectory(prefix="vincent-index-") as directory,
    ):
        copy = Path(directory, "index")
        git = worktree.without_hooks().with_variables(GIT_INDEX_FILE=str(copy))
        with suppress(FileNotFoundError):
            _copy_index(git, Path(layout.own_file(worktree.path, "index")), copy)
        yield git


def _copy_index(git: Git, original: Path, copy: Path) -> None:
    """Copies it with its time, from which git knows which entries to distrust.

    After a checkout that is all of them, and git would read every file for each snapshot. So a large index
    of a worktree is refreshed once, and that copy is kept beside it for as long as it stays as it is.
    """
    kept = original.with_name(f"{_REFRESHED}{(stamp := _stamp(stat := original.stat()))}")
    with suppress(FileNotFoundError):
        shutil.copy2(kept, copy)
        return
    shutil.copy2(original, copy, follow_symlinks=False)
    if stat.st_size < _LARGE_INDEX or original.parent.name == ".git" or time.time() < stat.st_mtime + 1:
        return
    done = git.attempt(*_ANY_CONTENT, "update-index", "-q", "--refresh", timeout=SLOW)
    if not done.exit_code and _stamp(original.stat()) == stamp:
        with suppress(OSError):
            for earlier in original.parent.glob(f"{_REFRESHED}*"):
                earlier.unlink()
            whole = kept.with_name(f"{_REFRESHED}{copy.parent.name}")
            shutil.copy2(copy, whole)
            whole.rename(kept)


def _stamp(stat: os.stat_result) -> str:
    return f"{stat.st_ino}-{stat.st_size}-{stat.st_ctime_ns}"


def _storable_files_are_left(worktree: Git, untracked: bool) -> bool:
    """Whether git has passed over a file that it could store.

    It never stores one that it may not read, nor a nested repository with no commit.
    """
    others = ("--others", "--exclude-standard") if untracked else ()
    left = (worktree.path / name for name in worktree.entries("ls-files", "-z", "--modified", *others))
    return any(it.is_symlink() or (not it.is_dir() and os.access(it, os.R_OK)) for it in left)
