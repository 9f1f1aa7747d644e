"""Finds a repository's rules for agents, and keeps a change from rewriting those that it is judged by."""

import re
from pathlib import PurePosixPath

from vincent.git import trees
from vincent.git.command import Git

_RULE_FILES = ("AGENTS.md", "CLAUDE.md")
# What agent CLIs read by themselves: instructions, settings, hooks and servers.
_SELF_LOADING = re.compile(
    r"(?:^|/)(?:(?:AGENTS|CLAUDE|GEMINI)(?:\.\w+)?\.md$|\.(?:claude|codex|cursor|gemini|opencode|agents)(?:/|$)"
    r"|(?:\.mcp\.json|\.cursorrules|opencode\.jsonc?)$)",
    re.IGNORECASE,
)


def above_change(git: Git, base: str, tree: str) -> list[str]:
    """The base's rule files in the directories above the changed paths."""
    changed = ("top", *(it.path for it in trees.differences(git, base, tree)))
    directories = {parent for path in changed for parent in PurePosixPath(path).parents}
    wanted = {str(directory / name) for directory in directories for name in _RULE_FILES}
    return sorted(wanted.intersection(trees.paths(git, base)))


def restore_from_base(checkout: Git, source: Git, base: str, commit: str) -> None:
    """Gives a throwaway checkout of `commit` the base's version of all that an agent reads by itself."""
    changed = (it.path for it in trees.differences(source, base, commit))
    if listed := trees.listed(f":(literal){it}" for it in changed if _SELF_LOADING.search(it)):
        options = ("--staged", "--worktree", "--pathspec-from-file=-", "--pathspec-file-nul")
        checkout.without_hooks().run("restore", f"--source={base}", *options, stdin=listed)
    for name in above_change(source, base, commit):
        path = checkout.path / name
        if path.is_symlink() and path.parent.resolve().is_relative_to(checkout.path.resolve()):
            path.unlink()  # It may lead to a file that the change has rewritten.
            path.write_bytes(trees.file_in(source, base, name) or b"")
