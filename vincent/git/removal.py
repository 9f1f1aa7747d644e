"""Removes worktrees. Each is renamed first, so that half of one never passes for the whole."""

import os
import secrets
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from vincent.git import layout, module_stores
from vincent.git.command import Git, GitError, as_git_error

_DOOMED = "removing-"


def remove(git: Git, path: Path) -> None:
    """Removes whatever is left of a worktree. The caller has made sure that it holds no work."""
    if not os.path.exists(path / ".git"):  # Then nobody could look into its submodules.
        module_stores.keep(git, path)
    doomed = set_aside(path)
    forget(git, path)
    finish(doomed)


def set_aside(path: Path, prefix: str = _DOOMED) -> Path:
    """Renames it, if it exists. Under the usual prefix, gc finishes what is cut off from here on."""
    aside = path.with_name(f"{prefix}{secrets.token_hex(4)}")
    with as_git_error(f"cannot remove {path}"), suppress(FileNotFoundError):
        path.rename(aside)
    return aside


def is_set_aside(path: Path) -> bool:
    return path.name.startswith(_DOOMED)


def forget(git: Git, path: Path) -> None:
    """Tells the repository that the worktree which was at `path` has gone, which frees its branch."""
    if git.has_checkout():
        # Not `prune`, which would also forget the user's own worktrees on a disk that is not mounted.
        with git.exclusive():
            git.attempt("worktree", "remove", "--force", "--force", "--", str(path))


def finish(doomed: Path) -> None:
    """Deletes what was set aside, and git's record of it if that is still there."""
    with suppress(OSError):
        own = layout.own_directory(doomed)
        was_at = own / os.fsdecode((own / "gitdir").read_bytes()).removesuffix("\n")
        if was_at.resolve().parents[1] == doomed.parent.resolve() and not was_at.exists():
            delete(own)
    delete(doomed)


def finish_all(directory: Path) -> None:
    """Deletes whatever a cut-off removal has left in the directory."""
    for doomed in directory.glob(f"{_DOOMED}*"):
        finish(doomed)


def delete(path: Path) -> None:
    try:
        if path.is_symlink() or path.is_file():
            path.unlink()
        while path.exists():
            with suppress(FileNotFoundError):  # An archive and a gc may be at work on the same one.
                _delete_tree(path)
    except OSError as error:
        raise GitError(f"cannot remove {error.filename}: {error.strerror}") from error


def delete_large(path: Path) -> None:
    """Deletes a directory's entries side by side, which is quicker for a checkout of many files."""
    # `delete` then reports whatever is left. It also takes a link that has replaced the directory.
    with suppress(OSError), ThreadPoolExecutor(os.cpu_count()) as pool:
        for entry in () if path.is_symlink() else path.iterdir():
            pool.submit(delete, entry)
    delete(path)


def _delete_tree(path: Path) -> None:
    try:
        shutil.rmtree(path)
    except PermissionError:
        # Some build tools, Go's among them, leave directories read-only.
        for parent, directories, _ in os.walk(path):
            for directory in (Path(parent, name) for name in directories):
                if not directory.is_symlink():
                    directory.chmod(0o700)
        shutil.rmtree(path)
