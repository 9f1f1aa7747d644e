"""A throwaway checkout for a reviewer. It has refs of its own, so nothing done there can reach the task."""

import copy
import re
from collections.abc import Iterator
from contextlib import contextmanager

from vincent.engine.job import Job
from vincent.engine.review import prompts
from vincent.git import borrowing, removal, trees
from vincent.git.runner import SLOW

# What agent CLIs read by themselves: instructions, settings, hooks and servers.
_SELF_LOADING = re.compile(
    r"(?:^|/)(?:(?:AGENTS|CLAUDE|GEMINI)(?:\.\w+)?\.md$|\.(?:claude|codex|cursor|gemini|opencode|agents)(?:/|$)"
    r"|(?:\.mcp\.json|\.cursorrules|opencode\.jsonc?)$)",
    re.IGNORECASE,
)


@contextmanager
def throwaway(job: Job, name: str, commit: str, base: str) -> Iterator[Job]:
    """The job, moved to a checkout of `commit`. The path is the same each time, so that a CLI can resume."""
    source, path = job.worktree, job.services.paths.reviews / f"{job.task.id}-{name}"
    git = source.at(path).with_variables(GIT_LFS_SKIP_SMUDGE="1")
    removal.delete(path)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    path.mkdir()
    try:
        borrowing.initialise(git, source)
        git.without_hooks().run("checkout", "--quiet", "--detach", commit, timeout=SLOW)
        # A change must not rewrite the rules that it is judged by.
        if rules := [it for it in trees.changes(source, base, commit) if _SELF_LOADING.search(it)]:
            listed = "".join(f":(literal){it}\0" for it in rules).encode()
            options = (
                f"--source={base}",
                "--staged",
                "--worktree",
                "--pathspec-from-file=-",
                "--pathspec-file-nul",
            )
            git.without_hooks().run("restore", *options, stdin=listed)
        for name in (it for it in prompts.rules(source, base, commit) if (path / it).is_symlink()):
            if (path / name).parent.resolve().is_relative_to(path.resolve()):
                (path / name).unlink()  # It may lead to a file that the change has rewritten.
                (path / name).write_bytes(prompts.file_in(source, base, name))
        moved = copy.copy(job)
        moved.worktree = git
        yield moved
    finally:
        removal.delete(path)
