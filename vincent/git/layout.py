"""Reads a checkout's directories and loose refs, as gitrepository-layout(5) describes them, without git."""

import os
import re
from contextlib import suppress
from pathlib import Path

_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_BRANCH = re.compile(r"refs/heads(?:/[^./\0][^/\0]*)+")
_LONGEST_REF_FILE = 4096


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


def is_id(text: str) -> bool:
    return _ID.fullmatch(text) is not None


def object_id(checkout: Path, name: str) -> str | None:
    """The id that a name stands for, if it is one already or is HEAD or a loose branch. None otherwise."""
    return name if is_id(name) else tip(checkout, name)


def tip(checkout: Path, ref: str) -> str | None:
    """The id that HEAD or a branch's full name holds, taken on trust. None for a ref that is packed."""
    held = ref_line(checkout, ref)
    if held.startswith("ref: "):
        held = ref_line(checkout, held.removeprefix("ref: "))
    return held if is_id(held) else None


def branch_of_head(checkout: Path) -> str | None:
    """The branch that is checked out. None where only git can tell, or there is none."""
    ref = ref_line(checkout, "HEAD").removeprefix("ref: ")
    is_plain = _BRANCH.fullmatch(ref) and not ref_line(checkout, ref).startswith("ref: ")
    return ref.removeprefix("refs/heads/") if is_plain else None


def is_shallow(checkout: Path) -> bool:
    with suppress(OSError):
        return os.path.exists(_common_file(checkout, "shallow"))
    return False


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


def ref_line(checkout: Path, ref: str) -> str:
    """The line in the file of HEAD or of a branch. Empty for any other name, or if there is no such file."""
    with suppress(OSError):
        if ref == "HEAD" or _BRANCH.fullmatch(ref):
            path = own_file(checkout, ref) if ref == "HEAD" else _common_file(checkout, ref)
            if os.path.isfile(path):
                with open(path, "rb", buffering=0) as file:
                    return os.fsdecode(file.read(_LONGEST_REF_FILE)).removesuffix("\n")
    return ""


def _common_file(checkout: Path, name: str) -> str:
    link = own_file(checkout, "commondir")
    return os.path.join(_named_in(link, "") if os.path.isfile(link) else os.path.dirname(link), name)


def _followed(link: Path, prefix: str = "") -> Path:
    return Path(_named_in(link, prefix)).resolve()


def _named_in(link: Path | str, prefix: str) -> str:
    """The path that the file holds, which may be relative to the file's directory."""
    with open(link, "rb", buffering=0) as file:
        named = os.fsdecode(file.read()).removeprefix(prefix).rstrip("\r\n")
    return os.path.join(os.path.dirname(link), named)
