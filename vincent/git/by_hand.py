"""What a person does to a checkout through the API: stage, unstage, discard, and make a branch."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from vincent.git import branches, operations, snapshots, trees
from vincent.git.browsing import changes, reading
from vincent.git.command import SLOW, Git, GitError
from vincent.model.errors import ConflictError, InvalidError
from vincent.model.replies.git import Discarded
from vincent.model.text import first_few

_FROM_STDIN = ("--pathspec-from-file=-", "--pathspec-file-nul")


def changed(git: Git, paths: Sequence[str]) -> list[str]:
    """The paths as git spells them. Each must be a changed file, which rules out ignored ones."""
    known = {reading.shown(os.fsencode(it)).removesuffix("/"): it for it in changes.status(git)}
    if missing := [it for it in paths if it not in known]:
        raise ConflictError(f"there is no uncommitted change in {first_few(missing)}", reason="not_changed")
    return [known[it] for it in dict.fromkeys(paths)]


def stage(git: Git, paths: Sequence[str]) -> None:
    if nested := [it for it in paths if it.endswith("/")]:
        raise ConflictError(
            f"{nested[0]} is a repository of its own; ignore it, or make it a submodule", reason="nested"
        )
    # Where a directory has given way to a link, git refuses to look for its files.
    if gone := {it for it in paths if _lies_under_a_file(git, it)}:
        git.run("update-index", "--force-remove", "-z", "--stdin", stdin=trees.listed(gone))
    listing = trees.listed(it for it in paths if it not in gone)
    git.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=listing, timeout=SLOW)


def unstage(git: Git, paths: Sequence[str]) -> None:
    _require_no_operation(git, "unstage")
    git.run("reset", "--quiet", reading.head_or_nothing(git), *_FROM_STDIN, stdin=_pathspecs(paths))


def keep(git: Git, paths: Sequence[str], folder: str) -> Discarded:
    """Keeps the files in a commit under `refs/vincent/<folder>`, whose parent has them as they are staged."""
    _require_no_operation(git, "discard")
    for path in paths:
        on_disk = git.path / path
        if (on_disk.is_dir() and not on_disk.is_symlink()) or _lies_under_a_file(git, path):
            problem = (
                f"{trees.printable(path)} is a directory, or lies under a file; "
                "discarding it could lose other files"
            )
            raise ConflictError(problem, reason="not_a_file")
    with snapshots.scratch_index(git) as scratch:
        head = filter(None, [branches.commit(git, "HEAD")])
        staged = trees.unsigned_commit(git, scratch.run("write-tree"), "As staged before a discard", *head)
        # Out and in again, so that git reads each file and does not go by its times.
        scratch.run("update-index", "--force-remove", "-z", "--stdin", stdin=trees.listed(paths))
        stage(scratch, paths)
        sha = trees.unsigned_commit(git, scratch.run("write-tree"), "Before a discard", staged)
    git.without_hooks().run("update-ref", f"refs/vincent/{folder}/{sha}", sha)
    return {"checkpoint": sha, "command": _way_back(git, paths, sha, staged)}


def _way_back(git: Git, paths: Sequence[str], on_disk: str, staged: str) -> str:
    """The command that makes the files and the index as these two commits have them.

    Each half names only what differs from HEAD, since one path that git does not know makes it refuse all.
    """
    head, commands = reading.head_or_nothing(git), []
    for side, sha in (("--worktree", on_disk), ("--staged", staged)):
        different = {it.path for it in trees.differences(git, head, sha)}
        if named := [it for it in paths if it in different]:
            restore = ("restore", side, f"--source={sha[:12]}", "--", *named)
            commands.append(shlex.join(["git", "-C", str(git.path), "--literal-pathspecs", *restore]))
    return trees.printable(" && ".join(commands) or "true")


def discard(git: Git, paths: Sequence[str]) -> None:
    """Makes the files, and their entries in the index, as HEAD has them. The caller has kept them."""
    head = reading.head_or_nothing(git)
    committed = trees.paths(git, head)
    if added := [it for it in paths if it not in committed]:
        git.run("update-index", "--force-remove", "-z", "--stdin", stdin=trees.listed(added))
        for path in added:
            try:
                (git.path / path).unlink(missing_ok=True)
            except OSError as error:
                raise GitError(f"cannot remove {trees.printable(path)}: {error.strerror}") from error
    if edited := [it for it in paths if it in committed]:
        options = (f"--source={head}", "--staged", "--worktree", *_FROM_STDIN)
        git.without_hooks().run("restore", *options, stdin=_pathspecs(edited), timeout=SLOW)


def make_branch(git: Git, name: str, start: str, *, switch: bool) -> None:
    """Makes a branch. With `switch` it is checked out, and may exist already."""
    if switch and not start and branches.is_legal(name) and branches.tip(git, name):
        git.run("switch", "--no-guess", "--no-overwrite-ignore", name, timeout=SLOW)
        return
    if problem := branches.fault(name):
        raise InvalidError(f"name: {name[:200]!r} {problem}")
    sha = reading.commit(git, start or "HEAD")
    git.run(
        *(("switch", "--no-overwrite-ignore", "--create") if switch else ("branch",)), name, sha, timeout=SLOW
    )


def _lies_under_a_file(git: Git, path: str) -> bool:
    above = (git.path / it for it in Path(path).parents[:-1])
    return any(os.path.islink(it) or os.path.isfile(it) for it in above)


def _pathspecs(paths: Sequence[str]) -> bytes:
    return trees.listed(f":(literal){it}" for it in paths)


def _require_no_operation(git: Git, verb: str) -> None:
    if name := operations.unfinished(git.path):
        problem = f"cannot {verb} in the middle of a {name}. {operations.how_to_finish(git.path, name)}"
        raise ConflictError(problem, reason="operation_unfinished")
