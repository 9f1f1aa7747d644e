"""Recognises a repository and finds its default branch."""

from pathlib import Path

from vincent.git import branches, layout
from vincent.git.command import Git, complaint
from vincent.model.errors import InvalidError, ReasonedError
from vincent.model.reasons import Reason


def top_level(path: str) -> Path:
    """The checkout that holds `path`."""
    directory = Path(path)
    if not directory.is_absolute():
        raise InvalidError(f"path: must be absolute, not {path!r}")
    try:
        if not directory.is_dir():
            raise InvalidError(f"path: {path} is not a directory")
    except OSError as error:
        raise InvalidError(f"path: {error.strerror}") from error
    done = Git(directory, {"GIT_CEILING_DIRECTORIES": ""}).attempt("rev-parse", "--show-toplevel")
    if done.exit_code:
        raise InvalidError(f"path: {path} is not a git repository with a checkout ({complaint(done)})")
    return Path(done.text.removesuffix("\n")).resolve()


def require_present(git: Git) -> None:
    if not git.has_checkout():
        raise ReasonedError(
            Reason.PROJECT_PATH_MISSING, f"the project's repository is no longer at {git.path}"
        )


def shallow_advice(git: Git) -> str:
    """The end of a message that missing history may explain. Empty unless the clone is shallow."""
    advice = ". This clone is shallow, so the cause may be missing history: run `git fetch --unshallow`"
    return f"{advice}, and try again" if layout.is_shallow(git.path) else ""


def default_branch(git: Git) -> str:
    """origin/HEAD's branch, else main, else master, else the current one."""
    origin = git.ask("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD") or ""
    remote = origin.removeprefix("refs/remotes/")
    for name in filter(None, (remote.removeprefix("origin/"), remote, "main", "master")):
        if branches.tip(git, name) or (name == remote and branches.commit(git, origin)):
            return name
    return branches.current(git) or branches.head(git)
