"""Matches paths against patterns in gitignore's syntax."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from vincent.git import untracked
from vincent.git.command import Git, as_git_error


def matching(patterns: Sequence[str], paths: list[str]) -> set[str]:
    """The paths that match. Git is asked in an empty repository, where no other rule has a say."""
    if not (patterns and paths):
        return set()
    with (
        as_git_error(f"cannot write to {tempfile.gettempdir()}"),
        tempfile.TemporaryDirectory(prefix="vincent-patterns-") as directory,
    ):
        git = Git(Path(directory))
        git.run("init", "--quiet", "--template=")
        git.run("config", "core.excludesFile", "/dev/null")
        (git.path / ".gitignore").write_text("".join(f"{it.strip()}\n" for it in patterns), "utf-8")
        return set(untracked.among_ignored(git, paths))
