"""Compares and merges trees in the object store. Nothing here reads or writes a checkout's files."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import IO

from vincent.git import remembered
from vincent.git.command import SLOW, Git, failure

SUBMODULE, LINK, ABSENT = "160000", "120000", "000000"
_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "vincent"), ("EMAIL", "vincent@localhost"))
}
_ALWAYS_THE_SAME_DAY = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "@1 +0000")
_PAIR_OR_PATH = re.compile(r"([0-9a-f]+ [0-9a-f]+)\n|:[^\0]*\0([^\0]*)\0")


@dataclass(frozen=True)
class Entry:
    mode: str
    sha: str

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")


@dataclass(frozen=True)
class Difference:
    """One path of two trees. Where a tree lacks it, that side's mode is ABSENT."""

    path: str
    old: Entry
    new: Entry

    @property
    def is_added(self) -> bool:
        return self.old.mode == ABSENT

    @property
    def is_deleted(self) -> bool:
        return self.new.mode == ABSENT

    @property
    def is_of_a_submodule(self) -> bool:
        return SUBMODULE in (self.old.mode, self.new.mode)


@dataclass(frozen=True)
class Merged:
    tree: str  # With conflict markers, where there are conflicts.
    conflicted: bool = False
    stages: tuple[str, ...] = ()  # The sides of each conflict, as `update-index --index-info` takes them.


@remembered.by_ids
def of(git: Git, revision: str) -> str:
    return git.run("rev-parse", "--verify", "--end-of-options", f"{revision}^{{tree}}")


def of_if_kept(git: Git, revision: str) -> str | None:
    """As `of`, but None where git does not have the revision. Raises GitError if git cannot run."""
    return git.object_id(f"{revision}^{{tree}}")


def write_patch(git: Git, since: str, until: str, out: IO[bytes]) -> None:
    """Writes the difference as a patch that `git apply` takes."""
    git.run("diff", "--binary", since, until, "--", stdout=out)


def empty(git: Git) -> str:
    return git.run("hash-object", "-t", "tree", "/dev/null")


def differences(git: Git, older: str, newer: str) -> list[Difference]:
    if older == newer:
        return []
    fields = git.entries("diff-tree", "-r", "-z", "--no-renames", older, newer)
    sides = (line[1:].split(" ") for line in fields[::2])
    return [
        Difference(path, Entry(old_mode, old), Entry(new_mode, new))
        for (old_mode, new_mode, old, new, _), path in zip(sides, fields[1::2], strict=True)
    ]


def differing(git: Git, older: str, newer: str) -> set[str]:
    """The paths that differ, as git spells them."""
    return {it.path for it in differences(git, older, newer)}


def changes(git: Git, older: str, newer: str) -> dict[str, str]:
    """The paths that differ, fit to show, each with A for added, D for deleted or M for modified."""
    return {
        printable(it.path): "A" if it.is_added else "D" if it.is_deleted else "M"
        for it in differences(git, older, newer)
    }


def changed_paths(git: Git, pairs: Sequence[tuple[str, str]]) -> list[set[str]]:
    """What `changes` names for each pair of revisions, from two processes in all. Empty for a pruned one."""
    names = "".join(f"{revision}^{{tree}}\n" for pair in pairs for revision in pair)
    found = git.run("cat-file", "--batch-check=%(objectname)", stdin=names.encode()).splitlines()
    lines = [f"{older} {newer}" for older, newer in zip(found[::2], found[1::2], strict=True)]
    paths: dict[str, set[str]] = {line: set() for line in lines if "missing" not in line}
    wanted = "".join(f"{line}\n" for line in paths).encode()
    listing = git.run("diff-tree", "--stdin", "-r", "-z", "--no-renames", stdin=wanted, timeout=SLOW)
    current: set[str] = set()
    for pair, path in _PAIR_OR_PATH.findall(f"{listing}\n"):
        if pair:
            current = paths[pair]
        else:
            current.add(printable(path))
    return [paths.get(line, set()) for line in lines]


def paths(git: Git, tree: str) -> set[str]:
    return set(git.entries("ls-tree", "-r", "-z", "--name-only", tree))


def blob(git: Git, name: str) -> bytes | None:
    """The bytes that a name such as REVISION:PATH stands for. None if that is no file or link."""
    done = git.attempt("cat-file", "blob", name)
    return None if done.exit_code else done.stdout


def file_in(git: Git, revision: str, path: str) -> bytes | None:
    """A file of a revision, through any link within its tree. None if there is no such file."""
    kind, content = look_up(git, revision, path)
    return content if kind == "blob" else None


def look_up(git: Git, revision: str, path: str) -> tuple[str | None, bytes]:
    """The kind of what a path leads to, and its content. For a `symlink`, that is a path outside the tree."""
    found = git.run("cat-file", "--batch", "--follow-symlinks", stdin=os.fsencode(f"{revision}:{path}\n"))
    head, _, content = found.partition("\n")
    kind = re.fullmatch(r"(?:\w+ )?(\w+) \d+", head)
    return kind and kind[1], content.encode(errors="surrogateescape")


def merge(
    git: Git, start: str, ours: str, theirs: str, names: tuple[str, str] = ("ours", "theirs")
) -> Merged:
    """Applies the difference between `start` and `theirs` to `ours`. `names` label the conflict markers."""
    if ours in (start, theirs):
        return Merged(of(git, theirs))
    # Three commits of our own leave git no history to choose another merge base from.
    root = bare_commit(git, start, "start")
    sides = (
        f"{bare_commit(git, side, name, root)[:16]}^{{/{name}}}"
        for side, name in zip((ours, theirs), names, strict=True)
    )
    done = git.attempt("merge-tree", "--write-tree", "--no-messages", "-z", *sides, timeout=SLOW)
    tree, *stages = done.text.split("\0")
    if done.exit_code not in (0, 1) or not tree:
        raise failure("merge-tree", done)
    return Merged(tree, done.exit_code == 1, tuple(filter(None, stages)))


def holds(git: Git, revision: str, start: str, end: str) -> bool:
    """Whether the revision's tree already has all of the difference from `start` to `end`."""
    merged = merge(git, start, tree := of(git, revision), end)
    return not merged.conflicted and merged.tree == tree


def with_own_markers(git: Git, revision: str) -> list[str]:
    """The files that hold a conflict marker which `merge` wrote."""
    marker = r"^(<{7,}|>{7,}) [0-9a-f]{16}\^\{/[a-z-]+\}"
    options = ("-lzIE", "--no-color", "--no-recurse-submodules")
    listing = git.attempt("grep", *options, "-e", marker, revision, "--", timeout=SLOW)
    return [printable(it.partition(":")[2]) for it in listing.text.split("\0")[:-1]]


def bare_commit(git: Git, revision: str, message: str, *parents: str) -> str:
    """A commit of the revision's tree that is the same whenever it is made."""
    return unsigned_commit(git.with_variables(**_ALWAYS_THE_SAME_DAY), revision, message, *parents)


def unsigned_commit(git: Git, revision: str, message: str, *parents: str) -> str:
    lineage = (word for parent in parents for word in ("-p", parent))
    return git.with_variables(**_IDENTITY).run(
        "commit-tree", "--no-gpg-sign", *lineage, "-m", message, f"{revision}^{{tree}}"
    )


def listed(lines: Iterable[str]) -> bytes:
    """The lines, each ended by NUL, for the standard input of a git command that is given -z."""
    return b"".join(os.fsencode(line) + b"\0" for line in lines)


def printable(path: str) -> str:
    return path.encode(errors="replace").decode()
