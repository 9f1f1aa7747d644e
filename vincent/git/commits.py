"""Commits that the daemon makes for the user."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from vincent.git import branches, layout, merges, snapshots, trees
from vincent.git.command import SLOW, Git, GitError, complaint
from vincent.process.capture import Captured

_FALLBACK_IDENTITY = {"NAME": "vincent", "EMAIL": "vincent@localhost"}
_CONTROL = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_MOST_TRIES = 3
_DECLINED = 1  # How `git commit` exits when a hook says no. Its own failures give 128.
MESSAGE_HOOK = "commit-msg"


class RefusedError(GitError):
    """Git would not commit, most often because a hook said no. `hook` names that one."""

    def __init__(self, said: str, hook: str | None = None) -> None:
        what = "message" if hook == MESSAGE_HOOK else "files"
        problem = f"the {hook} hook refused the {what}" if hook else "git commit failed"
        super().__init__(f"{problem}: {said}")
        self.hook = hook


@dataclass(frozen=True)
class Commit:
    sha: str
    rewritten: bool  # A hook changed the content on the way.


def commit_all(worktree: Git, message: str, without: Collection[str], *, merging: bool) -> Commit | None:
    """Commits every file but those in `without`. None if there was nothing new and no merge to conclude.

    A hook that formats files and then fails, as pre-commit's do, is given its own output to pass.
    """
    tried: list[str] = []
    refusal: RefusedError | None = None
    while True:
        snapshots.stage(worktree, without)
        if not merging and worktree.ask("diff-index", "--cached", "--quiet", "HEAD") is not None:
            return None
        staged = worktree.run("write-tree")
        if refusal and (staged in tried or len(tried) == _MOST_TRIES):
            raise refusal
        tried.append(staged)
        if not (refusal := _commit(worktree, message)):
            sha = branches.head(worktree)
            return Commit(sha, trees.of(worktree, sha) != tried[0])


def may_run_a_formatter(worktree: Git) -> bool:
    """Whether a commit may run a pre-commit hook, which is where files get rewritten."""
    usual = layout.common_directory(worktree.path) / "hooks/pre-commit"
    return usual.exists() or bool(worktree.settings("--get-regexp", r"^(core\.hookspath|hook\..*)$"))


def commit_staged(worktree: Git, message: str) -> str:
    """Commits what is in the index and nothing else, and gives the commit."""
    if refusal := _commit(worktree, message):
        raise refusal
    return branches.head(worktree)


def conclude_clean_merge(worktree: Git, message: str) -> None:
    """Commits a staged merge with the hooks that `git merge` would run, which do not include pre-commit."""
    draft = merges.draft_message(worktree, cleaned(message))
    for hook in (("pre-merge-commit",), (MESSAGE_HOOK, "--", str(draft))):
        if (done := _hook(worktree, *hook)).exit_code:
            raise RefusedError(complaint(done), hook[0])
    if refusal := _commit(worktree, draft.read_text("utf-8", "replace"), "--no-verify"):
        raise refusal
    _hook(worktree, "post-merge", "--", "0")


def of_tree(git: Git, tree: str, parents: list[str], message: str) -> str:
    """A commit of exactly this tree, on no branch yet. It is signed if the user's own commits are."""
    git = git.unconfined()  # The keys are out of a sandbox's reach.
    signing = ["--gpg-sign"] if git.ask("config", "--type=bool", "commit.gpgSign") == "true" else []
    lineage = [word for parent in parents for word in ("-p", parent)]
    return _with_identity(git).run(
        "commit-tree", *signing, *lineage, tree, stdin=cleaned(message).encode(), timeout=SLOW
    )


def cleaned(message: str) -> str:
    """The message without control characters, which `git log` would hand to a terminal."""
    text = _CONTROL.sub("", re.sub(r"\r\n?", "\n", trees.printable(message))).strip()
    return f"{text or 'Untitled'}\n"


def _commit(worktree: Git, message: str, *options: str) -> RefusedError | None:
    """Commits what is staged. Gives git's refusal, if it refuses."""
    draft = layout.own_directory(worktree.path) / "COMMIT_EDITMSG"
    with suppress(OSError):
        draft.unlink()
    arguments = ("commit", "--quiet", "--file=-", *options)
    done = _with_identity(worktree).attempt(*arguments, stdin=cleaned(message).encode(), timeout=SLOW)
    if not done.exit_code:
        return None
    hook = _refusing_hook(worktree, draft) if done.exit_code == _DECLINED else None
    return RefusedError(complaint(done), hook)


def _refusing_hook(worktree: Git, draft: Path) -> str | None:
    """The hook that refused a commit.

    Git does not say, but it writes the `draft` only once pre-commit has passed.
    """
    if not draft.exists():
        return "pre-commit"
    return MESSAGE_HOOK if _hook(worktree, MESSAGE_HOOK, "--", str(draft)).exit_code else None


def _hook(worktree: Git, *arguments: str) -> Captured:
    return worktree.attempt("hook", "run", "--ignore-missing", *arguments, timeout=SLOW)


def _with_identity(git: Git) -> Git:
    """Git with vincent's own name and address where the user has none. It would otherwise guess or refuse."""
    fallback = {
        f"GIT_{role}_{part}": value
        for role in ("AUTHOR", "COMMITTER")
        if git.ask("-c", "user.useConfigOnly=true", "var", f"GIT_{role}_IDENT") is None
        for part, value in _FALLBACK_IDENTITY.items()
    }
    return git.with_variables(**fallback)
