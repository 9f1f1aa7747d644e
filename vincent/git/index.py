"""Changes entries of git's index without touching the files."""

from collections.abc import Iterable

from vincent.git import trees
from vincent.git.command import Git
from vincent.git.trees import Entry


def put(git: Git, entries: Iterable[tuple[str, Entry]], *settings: str) -> None:
    """Gives each path its entry. One whose mode is ABSENT is removed."""
    # Removals first, since a file may give way to a directory.
    ordered = sorted(entries, key=lambda it: it[1].mode)
    if lines := trees.listed(f"{entry.mode} {entry.sha}\t{path}" for path, entry in ordered):
        git.run(*settings, "update-index", "--replace", "-z", "--index-info", stdin=lines)


def remove(git: Git, paths: Iterable[str]) -> None:
    if names := trees.listed(paths):
        git.run("update-index", "--force-remove", "-z", "--stdin", stdin=names)
