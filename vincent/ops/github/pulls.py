"""Pushes a task's branch, never by force, and opens its pull request. Asking twice opens one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from vincent.git import branches
from vincent.git.command import SLOW, Git
from vincent.model.errors import ConflictError
from vincent.model.message import Message
from vincent.model.replies.github import PullReply
from vincent.model.rules import max_bytes
from vincent.model.states import State
from vincent.model.task import Task
from vincent.model.units import KIB
from vincent.ops.github.remote import RejectedError, Remote, UnavailableError

_AT_REST = (State.AWAITING_GATE, State.BLOCKED, State.PAUSED, State.DONE, State.ABORTED, State.ARCHIVED)
_TITLE_LENGTH = 256
_BODY_LENGTH, _RECEIPT_LENGTH = 45_000, 20_000  # GitHub takes 65,536 characters in all.


@dataclass(frozen=True)
class Proposal:
    title: Annotated[str, max_bytes(KIB)] = ""
    body: str | None = None
    draft: bool = False


def propose(
    remote: Remote,
    checkout: Git,
    task: Task,
    proposal: Proposal,
    commit: Callable[[], None],
    receipt: Callable[[], str],
) -> PullReply:
    base, branch = _base(checkout, task), task.branch.name
    if task.state not in _AT_REST or not (task.succeeded or proposal.draft):
        way = "open it as a draft with --draft" if task.state in _AT_REST else "wait for it"
        raise ConflictError(f"task {task.id} is {task.state}, not done; {way}", state=task.state)
    commit()
    if not task.branch.base_sha or branches.tip(checkout, branch) in (None, task.branch.base_sha):
        raise ConflictError(f"task {task.id} has no commits to propose", reason="no_commits")
    _push(checkout, branch)
    owner = remote.repo.partition("/")[0]
    if already := remote.get("/pulls", head=f"{owner}:{branch}", state="open").items:
        return _pull(already[0], created=False)
    content = {"title": _title(task, proposal), "body": _body(task, proposal, receipt())}
    try:
        opened = remote.post("/pulls", {**content, "head": branch, "base": base, "draft": proposal.draft})
    except RejectedError as error:
        refusal = f"{branch} is pushed, but GitHub refused the pull request into {base}"
        raise ConflictError(f"{refusal}; see `vincent daemon logs`", reason=error.reason) from error
    return _pull(opened, created=True)


def _push(checkout: Git, branch: str) -> None:
    ref = f"refs/heads/{branch}"
    checkout.run("push", "--no-follow-tags", "origin", f"{ref}:{ref}", timeout=SLOW)
    with checkout.exclusive():  # Not by `push -u`, which would write the shared config without our lock.
        checkout.run("config", f"branch.{branch}.remote", "origin")
        checkout.run("config", f"branch.{branch}.merge", ref)


def _title(task: Task, proposal: Proposal) -> str:
    issue = task.github_issue
    usual = task.title.removeprefix(f"#{issue.number} ") if issue else task.title
    return (proposal.title.strip() or usual)[:_TITLE_LENGTH]


def _body(task: Task, proposal: Proposal, receipt: str) -> str:
    issue = task.github_issue
    # A description that came from an issue is a stranger's text, and could close other issues or ping people.
    usual = "" if issue else task.description
    account = usual if proposal.body is None else proposal.body
    closing = f"\n\nCloses {issue.repo}#{issue.number}" if issue else ""
    return f"{account[:_BODY_LENGTH]}\n\n{receipt[:_RECEIPT_LENGTH].strip()}{closing}".strip()


def _base(checkout: Git, task: Task) -> str:
    if task.branch.merge_into:
        return task.branch.merge_into
    if branches.commit(checkout, f"refs/remotes/{task.branch.base_branch}"):
        return task.branch.base_branch.partition("/")[2]
    message = f"task {task.id} started from {task.branch.base_branch}, which is no branch"
    raise ConflictError(message, reason="no_base_branch")


def _pull(entry: Message, created: bool) -> PullReply:
    if not entry["number"].count:
        raise UnavailableError("bad_response")
    return {
        "number": entry["number"].count,
        "url": entry["html_url"].text,
        "draft": bool(entry["draft"]),
        "created": created,
    }
