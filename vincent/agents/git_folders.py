"""Where git keeps a linked worktree's data, which is outside the worktree that an agent is given."""

from pathlib import Path

_WRITTEN_BY_A_COMMIT = ("objects", "refs", "reftable", "logs", "lfs")


def private(worktree: Path) -> Path:
    """The folder with its index and HEAD, which is removed with it."""
    link = worktree / ".git"
    if not link.is_file():
        return link
    return (worktree / link.read_text(errors="surrogateescape").removeprefix("gitdir:").strip()).resolve()


def written_by_a_commit(worktree: Path) -> list[Path]:
    """The folders that a commit writes.

    The hooks and config are left out, since through them a sandboxed agent could run anything.
    """
    own = private(worktree)
    shared = own.parent.parent if own.parent.name == "worktrees" else own
    return [folder for folder in (own, *(shared / name for name in _WRITTEN_BY_A_COMMIT)) if folder.is_dir()]
