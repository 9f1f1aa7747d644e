"""Adds a worktree, with what git needs in order to work there."""

from collections.abc import Mapping
from pathlib import Path

from vincent.git import branches, layout, local_files, traits
from vincent.git.command import SLOW, Git, GitError

A_WORKER_PER_CORE = ("-c", "checkout.workers=0")  # Git starts them only for a hundred files or more.

_BEARING_ON_A_CHECKOUT = (
    r"^(core\.(hookspath|sparsecheckout|symlinks)|checkout\.workers|filter\..*|hook\..*)$"
)


def add(git: Git, path: Path, branch: str, start: str | None, *, with_files: bool = True) -> None:
    """Checks all of `branch` out at `path`, creating it at `start` if that is given.

    Where a filter, a hook or a setting bears on the checkout, the worktree is equipped before its files come.
    Otherwise git does it all in one command, which is quicker.
    """
    target = ["--no-track", "-b", branch, "--", str(path), start] if start else ["--", str(path), branch]
    settings = git.settings("--get-regexp", _BEARING_ON_A_CHECKOUT)
    in_stages = bool(settings) or (layout.common_directory(git.path) / "hooks/post-checkout").exists()
    workers = () if "checkout.workers" in settings else A_WORKER_PER_CORE
    options = ("--quiet", "--no-checkout") if in_stages or not with_files else ("--quiet",)
    with git.exclusive():
        git.run(*workers, "worktree", "add", *options, *target, timeout=SLOW)
    worktree = git.at(path)
    try:
        _equip(git, worktree, settings)
    except OSError as error:
        raise GitError(f"cannot prepare {error.filename or path}: {error.strerror}") from error
    if in_stages and with_files:
        worktree.run(*workers, "reset", "--quiet", "--hard", timeout=SLOW)
        head = branches.head(worktree)
        hook = ("post-checkout", "--", "0" * len(head), head, "1")  # As `git worktree add` calls it.
        worktree.run("hook", "run", "--ignore-missing", *hook, timeout=SLOW)


def _equip(git: Git, worktree: Git, settings: Mapping[str, str]) -> None:
    hooks = settings.get("core.hookspath", "")
    hooks = "" if hooks.startswith(("/", "~", "%(prefix)")) else hooks
    traits.record(worktree.path, git.path, hooks)
    if hooks:
        local_files.copy_hooks(git, worktree.path, hooks)
    if any(key.startswith("filter.") and not key.startswith("filter.lfs.") for key in settings):
        local_files.link_filter_files(git.path, worktree.path)
    if "core.sparsecheckout" in settings:
        # Git has copied the user's patterns and worktree config. With no patterns, every file is checked out.
        own = layout.own_directory(worktree.path)
        (own / "info/sparse-checkout").unlink(missing_ok=True)
        if (own / "config.worktree").exists():
            worktree.run("config", f"--file={own / 'config.worktree'}", "core.sparseCheckout", "false")


def relink(git: Git, path: Path) -> None:
    """Mends the links between a worktree and its repository after either has moved."""
    with git.exclusive():
        git.run("worktree", "repair", "--", str(path))
