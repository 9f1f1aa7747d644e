"""Queues the merge or the sync of a done task, as a follow-up of one step."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

from vincent.engine.actions import retry
from vincent.engine.actions.follow_up import queue_round
from vincent.engine.actions.target import ExpectedTree, Extras, Target
from vincent.engine.evidence import comments, delivery_warnings, findings, proofs
from vincent.engine.evidence.anchors import Anchors
from vincent.engine.steps.base_failures import MENDABLE
from vincent.engine.tasks import position
from vincent.engine.tasks.requests import Name
from vincent.engine.workspace import bases, unlanded
from vincent.engine.workspace.content import end_tree
from vincent.git import branches
from vincent.model.delivery import OnFailure
from vincent.model.errors import ConflictError, InvalidError, ReasonedError
from vincent.model.evidence import Method
from vincent.model.proof import Verdict
from vincent.model.reasons import Reason
from vincent.model.rules import max_bytes
from vincent.model.states import Action, State
from vincent.model.task import Task, Tidying
from vincent.model.text import literal_template
from vincent.model.units import KIB
from vincent.store import step_runs, tasks
from vincent.store.database import Reader
from vincent.store.proofs import accept as accept_proof
from vincent.workflow.schema import MergeStep, SyncStep


@dataclass(frozen=True)
class MergeRequest:
    method: Method = "squash"
    message: Annotated[str, max_bytes(16 * KIB)] = ""
    force: bool = False
    expected_tree: ExpectedTree = None
    into: Name = ""
    archive: bool = False
    delete_branch: bool = False
    fix: bool = False
    push: bool | None = None  # None leaves it to the project.
    accept: Verdict | tuple[Verdict, ...] = ()

    @property
    def accepts(self) -> tuple[Verdict, ...]:
        return self.accept if isinstance(self.accept, tuple) else (self.accept,)


@dataclass(frozen=True)
class SyncRequest:
    method: Literal["merge", "rebase"] = "merge"
    fetch: bool | None = None  # None leaves it to the project.
    fix: bool = False


def can_unblock(db: Reader, task: Task, action: Action) -> bool:
    """Whether the task is blocked in a merge or a sync that this action frees, with `accept` or `fix`."""
    if not task.block or task.progress.revising or not (run := position.blocked_run(db, task)):
        return False
    if task.block_reason is Reason.NOT_PROVEN:
        return action is Action.MERGE and run.step_type in ("merge", "pull_request")
    return task.block_reason in MENDABLE and action in (Action.MERGE, Action.SYNC) and run.step_type == action


def merge(target: Target, request: MergeRequest) -> Extras:
    task, git = target.task, target.checkout()
    if task.state is State.BLOCKED:
        target.require_tree(request.expected_tree)
        request = replace(request, expected_tree=None)
        if task.block_reason is Reason.NOT_PROVEN:
            return _accept_and_go_on(target, request)
        return _fix_and_go_on(target, request)
    into = _other_target(target, request.into) if request.into not in ("", task.branch.merge_into) else None
    base = branches.resolve_base(git, into or bases.merge_target(task))
    target.require_tree(request.expected_tree)
    with target.store.read() as db:
        if not request.force and (blocking := findings.blocking(db, task)):
            revise = f"`vincent task revise {task.id} --all`"
            ways = f"Send them to the agent with {revise}, resolve them, or pass --force"
            raise ReasonedError(Reason.REVIEW_BLOCKED, f"{findings.objection(blocking)}. {ways}")
        tree = end_tree(target.workspace) if findings.of_contributors(db, task) else None
        unheeded = list(comments.unheeded(db, task, Anchors(git, tree)))
    message = literal_template(request.message) if request.message.strip() else MergeStep.message
    step = MergeStep(
        id="merge",
        method=request.method,
        message=message,
        force=request.force,
        push=request.push,
        on_failure="agent" if request.fix else None,
    )
    added = queue_round(
        target,
        Action.MERGE,
        step,
        expected_tree=request.expected_tree,
        into=into,
        accepts=request.accepts,
        archives=Tidying(request.delete_branch) if request.archive or request.delete_branch else None,
    )
    lag = [base.lag] if base and base.lag and not request.push else []
    return {"warnings": [*added["warnings"], *unheeded, *delivery_warnings.about_pull_request(task), *lag]}


def sync(target: Target, request: SyncRequest) -> Extras:
    if target.task.state is State.BLOCKED:
        return _fix_and_go_on(target, request)
    on_failure: OnFailure | None = "agent" if request.fix else None
    step = SyncStep(id="sync", method=request.method, fetch=request.fetch, on_failure=on_failure)
    return queue_round(target, Action.SYNC, step)


def _fix_and_go_on(target: Target, request: MergeRequest | SyncRequest) -> Extras:
    """Retries a blocked merge or sync, which from now on gives its failures to the agent."""
    task, workflow = target.task, target.workflow()
    with target.store.read() as db:
        step = position.blocked_step(db, task, workflow)
    assert isinstance(step, MergeStep | SyncStep)
    if request != type(request)(fix=True):
        problem = f"the {step.kind} of task {task.id} is blocked with {task.block_reason}"
        ways = f"Give only --fix to have its agent mend that, or see `vincent task show {task.id}`"
        raise ConflictError(f"{problem}, and keeps its options. {ways}", state=task.state)
    added = retry.with_step(target, replace(step, on_failure="agent"))
    return added | {"warnings": added.get("warnings", [])}


def _accept_and_go_on(target: Target, request: MergeRequest) -> Extras:
    task = target.task
    with target.store.read() as db:
        blocked = position.blocked_run(db, task)
    made = proofs.about_present_change(target.workspace)
    proof = next((it for it in reversed(made) if blocked and it.run_id <= blocked.id), None)
    if not (proof and proof.found.verdict in request.accepts):
        now = f"is {proof.found.verdict}" if proof else "is about earlier files"
        ways = f"Name it with --accept, or prove it again with `vincent task retry {task.id}`"
        raise ConflictError(
            f"the merge of task {task.id} is blocked by its verdict, which {now}. {ways}", state=task.state
        )
    if replace(request, accept=()) != MergeRequest():
        ways = f"give only --accept, or begin again after `vincent task skip {task.id}`"
        raise ConflictError(
            f"the merge of task {task.id} has begun, and keeps its options; {ways}", state=task.state
        )
    with target.store.write() as tx:
        accept_proof(tx, task, proof)
        tasks.move(tx, task.id, Action.RETRY, retry_floor=step_runs.newest_id(tx, task.id))
    return {"warnings": []}


def _other_target(target: Target, into: str) -> str:
    """Refuses a branch that the task cannot land on in place of its own target."""
    task = target.task
    if task.lands_with_parent:
        raise InvalidError(f"into: task {task.id} is a lane, which lands with task {task.parent_task_id}")
    landed = task.merge.landed
    if landed and unlanded.has_landing(target.checkout(), landed.ref, landed):
        copy = f"`git cherry-pick {landed.sha[:12]}` copies it to another branch"
        raise ConflictError(
            f"into: task {task.id} has landed on {landed.into} already; {copy}", reason="merged"
        )
    if not (branches.is_legal(into) and branches.tip(target.checkout(), into)):
        raise InvalidError(f"into: {target.project().name} has no local branch {into[:200]!r}")
    with target.store.read() as db:
        if holder := tasks.holding_branch(db, task.project_id, into):
            raise InvalidError(f"into: {into} is the branch of task {holder.id}")
    return into
