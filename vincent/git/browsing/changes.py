"""The files that differ between two revisions, or between one and the files on disk, with their patches."""

import itertools
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from vincent.git import branches, operations, snapshots, trees
from vincent.git.browsing import reading
from vincent.git.browsing.reading import MOST_BYTES, MOST_FILES, WORKTREE, shown
from vincent.git.command import Git
from vincent.model.errors import InvalidError
from vincent.model.replies.git import ChangedFile, ChangedFiles, DiffReply, WorktreeReply

_RECORD = re.compile(rb":(\d+) (\d+) (\w+) (\w+) ([A-Z])\d*\0([^\0]*)\0")
_COUNTS = re.compile(rb"(\d+|-)\t(\d+|-)\t(?:\0[^\0]*\0)?[^\0]*\0")
_SECTION = re.compile(rb"^diff --git ", re.MULTILINE)
_NOT_READ = ("-c", "core.bigFileThreshold=32m")  # A larger file counts as binary.


def between(git: Git, base: str, head: str, *, patches: bool = False) -> ChangedFiles:
    options = ("--raw", "--numstat", "-z", "--no-abbrev", *(["--patch"] if patches else []))
    with _differ(git, base, head) as diff:
        output, cut = diff(options, ())
    files, at = _records(output)
    lacks_files = cut and not _COUNTS.match(output, at)  # The counts follow the last record.
    for file in files:
        if counts := _COUNTS.match(output, at):
            file["binary"], at = counts[1] == b"-", counts.end()
            if not file["binary"]:
                file["additions"], file["deletions"] = int(counts[1]), int(counts[2])
    sections = _SECTION.split(output[at + 1 :])[1 : -1 if cut else None]
    _attach_patches(files, sections)
    return {"files": files[:MOST_FILES], "truncated": lacks_files or len(files) > MOST_FILES}


def uncommitted(git: Git, *, patches: bool = False) -> WorktreeReply:
    """What differs from HEAD in the index or on disk. The files that git does not track come last."""
    base, codes = reading.head_or_nothing(git), status(git)
    found = between(git, base, WORKTREE, patches=patches)
    by_path, files = {it["path"]: it for it in found["files"]}, []
    for name, code in itertools.islice(codes.items(), MOST_FILES):
        path = shown(os.fsencode(name)).removesuffix("/")
        # A change that is staged and then undone on disk is in no patch.
        file = by_path.get(path) or _file("M", path) | {"patch": ""}
        file["staged"] = code[0] not in " ?"
        file["unstaged"] = code[1] != " "
        file["untracked"] = code == "??"
        files.append(file)
    return {
        "base": base,
        "branch": trees.printable(branches.current(git) or ""),
        "staged_tree": staged_tree(git),
        "operation": operations.unfinished(git.path) or "",
        "files": files,
        "truncated": len(codes) > MOST_FILES,
    }


def staged_tree(git: Git) -> str:
    """What a commit would have. Empty while the index has conflicts."""
    with snapshots.scratch_index(git) as scratch:
        return scratch.ask("write-tree") or ""


def status(git: Git) -> dict[str, str]:
    """Git's two letters for each changed path."""
    codes: dict[str, str] = {}
    for line in git.entries("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames"):
        # A file that was taken out of the index is listed again, as untracked.
        codes[line[3:]] = "DM" if line[3:] in codes else line[:2]
    return codes


def of_file(git: Git, base: str, head: str, path: str, old_path: str, *, full_context: bool) -> DiffReply:
    paths = [reading.literal(it) for it in (path, old_path or path)]
    with _differ(git, base, head) as diff:
        patch, cut = diff([f"--unified={10**8 if full_context else 3}"], paths)
    return {
        "base": base,
        "head": head,
        "path": path,
        "old_path": old_path,
        "full_context": full_context,
        "patch": shown(patch[: patch.rfind(b"\n") + 1]),
        "binary": b"\nBinary files " in patch,
        "truncated": cut,
        "max_bytes": MOST_BYTES,
    }


@contextmanager
def _differ(
    git: Git, base: str, head: str
) -> Iterator[Callable[[Sequence[str], Sequence[str]], tuple[bytes, bool]]]:
    """Gives what runs `git diff` with some options, on some paths.

    New files on disk are only marked in a copy of the index, so that looking stores nothing.
    """
    if base == WORKTREE:
        raise InvalidError(f"base: must be a revision; only head can be {WORKTREE}")
    with ExitStack() as stack:
        sides = [base, head]
        if head == WORKTREE:
            git, sides = stack.enter_context(snapshots.scratch_index(git)), ["--no-renames", base]
            git.attempt("-c", "core.splitIndex=false", "add", "--all", "--intent-to-add", "--ignore-errors")
        yield lambda options, paths: reading.capped(git, *_NOT_READ, "diff", *options, *sides, "--", *paths)


def _records(output: bytes) -> tuple[list[ChangedFile], int]:
    files, at = [], 0
    while record := _RECORD.match(output, at):
        old_mode, new_mode, old, new, letter, path = map(shown, record.groups())
        file, at = _file(letter, path), record.end()
        if letter in "RC":
            if (end := output.find(b"\0", at)) < 0:
                break
            file["old_path"], file["path"], at = path, shown(output[at:end]), end + 1
        file["old_mode"], file["new_mode"] = old_mode, new_mode
        file["digest"] = f"{new_mode}:{old if letter == 'D' else new}"
        files.append(file)
    return files, at


def _file(letter: str, path: str) -> ChangedFile:
    return ChangedFile(
        status=letter,
        path=path,
        old_path="",
        additions=0,
        deletions=0,
        binary=False,
        old_mode="",
        new_mode="",
        digest="",
    )


def _attach_patches(files: Sequence[ChangedFile], sections: Sequence[bytes]) -> None:
    """Gives each file its hunks. One that changes its type, as into a link, has two sections."""
    at = 0
    for file in files:
        count = 2 if file["status"] == "T" else 1
        if at + count > len(sections):
            return
        hunks = (it[it.index(b"\n@@ ") + 1 :] for it in sections[at : at + count] if b"\n@@ " in it)
        file["patch"], at = shown(b"".join(hunks)), at + count
