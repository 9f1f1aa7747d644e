"""The files of a revision or on disk: their list, their bytes, and who last changed each line."""

import hashlib
import io
import itertools
import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Literal

from vincent.git import trees
from vincent.git.browsing import changes, reading
from vincent.git.browsing.reading import MOST_BYTES, MOST_FILES, WORKTREE, shown
from vincent.git.command import Git
from vincent.model.errors import NotFoundError
from vincent.model.replies.git import BlameLine, BlameReply, FileReply, TextReply, TreeFile, TreeReply
from vincent.model.text import unquoted_name
from vincent.model.units import timestamp

_KINDS: dict[str, Literal["symlink", "submodule"]] = {trees.LINK: "symlink", trees.SUBMODULE: "submodule"}
_MOST_BLAMED = 20_000
_BLAME = ("--incremental", "--no-textconv", "--no-ignore-revs-file", "--encoding=UTF-8")


def listing(git: Git, revision: str, folder: str) -> TreeReply:
    within = [reading.inside(folder) + "/"] if folder else []
    found = _on_disk(git, within) if revision == WORKTREE else _in_tree(git, revision, within)
    files = list(itertools.islice(found, MOST_FILES + 1))
    return {
        "rev": revision,
        "files": files[:MOST_FILES],
        "ignored": False,
        "truncated": len(files) > MOST_FILES,
    }


def content(git: Git, revision: str, path: str) -> tuple[bytes, bool]:
    """The start of a file, and whether it has more. A link's content is where it points."""
    if revision != WORKTREE:
        if git.ask("cat-file", "-t", name := f"{revision}:{reading.inside(path)}") == "blob":
            return reading.capped(git, "cat-file", "blob", name)
    elif path in _unignored(git, [reading.literal(path)]):
        with suppress(OSError):
            data = _read(git.path, path)
            return data[:MOST_BYTES], len(data) > MOST_BYTES
    raise NotFoundError(f"there is no file {path[:200]!r} at {revision[:12]}")


def text(git: Git, revision: str, path: str) -> TextReply:
    about, data = _file(git, revision, path)
    return {**about, "text": shown(data), "lines": _line_count(data)}


def blame(git: Git, revision: str, path: str) -> BlameReply:
    about, data = _file(git, revision, path)
    count = _line_count(data)
    about["truncated"] |= count > _MOST_BLAMED
    lines = [
        BlameLine(
            line=it, sha="", author="not committed", date="", filename=path, original_line=it, subject=""
        )
        for it in range(1, min(count, _MOST_BLAMED) + 1)
    ]
    on_disk = revision == WORKTREE
    if lines and not (on_disk and git.ask("cat-file", "-t", f"HEAD:{path}") != "blob"):
        options = (*_BLAME, f"-L1,{len(lines)}")
        source, given = ("--contents=-", data) if on_disk else (revision, b"")
        output, _ = reading.capped(git, "blame", *options, source, "--", path, stdin=given)
        _attribute(lines, shown(output))
    return {**about, "lines": lines}


def _line_count(data: bytes) -> int:
    return data.count(b"\n") + (data[-1:] not in (b"", b"\n"))


def _attribute(lines: list[BlameLine], output: str) -> None:
    """Fills in the lines from `git blame --incremental`, which describes each commit once."""
    commits: dict[str, dict[str, str]] = {}
    entries = re.findall(
        r"^([0-9a-f]{40,}) (\d+) (\d+) (\d+)\n((?:.*\n)*?)filename (.*)$", output, re.MULTILINE
    )
    for sha, original, first, count, headers, filename in entries:
        known = commits.setdefault(sha, dict(it.partition(" ")[::2] for it in headers.split("\n")))
        if sha.strip("0"):
            for at, line in enumerate(lines[int(first) - 1 : int(first) - 1 + int(count)], int(original)):
                line["sha"], line["author"], line["subject"] = sha, known["author"], known["summary"]
                line["date"] = timestamp(min(int(known["author-time"]), 2**37))
                line["filename"], line["original_line"] = unquoted_name(filename), at


def _file(git: Git, revision: str, path: str) -> tuple[FileReply, bytes]:
    data, cut = content(git, revision, path)
    binary = b"\0" in data[:8000]  # As git decides it.
    digest = "" if cut else hashlib.sha256(data).hexdigest()
    about = FileReply(
        rev=revision, path=path, digest=digest, binary=binary, truncated=cut, max_bytes=MOST_BYTES
    )
    return about, b"" if binary else data


def _in_tree(git: Git, revision: str, within: Sequence[str]) -> Iterator[TreeFile]:
    output, _ = reading.capped(git, "--literal-pathspecs", "ls-tree", "-rlz", revision, "--", *within)
    entries = re.findall(rb"(\d+) \w+ (\w+) +(\d+|-)\t([^\0]*)\0", output)[: MOST_FILES + 1]
    links = b"".join(sha + b"\n" for mode, sha, _, _ in entries if shown(mode) == trees.LINK)
    batch = reading.capped(git, "cat-file", "--batch=%(objectsize)", stdin=links)[0] if links else b""
    targets = io.BytesIO(batch)
    for mode, _, size, path in entries:
        kind = _KINDS.get(shown(mode))
        target = targets.read(int(targets.readline() or 0) + 1)[:-1] if kind == "symlink" else b""
        yield TreeFile(
            path=shown(path),
            size=int(size.strip(b"-") or 0),
            kind=kind or "file",
            state="",
            target=shown(target),
        )


def _on_disk(git: Git, within: Sequence[str]) -> Iterator[TreeFile]:
    codes, root = changes.status(git), git.path.resolve()
    is_direct = cache(lambda folder: os.path.realpath(root / folder) == str(root / folder))
    for name in sorted(_unignored(git, [f":(literal){it}" for it in within])):
        code, path = codes.get(name), name.removesuffix("/")
        with suppress(OSError):
            if is_direct(os.path.dirname(path)):
                found = os.lstat(root / path)
                is_link, is_folder = stat.S_ISLNK(found.st_mode), stat.S_ISDIR(found.st_mode)
                yield {
                    "path": shown(os.fsencode(path)),
                    "size": 0 if is_folder else found.st_size,
                    "kind": "symlink" if is_link else "submodule" if is_folder else "file",
                    "state": "untracked" if code == "??" else "modified" if code else "tracked",
                    "target": shown(os.fsencode(os.readlink(root / path))) if is_link else "",
                }


def _unignored(git: Git, pathspecs: Sequence[str]) -> set[str]:
    return set(git.entries("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *pathspecs))


def _read(root: Path, path: str) -> bytes:
    """Reads a file and follows no link, even one that a running step has just put in its way."""
    *folders, name = path.split("/")
    with ExitStack() as stack:

        def opened(entry: Path | str, flags: int, within: int | None = None) -> int:
            stack.callback(os.close, descriptor := os.open(entry, os.O_RDONLY | flags, dir_fd=within))
            return descriptor

        at = opened(root, os.O_DIRECTORY)
        for folder in folders:
            at = opened(folder, os.O_DIRECTORY | os.O_NOFOLLOW, at)
        if stat.S_ISLNK(os.lstat(name, dir_fd=at).st_mode):
            return os.fsencode(os.readlink(name, dir_fd=at))
        file = opened(name, os.O_NOFOLLOW | os.O_NONBLOCK, at)
        if not stat.S_ISREG(os.fstat(file).st_mode):
            raise FileNotFoundError
        with open(file, "rb", closefd=False) as reader:
            return reader.read(MOST_BYTES + 1)
