"""Branch names, bases, and deleting a branch that holds no work."""

import re
from dataclasses import dataclass
from typing import Literal

from vincent.git import layout, remembered, trees
from vincent.git.command import Git, GitError, failure

_ILLEGAL = re.compile(
    r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|(?:^|/)\.|\.lock(?:/|$)|^[-/]|[/.]$|^(?:HEAD|@|)$"
)
# What git looks up as a file of its own, a whole ref or an object before it tries a branch of that name.
_MEANS_SOMETHING_ELSE = re.compile(
    r"[A-Z_-]*_HEAD|AUTO_MERGE|MERGE_AUTOSTASH|BISECT_EXPECTED_REV|NOTES_MERGE_(?:PARTIAL|REF)|stash"
    r"|(?:refs|heads|main-worktree)/.*|worktrees/[^/]+/(?:[A-Z_-]+|refs/.*)|[0-9a-fA-F]{40}|[0-9a-fA-F]{64}"
)
_LONGEST_PART = 255 - len(".lock")  # Each part is a file's name, and git first writes it with that suffix.


@dataclass(frozen=True)
class Base:
    sha: str
    local_branch: str | None  # The branch that work on this base is meant for.
    lag: str = ""  # A warning, if that branch is behind its upstream.


@dataclass(frozen=True)
class MergeCommit:
    sha: str
    other_side: str
    subject: str


@dataclass(frozen=True)
class Deletion:
    name: str
    result: Literal["deleted", "has_commits", "unknown", "error"]
    error: str | None = None


def is_legal(name: str) -> bool:
    """What `git check-ref-format --branch` says, without the process."""
    return not _ILLEGAL.search(name) and len(name.encode()) <= 512


def fault(name: str) -> str | None:
    """Why a new branch cannot have this name in any repository."""
    if not is_legal(name):
        return "is not a legal branch name"
    if any(len(part.encode()) > _LONGEST_PART for part in name.split("/")):
        return f"has over {_LONGEST_PART} bytes between slashes, which is too long for a file's name"
    if _MEANS_SOMETHING_ELSE.fullmatch(name):
        return "means something other than a branch to git"
    return None


def commit(git: Git, revision: str) -> str | None:
    return layout.tip(git.path, revision) or git.object_id(f"{revision}^{{commit}}")


def head(git: Git) -> str:
    """Raises GitError on a branch that has no commit yet."""
    return layout.tip(git.path, "HEAD") or git.run("rev-parse", "HEAD")


def tip(git: Git, branch: str) -> str | None:
    return commit(git, f"refs/heads/{branch}")


def current(git: Git) -> str | None:
    if branch := layout.branch_of_head(git.path):
        return branch
    ref = git.ask("symbolic-ref", "--quiet", "HEAD")
    return ref and ref.removeprefix("refs/heads/")


def real_name(git: Git, branch: str) -> str:
    """The branch itself, or the one that it stands for if it is a symbolic ref."""
    ref = f"refs/heads/{branch}"
    if layout.is_id(layout.ref_line(git.path, ref)):
        return branch
    return (git.ask("symbolic-ref", "--quiet", ref) or ref).removeprefix("refs/heads/")


@remembered.by_ids
def is_ancestor(git: Git, older: str, newer: str) -> bool:
    done = git.attempt("merge-base", "--is-ancestor", "--end-of-options", older, newer)
    if done.exit_code not in (0, 1):
        raise failure("merge-base", done)
    return done.exit_code == 0


def contains(git: Git, tip: str, sha: str) -> bool:
    """Whether `sha` is `tip` or an ancestor of it. False too where git cannot find one of them."""
    try:
        return is_ancestor(git, sha, tip)
    except GitError:
        if commit(git, sha) and commit(git, tip):
            raise
        return False


def is_on_no_branch(git: Git, revision: str) -> bool:
    """Whether no branch, tag or remote has the commit."""
    return bool(git.run("rev-list", "--max-count=1", revision, "--not", "--branches", "--tags", "--remotes"))


def merges_since(git: Git, start: str, head: str) -> list[MergeCommit]:
    """The merge commits on the first-parent line from `start` to `head`, the oldest first."""
    options = ("--merges", "--first-parent", "--reverse", "--ignore-missing", "--no-commit-header")
    listing = git.lines("rev-list", *options, "--format=%H %P%x00%s", head, f"^{start}", "--")
    rows = (line.split("\0") for line in listing)
    return [MergeCommit(shas.split()[0], shas.split()[2], subject) for shas, subject in rows]


def reflog(git: Git, ref: str) -> list[tuple[str, str]]:
    """Each commit with the action that led to it, the newest first."""
    listing = git.ask("log", "--walk-reflogs", "--format=%H %gs", ref, "--") or ""
    return [line.partition(" ")[::2] for line in listing.split("\n") if line]


def has_merged_in(git: Git, branch: str, head: str, start: str, end: str) -> bool:
    """Whether the branch got the commits from `start` to `end` by making, merging or rebasing onto them."""
    entries = reflog(git, f"refs/heads/{branch}")
    resets = {sha for sha, action in entries if action.startswith("reset:")}
    if resets and not resets.isdisjoint(git.run("rev-list", end, f"^{start}", "--").split()):
        return False
    if any(sha == end and action.startswith("commit") for sha, action in entries):
        return True
    updated = next((sha for sha, action in entries if action.startswith(("merge ", "pull", "rebase"))), None)
    if updated and contains(git, updated, end):
        return True
    return any(merge.other_side == end for merge in merges_since(git, start, head))


