"""What a person does to a checkout through the API: stage, unstage, discard, and make a branch."""

import hashlib
import os
import shlex
import tempfile
from collections.abc import Sequence
from pathlib import Path

from vincent.git import branches, index, merges, operations, snapshots, trees
from vincent.git.browsing import changes, reading
from vincent.git.command import SLOW, Git, GitError, as_git_error, command_line
from vincent.model.errors import ConflictError, InvalidError
from vincent.model.replies.git import Discarded
from vincent.model.text import first_few

_PATHS_AT_ONCE = 100
_FROM_STDIN = ("--pathspec-from-file=-", "--pathspec-file-nul")


def changed(git: Git, paths: Sequence[str]) -> list[str]:
    """The paths as git spells them. Each must be a changed file, which rules out ignored ones."""
    known: dict[str, list[str]] = {}
    for name in changes.status(git):
        known.setdefault(reading.shown(os.fsencode(name)).removesuffix("/"), []).append(name)
    if missing := [it for it in paths if it not in known]:
        raise ConflictError(f"there is no uncommitted change in {first_few(missing)}", reason="not_changed")
    # Names that are not UTF-8 may look alike.
    return [name for it in dict.fromkeys(paths) for name in known[it]]


def stage(git: Git, paths: Sequence[str]) -> None:
    if nested := [it for it in paths if it.endswith("/")]:
        raise ConflictError(
            f"{nested[0]} is a repository of its own; ignore it, or make it a submodule", reason="nested"
        )
    # Where a directory has given way to a link, git refuses to look for its files.
    index.remove(git, gone := {it for it in paths if _lies_under_a_file(git, it)})
    listing = trees.listed(it for it in paths if it not in gone)
    git.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=listing, timeout=SLOW)


def unstage(git: Git, paths: Sequence[str]) -> None:
    _require_no_operation(git, "unstage")
    git.run("reset", "--quiet", reading.head_or_nothing(git), *_FROM_STDIN, stdin=_pathspecs(paths))


def keep(git: Git, paths: Sequence[str], folder: str) -> Discarded:
    """Keeps the files in a commit under `refs/vincent/<folder>`, whose parent has them as they are staged.

    A second parent has the very bytes of those that git's filters would not give back.
    """
    _require_no_operation(git, "discard")
    for path in paths:
        on_disk = git.path / path
        if trees.printable(path) != path:
            problem = f"no command could name {trees.printable(path)} to bring it back; rename it first"
            raise ConflictError(problem, reason="odd_name")
        if (on_disk.is_dir() and not on_disk.is_symlink()) or _lies_under_a_file(git, path):
            problem = f"{path} is a directory, or lies under a file; discarding it could lose other files"
            raise ConflictError(problem, reason="not_a_file")
    with snapshots.scratch_index(git) as scratch:
        head = filter(None, [branches.commit(git, "HEAD")])
        staged = trees.unsigned_commit(git, scratch.run("write-tree"), "As staged before a discard", *head)
        # Out and in again, so that git reads each file and does not go by its times.
        index.remove(scratch, paths)
        stage(scratch, paths)
        filtered, parents = scratch.run("write-tree"), [staged]
        if unfiltered := _stage_unfiltered(scratch, filtered, paths):
            raw = scratch.run("write-tree")
            parents.append(trees.unsigned_commit(git, raw, "Unfiltered before a discard"))
        sha = trees.unsigned_commit(git, filtered, "Before a discard", *parents)
    git.without_hooks().run("update-ref", f"refs/vincent/{folder}/{sha}", sha)
    show = command_line(git.path, "cat-file", "blob")
    rewrites = (f"{show} {blob} >{shlex.quote(str(git.path / path))}" for path, blob in unfiltered.items())
    return {"checkpoint": sha, "command": " && ".join([_way_back(git, paths, sha, staged), *rewrites])}


def _stage_unfiltered(scratch: Git, tree: str, paths: Sequence[str]) -> dict[str, str]:
    """Stages as they are the files that checking `tree` out would not give back. Gives each one's blob."""
    blobs = {}
    for path in _converted(scratch, paths):
        with tempfile.TemporaryFile() as restored, (scratch.path / path).open("rb") as original:
            scratch.attempt("cat-file", "--filters", f"{tree}:{path}", stdout=restored, timeout=SLOW)
            restored.seek(0)
            if len({hashlib.file_digest(it, "sha256").digest() for it in (restored, original)}) == 1:
                continue
        blobs[path] = scratch.run("hash-object", "-w", "--no-filters", "--", path, timeout=SLOW)
        scratch.run("update-index", "--cacheinfo", "100644", blobs[path], path)
    return blobs


