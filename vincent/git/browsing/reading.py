"""What the readers share: revisions and paths as a person names them, and output with a cap."""

import io
from typing import Any

from vincent.git import branches, pins, repository, trees
from vincent.git.command import Git, failure
from vincent.model.errors import InvalidError, NotFoundError
from vincent.model.units import MIB

WORKTREE = "WORKTREE"  # In place of a revision: the files as they are now.
MOST_BYTES = 8 * MIB
MOST_FILES = 20_000


def commit(git: Git, revision: str) -> str:
    if sha := _object(git, revision, "commit"):
        return sha
    advice = repository.shallow_advice(git)
    raise NotFoundError(f"there is no branch, tag or commit {revision[:200]!r}{advice}")


def tree_or_worktree(git: Git, revision: str) -> str:
    """A commit's id if the revision is one, or else a tree's."""
    if revision == WORKTREE:
        return revision
    return _object(git, revision, "commit") or _object(git, revision, "tree") or commit(git, revision)


def head_or_nothing(git: Git) -> str:
    return branches.commit(git, "HEAD") or trees.empty(git)


def inside(path: str) -> str:
    """The path, if it can be that of a file in a repository."""
    if "\0" in path or {"", ".", "..", ".git"} & set(path.lower().split("/")):
        raise InvalidError(f"path: must lie in the repository and outside .git, not {path[:200]!r}")
    return path


def literal(path: str) -> str:
    """A pathspec in which no character is special."""
    return f":(literal){inside(path)}"


def capped(git: Git, *arguments: str, stdin: bytes = b"", allowed: int = 0) -> tuple[bytes, bool]:
    """The start of a command's output, and whether there was more. Exit codes up to `allowed` are good."""
    sink = _FirstBytes()
    done = git.attempt(*arguments, stdin=stdin, stdout=sink)
    if not 0 <= done.exit_code <= allowed:
        raise failure(pins.verb(arguments), done)
    return sink.getvalue()[:MOST_BYTES], sink.tell() > MOST_BYTES


def shown(data: bytes) -> str:
    return data.decode(errors="replace")


class _FirstBytes(io.BytesIO):
    def write(self, data: Any) -> int:
        return super().write(data) if self.tell() <= MOST_BYTES else 0


def _object(git: Git, revision: str, kind: str) -> str | None:
    if not revision or "\0" in revision or len(revision) > 1024:
        return None
    sha = git.object_id(f"{revision}^{{{kind}}}")
    return sha if sha and sha.isalnum() else None  # ^REV comes back with its caret.
