"""Pushes a task's branch, never by force, and opens its pull request. Asking twice opens one."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from vincent.agents.message import Message
from vincent.git import branches, commits
from vincent.git.runner import SLOW, Git
from vincent.model.errors import ConflictError
from vincent.model.records import Task
from vincent.model.rules import max_bytes
from vincent.model.states import State
from vincent.model.units import KIB
from vincent.ops.github.remote import RejectedError, Remote, UnavailableError

_STILL = (State.AWAITING_GATE, State.BLOCKED, State.PAUSED, State.DONE, State.ABORTED, State.ARCHIVED)
_TITLE_LENGTH = 256
_BODY_LENGTH, _RECEIPT_LENGTH = 45_000, 20_000  # GitHub takes 65,536 characters in all.


@dataclass(frozen=True)
class Proposal:
    title: Annotated[str, max_bytes(KIB)] = ""
    body: str | None = None
    draft: bool = False


def propose(
    remote: Remote, checkout: Git, worktree: Path, task: Task, proposal: Proposal, receipt: Callable[[], str]
) -> dict[str, object]:
    base, branch = _base(checkout, task), task.branch_name
    if task.state not in _STILL or not (task.succeeded or proposal.draft):
        way = "open it as a draft with --draft" if task.state in _STILL else "wait for it"
        raise ConflictError(f"task {task.id} is {task.state}, not done; {way}", state=task.state)
    if task.has_worktree and worktree.is_dir():
        commits.commit_all(checkout.at(worktree), branch, task.title)
    if not task.base_sha or branches.tip(checkout, branch) in (None, task.base_sha):
        raise ConflictError(f"task {task.id} has no commits to propose", reason="no_commits")
    checkout.run(
        "push", "--no-follow-tags", "origin", f"refs/heads/{branch}:refs/heads/{branch}", timeout=SLOW
    )
    with checkout.exclusive():  # Not by `push -u`, which would write the shared config without our lock.
        checkout.run("config", f"branch.{branch}.remote", "origin")
        checkout.run("config", f"branch.{branch}.merge", f"refs/heads/{branch}")
    owner = remote.repo.partition("/")[0]
    if already := remote.get("/pulls", head=f"{owner}:{branch}", state="open").items:
        return _pull(already[0], created=False)
    issue = task.github_issue
    title = proposal.title.strip() or (task.title.removeprefix(f"#{issue.number} ") if issue else task.title)
    # A description that came from an issue is a stranger's text, and could close other issues or ping people.
    body = ("" if issue else task.description) if proposal.body is None else proposal.body
    closing = f"\n\nCloses {issue.repo}#{issue.number}" if issue else ""
    content = {
        "title": title[:_TITLE_LENGTH],
        "body": f"{body[:_BODY_LENGTH]}\n\n{receipt()[:_RECEIPT_LENGTH].strip()}{closing}".strip(),
    }
    try:
        opened = remote.post("/pulls", {**content, "head": branch, "base": base, "draft": proposal.draft})
    except RejectedError as error:
        message = (
            f"{branch} is pushed, but GitHub refused the pull request into {base}; see `vincent daemon logs`"
        )
        raise ConflictError(message, reason=error.reason) from error
    return _pull(opened, created=True)


def _base(checkout: Git, task: Task) -> str:
    if task.merge_into:
        return task.merge_into
    if branches.commit(checkout, f"refs/remotes/{task.base_branch}"):
        return task.base_branch.partition("/")[2]
    raise ConflictError(
        f"task {task.id} started from {task.base_branch}, which is no branch", reason="no_base_branch"
    )


def _pull(entry: Message, created: bool) -> dict[str, object]:
    if not entry["number"].count:
        raise UnavailableError("bad_response")
    return {
        "number": entry["number"].count,
        "url": entry["html_url"].text,
        "draft": bool(entry["draft"]),
        "created": created,
    }