def has_copies(git: Git, tip: str, start: str, end: str) -> bool:
    """Whether `tip` has the changes of each commit from `start` to `end`, as a rebase copies them."""
    options = ("--cherry-pick", "--right-only", "--no-merges")
    return git.ask("rev-list", *options, f"{tip}...{end}", f"^{start}", "--") == ""


def has_rewritten(git: Git, tip: str, start: str, end: str) -> bool:
    """Whether `tip` has a rebased or amended form of the commits from `start` to `end`.

    An amended commit keeps its author's date and its subject, and touches some of the same files.
    """
    if has_copies(git, tip, start, end):
        return True
    identity = "--format=%H %at %ae %s"
    wanted = git.run("log", "-1", identity, end, "--").partition(" ")[2]
    others = (it.partition(" ") for it in git.lines("log", identity, tip, f"^{end}", "--"))
    touched = trees.differing(git, start, end)
    return any(
        it.path in touched
        for sha, _, known_as in others
        if known_as == wanted and commit(git, f"{sha}^")
        for it in trees.differences(git, f"{sha}^", sha)
    )


@remembered.by_ids
def common_ancestor(git: Git, one: str, other: str) -> str | None:
    done = git.attempt("merge-base", "--end-of-options", one, other)
    if done.exit_code not in (0, 1) or (done.exit_code and done.stderr):
        raise failure("merge-base", done)
    return done.text.strip() or None


def resolve_base(git: Git, base: str) -> Base | None:
    return survey(git, base, None)[0]


def survey(git: Git, base: str, new_branch: str | None) -> tuple[Base | None, str | None]:
    """Where `base` points, and what is in `new_branch`'s way. Usually one git process.

    That is a branch, or the full name of another ref that git would also call `new_branch`.
    """
    parts = new_branch.split("/") if new_branch else []
    parents = ["/".join(parts[:length]) for length in range(1, len(parts))]
    counterpart = base.partition("/")[2]
    # A plain pattern also matches every ref below it, which is wanted only for the new branch itself.
    exact = [f"ref[s]/heads/{name}" for name in (base, counterpart, *parents) if is_legal(name)]
    exact += [f"ref[s]/remotes/{base}"] if is_legal(base) else []
    namesakes = [f"refs/{kind}{new_branch}" for kind in ("", "tags/", "remotes/")] if new_branch else []
    exact += [ref.replace("refs", "ref[s]", 1) for ref in namesakes]
    patterns = [*exact, f"refs/heads/{new_branch}"] if new_branch else exact
    columns = "--format=%(refname) %(objectname) %(upstream:short) %(upstream:track,nobracket)"
    listing = git.lines("for-each-ref", columns, *patterns) if patterns else []
    rows = [line.split(" ", 2) for line in listing]
    refs, upstreams = {row[0]: row[1] for row in rows}, {row[0]: "".join(row[2:]) for row in rows}
    local = (ref.removeprefix("refs/heads/") for ref in refs if ref.startswith("refs/heads/"))
    obstacle = next((b for b in local if b in parents or f"{b}/".startswith(f"{new_branch or ''}/")), None)
    obstacle = obstacle or next((ref for ref in namesakes if ref in refs), None)
    if sha := refs.get(f"refs/heads/{base}"):
        return Base(sha, base, _lag(base, upstreams[f"refs/heads/{base}"])), obstacle
    if sha := refs.get(f"refs/remotes/{base}"):
        return Base(sha, counterpart if f"refs/heads/{counterpart}" in refs else None), obstacle
    other = commit(git, base)
    return Base(other, None) if other else None, obstacle


def _lag(branch: str, tracking: str) -> str:
    if not (behind := re.fullmatch(r"(\S+) .*behind ([0-9]+)", tracking)):
        return ""
    commits = f"{behind[2]} commit{'s' * (behind[2] != '1')}"
    return (
        f"{branch} is {commits} behind {behind[1]}, as of your last fetch; "
        "`git pull` on it brings it up to date"
    )


def rename(git: Git, old: str, new: str) -> None:
    with git.exclusive():
        git.run("branch", "--move", "--", old, new)


def delete_if_empty(git: Git, branch: str, base: str) -> Deletion | None:
    """Deletes a branch whose every commit is on its base too. None if there is no such branch."""
    try:
        git.run("rev-parse", "--git-dir")
        if (head := tip(git, branch)) is None:
            return None
        if (resolved := resolve_base(git, base)) is None:
            raise GitError(f"the base {base} no longer exists")
        if not is_ancestor(git, head, resolved.sha):
            return Deletion(branch, "has_commits")
    except GitError as error:
        return Deletion(branch, "unknown", str(error))
    return delete(git, branch)


def delete(git: Git, branch: str) -> Deletion:
    try:
        with git.exclusive():
            git.run("branch", "--delete", "--force", "--", branch)
    except GitError as error:
        return Deletion(branch, "error", str(error))
    return Deletion(branch, "deleted")
