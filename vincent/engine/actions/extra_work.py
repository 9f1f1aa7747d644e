"""Work outside a task's workflow: a repair while it is blocked, and a follow-up once it has finished."""

from dataclasses import dataclass
from typing import Annotated

from vincent.engine import allowance, cursor, lanes
from vincent.engine.actions.subject import Extras, Subject
from vincent.engine.creation import Choosing, Name
from vincent.model.errors import InvalidError
from vincent.model.findings import Report
from vincent.model.records import AgentChoice, FollowUp, Repair
from vincent.model.rules import Text, max_bytes
from vincent.model.states import Action
from vincent.model.text import literal_template
from vincent.model.units import KIB, MIB
from vincent.store import step_runs, tasks
from vincent.workflow.loading import parse, to_text
from vincent.workflow.resolution import check_agents, overlay
from vincent.workflow.schema import AgentStep, CommandStep, Step, Workflow

_STEP_ID = "follow_up"


@dataclass(frozen=True, kw_only=True)
class RepairRequest(Choosing):
    prompt: Annotated[Text, max_bytes(MIB)]


@dataclass(frozen=True, kw_only=True)
class FollowUpRequest(Choosing):
    prompt: Annotated[str, max_bytes(MIB)] = ""
    run: Annotated[str, max_bytes(16 * KIB)] = ""
    workflow: Name = ""


def repair(subject: Subject, request: RepairRequest) -> Extras:
    task, services, choice = subject.task, subject.services, _choice(request)
    assert task.block_reason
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
    return {"warnings": [str(finding) for finding in report.warnings]}


def follow_up(subject: Subject, request: FollowUpRequest) -> Extras:
    task, services = subject.task, subject.services
    if sum(bool(text.strip()) for text in (request.prompt, request.run, request.workflow)) != 1:
        raise InvalidError("a follow-up takes exactly one of prompt, run and workflow")
    expander = services.expander(subject.project())
    if request.workflow.strip():
        source = expander.named(request.workflow)
    elif request.prompt.strip():
        step = AgentStep(id=_STEP_ID, prompt=literal_template(request.prompt), max_retries=0)
        source = parse(to_text(_one_step(subject, step)))
    else:
        command = CommandStep(id=_STEP_ID, run=literal_template(request.run), max_retries=0)
        source = parse(to_text(_one_step(subject, command)))
    with services.store.read() as db:
        depth = len(tasks.ancestors(db, task))
    earlier = tuple(run.step_id for run in subject.runs() if run.passed)
    snapshot = expander.snapshot(source, overlay(request, task.overrides), depth, earlier)
    values = lanes.complete_fields(snapshot.workflow, task.fields)
    subject.await_quiet(task)
    wanted = FollowUp(
        **vars(_choice(request)),
        workflow_yaml=snapshot.text,
        continues=bool(request.prompt.strip()),
        returns_to=task.state,
        returns_to_step=task.current_step,
    )
    with services.store.write() as tx:
        position = cursor.at(snapshot.workflow, 0, expander.config) | {
            "current_step": step_runs.next_index(tx, task)
        }
        tasks.move(tx, task.id, Action.FOLLOW_UP, follow_up=wanted, fields=values, **position)
    return {"warnings": snapshot.warnings}


def _choice(request: Choosing) -> AgentChoice:
    return overlay(request, AgentChoice())


def _one_step(subject: Subject, step: Step) -> Workflow:
    """With the defaults of the task's own workflow, its permission mode among them."""
    own = subject.workflow()
    return Workflow(name=own.name, defaults=own.defaults, steps=(step,))
