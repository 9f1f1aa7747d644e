"""Branches on remotes: which one a local branch follows, fetching one, and pushing to one without force."""

import re
from dataclasses import dataclass

from vincent.git import branches
from vincent.git.command import SLOW, Git, GitError, complaint
from vincent.model.errors import InvalidError, ReasonedError
from vincent.model.reasons import Reason
from vincent.process.capture import Captured

_FETCH_TIMEOUT = 600.0
_NO_MORE = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-prune")
_NO_ANSWER = re.compile(r"Could not read from remote|unable to access|hung up unexpectedly")
_NO_SUCH_COMMIT = re.compile(r"not our ref|unadvertised object")
_NO_RIGHT = re.compile(r"denied|Authentication failed|Host key|not found|error: 40[13]", re.IGNORECASE)


@dataclass(frozen=True)
class RemoteBranch:
    remote: str
    branch: str

    def __str__(self) -> str:
        return f"{self.remote}/{self.branch}"

    @property
    def tracking_ref(self) -> str:
        return f"refs/remotes/{self}"


class PushRejectedError(ReasonedError):
    """The remote has answered, and said no."""

    def __init__(self, to: RemoteBranch, said: str) -> None:
        super().__init__(Reason.PUSH_REJECTED, f"{to.remote} refused the push to {to.branch}: {said}")


class NoUpstreamError(ReasonedError):
    def __init__(self, branch: str) -> None:
        how = f"`git branch --set-upstream-to=origin/{branch} {branch}` gives it one"
        super().__init__(Reason.BASE_BRANCH_MISSING, f"{branch} has no upstream; {how}")


class UnreachableError(GitError):
    """The remote gave no answer, and may later."""


def remotes(git: Git) -> list[str]:
    return git.run("remote").splitlines()


def of(git: Git, base: str) -> RemoteBranch | None:
    """The upstream of a local branch, or the branch that a name such as origin/main stands for."""
    remote, ref = (git.ask("config", "--get", f"branch.{base}.{key}") for key in ("remote", "merge"))
    known = remotes(git)
    if remote in known and ref and ref.startswith("refs/heads/"):
        return RemoteBranch(remote, ref.removeprefix("refs/heads/"))
    if not branches.tip(git, base) and (owners := [it for it in known if base.startswith(f"{it}/")]):
        owner = max(owners, key=len)
        head = git.ask("symbolic-ref", "--quiet", f"refs/remotes/{base}") or f"refs/remotes/{base}"
        return RemoteBranch(owner, head.removeprefix(f"refs/remotes/{owner}/"))
    return None


def of_target(git: Git, into: str | None, base: str) -> RemoteBranch:
    """The upstream of a merge's target, or else of the task's base. Raises NoUpstreamError."""
    if found := (into and of(git, into)) or of(git, base):
        return found
    raise NoUpstreamError(into or base)


def fetch(git: Git, wanted: RemoteBranch) -> str | None:
    """Brings its tracking ref up to date, and gives its tip. None if the remote has no such branch."""
    refspec = f"+refs/heads/{wanted.branch}:{wanted.tracking_ref}"
    with git.exclusive("remote refs"):
        done = git.attempt("fetch", *_NO_MORE, "--", wanted.remote, refspec, timeout=_FETCH_TIMEOUT)
    if done.exit_code and "couldn't find remote ref" not in done.stderr:
        raise _failure(f"cannot fetch {wanted}", done)
    return None if done.exit_code else branches.commit(git, wanted.tracking_ref)


def fetch_commit(git: Git, remote: str, sha: str) -> None:
    """Fetches a commit that may be on no branch. It is no error if the remote does not give it."""
    done = git.attempt("fetch", *_NO_MORE, "--", remote, sha, timeout=_FETCH_TIMEOUT)
    if done.exit_code and not _NO_SUCH_COMMIT.search(done.stderr):
        raise _failure(f"cannot fetch {sha[:12]} from {remote}", done)


def fetch_all(git: Git, remote: str) -> None:
    """Brings all of a remote's tracking refs up to date."""
    if remote not in remotes(git):
        raise InvalidError(f"remote: there is no remote {remote[:200]!r}")
    with git.exclusive("remote refs"):
        done = git.attempt(
            "fetch", "--quiet", "--no-recurse-submodules", "--", remote, timeout=_FETCH_TIMEOUT
        )
    if done.exit_code:
        raise _failure(f"cannot fetch {remote}", done)


def push(git: Git, sha: str, to: RemoteBranch) -> None:
    """Raises PushRejectedError if the remote refuses, and GitError if it is not reached."""
    options = ("--porcelain", "--no-follow-tags", "--recurse-submodules=no")
    done = git.attempt("push", *options, "--", to.remote, f"{sha}:refs/heads/{to.branch}", timeout=SLOW)
    if not done.exit_code:
        with git.exclusive("remote refs"):  # Git does this only where the remote's refspec covers the branch.
            git.without_hooks().run("update-ref", to.tracking_ref, sha)
        return
    if refusals := [line.rpartition("\t")[2] for line in done.text.split("\n") if line.startswith("!")]:
        words = (
            it.removeprefix("remote:").strip() for it in done.stderr.split("\n") if it.startswith("remote:")
        )
        raise PushRejectedError(to, " ".join(filter(None, (*words, *refusals)))[-2000:])
    raise _failure("git push failed", done)


def other_push_address(git: Git, remote: str) -> str | None:
    """Where pushes go, without any credential, if that is not where fetches come from."""
    fetches, pushes = (git.run("remote", "get-url", *which, "--", remote) for which in ((), ("--push",)))
    return None if pushes == fetches else re.sub(r"//[^/]*@", "//", pushes)


def unpushed(git: Git, tip: str, *without: str) -> list[str]:
    """The commits of `tip` that no remote is known to have, nor any of `without`. Parents come first."""
    others = ("--not", "--remotes", *without)
    return git.run("rev-list", "--reverse", "--topo-order", "--ignore-missing", tip, *others, "--").split()


def _failure(what: str, done: Captured) -> GitError:
    may_pass = _NO_ANSWER.search(done.stderr) and not _NO_RIGHT.search(done.stderr)
    return (UnreachableError if may_pass else GitError)(f"{what}: {complaint(done)}")