def _converted(scratch: Git, paths: Sequence[str]) -> list[str]:
    """The files whose bytes differ from what the index has just been given for them."""
    files = [it for it in paths if (scratch.path / it).is_file() and not (scratch.path / it).is_symlink()]
    found = []
    for at in range(0, len(files), _PATHS_AT_ONCE):
        some = files[at : at + _PATHS_AT_ONCE]
        raw = scratch.run("hash-object", "--no-filters", "--", *some, timeout=SLOW).split()
        stored = scratch.run("rev-parse", *(f":0:{it}" for it in some)).split()
        found += [path for path, *blobs in zip(some, raw, stored, strict=True) if len(set(blobs)) > 1]
    return found


def _way_back(git: Git, paths: Sequence[str], on_disk: str, staged: str) -> str:
    """The command that makes the files and the index as these two commits have them.

    Each half names only what differs from HEAD, since one path that git does not know makes it refuse all.
    """
    head, commands = reading.head_or_nothing(git), []
    for side, sha in (("--worktree", on_disk), ("--staged", staged)):
        different = trees.differing(git, head, sha)
        if named := [it for it in paths if it in different]:
            restore = ("restore", side, f"--source={sha[:12]}", "--", *named)
            commands.append(command_line(git.path, "--literal-pathspecs", *restore))
    return trees.printable(" && ".join(commands) or "true")


def discard(git: Git, paths: Sequence[str]) -> None:
    """Makes the files, and their entries in the index, as HEAD has them. The caller has kept them."""
    head = reading.head_or_nothing(git)
    committed = trees.paths(git, head)
    index.remove(git, added := [it for it in paths if it not in committed])
    for path in added:
        with as_git_error(f"cannot remove {trees.printable(path)}"):
            (git.path / path).unlink(missing_ok=True)
    if edited := [it for it in paths if it in committed]:
        options = (f"--source={head}", "--staged", "--worktree", *_FROM_STDIN)
        git.without_hooks().run("restore", *options, stdin=_pathspecs(edited), timeout=SLOW)


def make_branch(git: Git, name: str, start: str, *, switch: bool) -> None:
    """Makes a branch. With `switch` it is checked out, and may exist already."""
    if switch and start not in ("", "HEAD"):
        _require_head_kept(git)
    if switch and not start and branches.is_legal(name) and branches.tip(git, name):
        _require_head_kept(git)
        git.run("switch", "--no-guess", "--no-overwrite-ignore", name, timeout=SLOW)
        return
    if problem := branches.fault(name):
        raise InvalidError(f"name: {name[:200]!r} {problem}")
    sha = reading.commit(git, start or "HEAD")
    making = ("switch", "--no-overwrite-ignore", "--create") if switch else ("branch",)
    git.run(*making, name, sha, timeout=SLOW)


def require_as_shown(git: Git, tree: str | None, branch: str | None) -> None:
    """Refuses a commit of anything but what a person saw staged, or of a conflict's markers."""
    if (merging := merges.in_progress(git)) and (files := merging.unresolved()):
        raise GitError(f"cannot commit with unresolved conflicts in {', '.join(files)}")
    if all(code[0] in " ?" for code in changes.status(git).values()):
        raise ConflictError("nothing is staged; stage the files to commit first", reason="nothing_staged")
    if tree not in (None, changes.staged_tree(git)):
        raise ConflictError("what is staged has changed since you looked; look again", reason="stale_index")
    if branch not in (None, now := branches.current(git) or ""):
        raise ConflictError(
            f"the checkout has moved to {now or 'no branch'}; look again", reason="stale_branch"
        )


def _require_head_kept(git: Git) -> None:
    if git.ask("rev-list", "-1", "HEAD", "--not", "--branches", "--tags", "--remotes", "--"):
        problem = "the checkout has commits that are on no branch, and switching would leave them behind"
        raise ConflictError(f"{problem}; make a branch for them first", reason="detached_commits")


def _lies_under_a_file(git: Git, path: str) -> bool:
    above = (git.path / it for it in Path(path).parents[:-1])
    return any(os.path.islink(it) or os.path.isfile(it) for it in above)


def _pathspecs(paths: Sequence[str]) -> bytes:
    return trees.listed(f":(literal){it}" for it in paths)


def _require_no_operation(git: Git, verb: str) -> None:
    if name := operations.unfinished(git.path):
        problem = f"cannot {verb} in the middle of a {name}. {operations.how_to_finish(git.path, name)}"
        raise ConflictError(problem, reason="operation_unfinished")
