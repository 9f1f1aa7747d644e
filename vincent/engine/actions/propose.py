"""Opens the pull request of a task at rest, or pushes to it. It can then have the task tend it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from vincent.engine.actions.follow_up import queue_round
from vincent.engine.actions.target import Target
from vincent.engine.evidence import verification
from vincent.engine.steps.pull_request.publishing import Publisher, Wording
from vincent.engine.tasks.workflow_for_run import PULL_REQUEST_ROUNDS
from vincent.engine.workspace import building, content, intake
from vincent.forges.errors import RefusedError
from vincent.forges.protocol import Pull
from vincent.git import branches
from vincent.git.command import GitError
from vincent.git.upstreams import PushRejectedError
from vincent.model.delivery import ForgeMethod, Until
from vincent.model.errors import ConflictError, InvalidError
from vincent.model.reasons import Reason
from vincent.model.replies import without_empty
from vincent.model.replies.github import PullReply
from vincent.model.rules import max_bytes
from vincent.model.states import AT_REST, Action, State
from vincent.model.task import Task
from vincent.model.text import first_few
from vincent.model.units import KIB
from vincent.workflow.schema import Fix, PullRequestStep

_AT_REST = AT_REST | {State.ARCHIVED}


@dataclass(frozen=True)
class Proposal:
    title: Annotated[str, max_bytes(KIB)] = ""
    body: str | None = None
    draft: bool = False
    watch: bool = False
    until: Until | None = None
    merge: ForgeMethod | None = None

    @property
    def tends(self) -> bool:
        return bool(self.watch or self.until or self.merge)


def propose(target: Target, proposal: Proposal) -> PullReply:
    task, publisher = target.task, Publisher(target.workspace, anew=True)
    _require_ready(task, proposal)
    building.commit_work(target.workspace)
    base = task.branch.base_sha
    if not base or branches.tip(publisher.git, task.branch.name) in (None, base):
        raise ConflictError(f"task {task.id} has no commits to propose", reason="no_commits")
    if not publisher.record.number and (dropped := intake.dropped_base(target.workspace, publisher.target)):
        way = f"`vincent task sync {task.id} --method rebase` leaves those out"
        problem = f"task {task.id} rests on commits that its base has dropped: {first_few(dropped)}"
        raise ConflictError(f"{problem}; {way}", reason=Reason.BASE_REWRITTEN)
    warnings = list(publisher.warnings())
    with target.store.read() as db:
        checks = verification.verdict_on(db, task.id, content.end_tree(target.workspace))
    if checks in ("failed", "unverified") and not proposal.tends:
        warnings.append(
            f"its checks have not passed on these files; `vincent task check {task.id}` runs them"
        )
    if proposal.tends and (pull := _open_one(publisher)):
        created = False  # The step pushes, once it has others' commits and the checks have passed.
    else:
        pull, created = _publish(task, publisher, proposal)
        warnings += () if created else _bring_up_to_date(publisher, pull)
    warnings += () if created else _name_what_is_unused(pull, proposal)
    if proposal.tends:
        fix = Fix(max_rounds=PULL_REQUEST_ROUNDS)
        step = PullRequestStep(
            id="pull_request", until=proposal.until or "merged", merge=proposal.merge, fix=fix
        )
        queue_round(target, Action.FOLLOW_UP, step, tends=True)
    reply: PullReply = {"number": pull.number, "url": pull.url, "draft": pull.draft, "created": created}
    return without_empty(reply | {"watched": proposal.tends, "warnings": warnings}, "watched", "warnings")


def _open_one(publisher: Publisher) -> Pull | None:
    pull = publisher.forge.standing(publisher.record.number).pull if publisher.record.number else None
    return pull if pull and pull.state == "open" else None


def _publish(task: Task, publisher: Publisher, proposal: Proposal) -> tuple[Pull, bool]:
    """Pushes the branch. Gives its pull request, and whether that is new."""
    try:
        publisher.push()
        return publisher.open(Wording(proposal.title, proposal.body, proposal.draft))
    except PushRejectedError as error:
        if not (publisher.record.number and publisher.has_other_commits()):
            raise GitError(str(error)) from error
        way = f"`vincent task pr {task.id} --until opened` takes them, runs the checks, and pushes"
        raise GitError(f"{publisher.branch} has commits that task {task.id} lacks; {way}") from error
    except RefusedError as error:
        refusal = f"{task.branch.name} is pushed, but {publisher.forge.name} refused the pull request"
        raise ConflictError(
            f"{refusal} into {publisher.due_base()}: {error}", reason="bad_response"
        ) from error


def _bring_up_to_date(publisher: Publisher, pull: Pull) -> Iterator[str]:
    """Gives a warning for each change that the forge refuses."""
    updates = {"its base": publisher.follow_below, "the receipt in its body": publisher.describe}
    for what, update in updates.items():
        try:
            update(pull)
        except RefusedError as error:
            yield f"{what} is out of date: {error}"


def _name_what_is_unused(pull: Pull, proposal: Proposal) -> Iterator[str]:
    differs = {
        "title": proposal.title and proposal.title != pull.title,
        "body": proposal.body and proposal.body not in pull.body,
        "draft": proposal.draft and not pull.draft,
    }
    if unused := [key for key, asked in differs.items() if asked]:
        yield f"not changed, since it is open already: {', '.join(unused)}. Edit it at {pull.url}"


def _require_ready(task: Task, proposal: Proposal) -> None:
    if proposal.merge and proposal.until not in (None, "merged"):
        raise InvalidError("until: merge goes with until: merged")
    if task.state not in _AT_REST and (pull := task.pull_request) and pull.number and pull.state == "open":
        problem = f"task {task.id} is {task.state}, and its pull request is open already"
        raise ConflictError(
            f"{problem}; `vincent task show {task.id}` says what it does or waits for", state=task.state
        )
    if task.block_reason is Reason.PULL_REQUEST_CLOSED and not proposal.draft:
        way = f"to open another, run `vincent task skip {task.id}` first"
        raise ConflictError(
            f"task {task.id} is blocked, since its pull request is closed; {way}", state=task.state
        )
    if proposal.tends and task.state is not State.DONE:
        raise ConflictError(
            f"task {task.id} is {task.state}, and only a done one can start to watch", state=task.state
        )
    if task.state not in _AT_REST or not (task.succeeded or proposal.draft):
        way = "open it as a draft with --draft" if task.state in _AT_REST else "wait for it"
        raise ConflictError(f"task {task.id} is {task.state}, not done; {way}", state=task.state)
    landed = task.merge.landed
    if landed and landed.remote and not task.merge.has_unmerged_work:
        raise ConflictError(
            f"task {task.id} has landed on {landed.remote}, and has nothing new", reason="merged"
        )
