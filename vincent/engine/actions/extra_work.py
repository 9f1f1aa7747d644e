"""Work outside a task's workflow: a repair while it is blocked, then a follow-up or a merge."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from vincent.engine import allowance, cursor, lanes
from vincent.engine.actions.subject import ExpectedTree, Extras, Subject
from vincent.engine.creation import Choosing, Name
from vincent.engine.review import findings
from vincent.model.errors import ConflictError, InvalidError, ReasonedError
from vincent.model.evidence import Method
from vincent.model.reasons import Reason
from vincent.model.records import AgentChoice, FollowUp, Repair
from vincent.model.report import Report
from vincent.model.rules import Text, max_bytes
from vincent.model.states import HOLDS_SLOT, Action
from vincent.model.text import literal_template
from vincent.model.units import KIB, MIB
from vincent.store import step_runs, tasks
from vincent.store.database import Transaction
from vincent.workflow.agent_checks import check_agents
from vincent.workflow.loading import Parsed, parse, to_text
from vincent.workflow.resolution import overlay
from vincent.workflow.schema import AgentStep, CommandStep, MergeStep, Step, Workflow

Also = Callable[[Transaction], None] | None  # What else to write in the transaction that queues the work.

_STEP_ID = "follow_up"


@dataclass(frozen=True, kw_only=True)
class RepairRequest(Choosing):
    prompt: Annotated[Text, max_bytes(MIB)]


@dataclass(frozen=True, kw_only=True)
class FollowUpRequest(Choosing):
    prompt: Annotated[str, max_bytes(MIB)] = ""
    run: Annotated[str, max_bytes(16 * KIB)] = ""
    workflow: Name = ""


@dataclass(frozen=True)
class MergeRequest:
    method: Method = "squash"
    message: Annotated[str, max_bytes(16 * KIB)] = ""
    force: bool = False
    expected_tree: ExpectedTree = None


def repair(subject: Subject, request: RepairRequest, also: Also = None) -> Extras:
    task, services, choice = subject.task, subject.services, _choice(request)
    assert task.block_reason
    if not task.has_worktree:
        raise ReasonedError(
            Reason.WORKTREE_MISSING, f"task {task.id} has no worktree to repair: {task.block_message}"
        )
    report = Report()
    stand_in = _one_step(subject, AgentStep(id="repair", prompt="", **vars(choice)))
    check_agents(stand_in, task.overrides, services.catalog(), report)
    report.raise_errors()
    with services.store.write() as tx:
        allowance.dollars_left(tx, task.id, services.config())
        wanted = Repair(
            **vars(choice),
            prompt=request.prompt,
            after_run_id=step_runs.newest_id(tx, task.id),
            block_reason=task.block_reason,
            block_message=task.block_message or "",
        )
        tasks.move(tx, task.id, Action.REPAIR, repair=wanted, quota_waived=True)
        if also:
            also(tx)
    return {"warnings": [str(finding) for finding in report.warnings]}


def follow_up(subject: Subject, request: FollowUpRequest, also: Also = None) -> Extras:
    if sum(bool(text.strip()) for text in (request.prompt, request.run, request.workflow)) != 1:
        raise InvalidError("a follow-up takes exactly one of prompt, run and workflow")
    if request.workflow.strip():
        source = subject.services.expander(subject.project()).named(request.workflow)
    elif request.prompt.strip():
        step = AgentStep(id=_STEP_ID, prompt=literal_template(request.prompt), max_retries=0)
        source = parse(to_text(_one_step(subject, step)))
    else:
        command = CommandStep(id=_STEP_ID, run=literal_template(request.run), max_retries=0)
        source = parse(to_text(_one_step(subject, command)))
    return _queue_round(
        subject, Action.FOLLOW_UP, source, _choice(request), continues=bool(request.prompt.strip()), also=also
    )


def merge(subject: Subject, request: MergeRequest) -> Extras:
    subject.merge_target()
    subject.require_tree(request.expected_tree)
    with subject.services.store.read() as db:
        if not request.force and (blocking := findings.blocking(db, subject.task)):
            raise ReasonedError(
                Reason.REVIEW_BLOCKED, f"{findings.objection(blocking)}. Resolve them, or pass --force"
            )
    message = literal_template(request.message) if request.message.strip() else MergeStep.message
    step = MergeStep(id="merge", method=request.method, message=message, force=request.force)
    source = parse(to_text(_one_step(subject, step)))
    return _queue_round(subject, Action.MERGE, source, AgentChoice(), expected_tree=request.expected_tree)


def _queue_round(
    subject: Subject,
    action: Action,
    source: Parsed,
    choice: AgentChoice,
    *,
    continues: bool = False,
    expected_tree: str | None = None,
    also: Also = None,
) -> Extras:
    task, services = subject.task, subject.services
    expander = services.expander(subject.project())
    with services.store.read() as db:
        depth = len(tasks.ancestors(db, task))
    snapshot = expander.snapshot(source, overlay(choice, task.overrides), depth, subject.passed_steps())
    values = lanes.complete_fields(snapshot.workflow, task.fields)
    subject.await_quiet(task)
    wanted = FollowUp(
        **vars(choice),
        workflow_yaml=snapshot.text,
        continues=continues,
        returns_to=task.state,
        returns_to_step=task.current_step,
        merges=action is Action.MERGE,
        expected_tree=expected_tree,
    )
    position = cursor.at(snapshot.workflow, 0, expander.config) | {
        "current_step": task.step_total + task.rounds
    }
    with services.store.write() as tx:
        if task.parent_task_id and tasks.standing(tx, task.parent_task_id)[0] in HOLDS_SLOT:
            message = f"task {task.id} is a lane of task {task.parent_task_id}, which may be joining it now"
            raise ConflictError(message, reason="parent_running")
        tasks.move(tx, task.id, action, follow_up=wanted, rounds=task.rounds + 1, fields=values, **position)
        if also:
            also(tx)
    return {"warnings": snapshot.warnings}


def _choice(request: Choosing) -> AgentChoice:
    return overlay(request, AgentChoice())


def _one_step(subject: Subject, step: Step) -> Workflow:
    """With the defaults of the task's own workflow, its permission mode among them."""
    own = subject.workflow()
    return Workflow(name=own.name, defaults=own.defaults, steps=(step,))
