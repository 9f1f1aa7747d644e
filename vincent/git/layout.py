"""Finds git's directories for a checkout, as gitrepository-layout(5) describes them, without running git."""

import os
from contextlib import suppress
from pathlib import Path


def own_directory(checkout: Path) -> Path:
    """The directory with the checkout's HEAD and index."""
    link = checkout / ".git"
    return _followed(link, "gitdir: ") if os.path.isfile(link) else link


def own_file(checkout: Path | str, name: str) -> str:
    """A path to a file in the checkout's own directory.

    It is a plain string with no link resolved, since each call of git asks and pathlib would take longer.
    """
    link = f"{checkout}/.git"
    return os.path.join(_named_in(link, "gitdir: ") if os.path.isfile(link) else link, name)


def common_directory(checkout: Path) -> Path:
    """The directory with the objects, refs and config that all worktrees share."""
    own = own_directory(checkout)
    return _followed(own / "commondir") if os.path.isfile(own / "commondir") else own


def head_of_worktree(worktree: Path) -> bytes:
    """What a linked worktree's HEAD file holds. Raises OSError for any other directory."""
    if not os.path.isfile(f"{worktree}/.git"):
        raise FileNotFoundError(f"{worktree} is not a linked worktree")
    with open(own_file(worktree, "HEAD"), "rb", buffering=0) as head:
        return head.read()


def is_known_to_git(checkout: Path) -> bool:
    """Whether the worktree's own directory still exists, which `git worktree prune` removes."""
    return os.path.exists(own_directory(checkout) / "HEAD")


def record_of(checkout: Path, worktree: Path) -> Path | None:
    """The own directory of one of the checkout's worktrees, found even if that worktree is gone."""
    wanted = worktree.resolve()
    # Git names it after the worktree, with a number added if that name is taken.
    for link in (common_directory(checkout) / "worktrees").glob(f"{worktree.name}*/gitdir"):
        with suppress(OSError):
            if _followed(link).parent == wanted:
                return link.parent
    return None


def _followed(link: Path, prefix: str = "") -> Path:
    return Path(_named_in(link, prefix)).resolve()


def _named_in(link: Path | str, prefix: str) -> str:
    """The path that the file holds, which may be relative to the file's directory."""
    with open(link, "rb", buffering=0) as file:
        named = os.fsdecode(file.read()).removeprefix(prefix).removesuffix("\n")
    return os.path.join(os.path.dirname(link), named)
