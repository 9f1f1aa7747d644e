"""Lists a worktree's files that git does not track, and tells whether one has changed."""

import hashlib
import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from vincent.git import trees
from vincent.git.command import SLOW, Git

_MOST_IGNORED = 10_000
_CACHE = re.compile(
    r"__pycache__|node_modules|\.?venv|\.(?:tox|nox|gradle|hypothesis|next|nuxt|turbo|terraform|eggs|git)"
    r"|\.(?:.*[._-])?cache|\.eslintcache|htmlcov|\.coverage.*|\.DS_Store"
    r"|.*\.(?:egg-info|py[co]|o|class|tsbuildinfo|log|sw[op])"
)
_MARKS_OF_A_CACHE = ("CACHEDIR.TAG", "pyvenv.cfg")


def unignored(worktree: Git) -> list[str]:
    """The untracked files that git does not ignore. A name that ends in a slash is a repository."""
    return worktree.entries("ls-files", "-z", "--others", "--exclude-standard", timeout=SLOW)


def ignored(worktree: Git) -> dict[str, str]:
    """The ignored files other than caches, each with a stamp that changes when the file does."""
    names = (it.removesuffix("/") for it in _ignored_entries(worktree))
    found = (file for name in names for file in files_at(worktree.path, name))
    return dict(islice((it for it in found if not is_cache(it[0])), _MOST_IGNORED))


def ignored_stores(worktree: Git) -> list[str]:
    """The ignored directories of installed packages and builds, which `ignored` leaves out."""
    names = (it for it in _ignored_entries(worktree) if not it.endswith("cache/"))
    return [trees.printable(it) for it in names if is_store(worktree.path / it)]


def _ignored_entries(worktree: Git) -> list[str]:
    options = ("--others", "--ignored", "--exclude-standard", "--directory")
    return worktree.entries("ls-files", "-z", *options, timeout=SLOW)


def is_cache(name: str) -> bool:
    """Whether a path is in a tool's cache or report. Below the top, `coverage` may well be source."""
    parts = name.split("/")
    return parts[0] == "coverage" or any(map(_CACHE.fullmatch, parts))


def is_store(path: Path) -> bool:
    """Whether it is a directory of installed packages, or one that its tool has marked as a cache."""
    known = path.name in ("node_modules", ".tox", ".nox", ".gradle")
    return known or any(os.path.exists(path / mark) for mark in _MARKS_OF_A_CACHE)


def among_ignored(git: Git, names: list[str]) -> list[str]:
    """Those of these paths that git would ignore."""
    # With ./ in front, a name that begins with a colon is no pathspec magic.
    stdin = trees.listed(f"./{name}" for name in names)
    found = git.attempt("check-ignore", "-z", "--stdin", stdin=stdin, timeout=SLOW).text if names else ""
    return [name.removeprefix("./") for name in found.split("\0") if name]


def digest(path: Path) -> str:
    """A digest of a file's content or a link's target. Empty for anything else."""
    try:
        if path.is_symlink():
            return f"link {os.fsencode(path.readlink()).hex()}"
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


def files_at(root: Path, name: str) -> Iterator[tuple[str, str]]:
    """The file at a path, or those below it that are in no cache directory, each with its stamp."""
    path = root / name
    try:
        if path.is_symlink() or not path.is_dir():
            yield name, f"{(stat := path.lstat()).st_size} {stat.st_mtime_ns}"
        elif not is_cache(name) and set(inside := sorted(os.listdir(path))).isdisjoint(_MARKS_OF_A_CACHE):
            for child in inside:
                yield from files_at(root, f"{name}/{child}")
    except OSError:  # It went while we looked.
        return
