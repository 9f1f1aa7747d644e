"""Queues one more round of work on a finished task: a prompt, a command or a workflow."""

from dataclasses import dataclass
from typing import Annotated

from vincent.engine.actions.target import Extras, Target, require_parent_at_rest
from vincent.engine.evidence import proofs
from vincent.engine.tasks import field_values, position
from vincent.engine.tasks.requests import AgentRequest, Name
from vincent.engine.workspace import intake
from vincent.model.errors import InvalidError
from vincent.model.proof import Verdict
from vincent.model.reasons import QueuedReason
from vincent.model.records import AgentChoice
from vincent.model.replies.actions import Additions
from vincent.model.rules import max_bytes
from vincent.model.states import Action
from vincent.model.task import FollowUp, Tidying
from vincent.model.text import literal_template
from vincent.model.units import KIB, MIB
from vincent.store import merge_queue, tasks
from vincent.workflow.loading import Parsed, parse, to_text
from vincent.workflow.resolution import overlay
from vincent.workflow.schema import AgentStep, CommandStep, Step


@dataclass(frozen=True, kw_only=True)
class FollowUpRequest(AgentRequest):
    prompt: Annotated[str, max_bytes(MIB)] = ""
    run: Annotated[str, max_bytes(16 * KIB)] = ""
    workflow: Name = ""


def follow_up(target: Target, request: FollowUpRequest) -> Extras:
    if sum(bool(text.strip()) for text in (request.prompt, request.run, request.workflow)) != 1:
        raise InvalidError("a follow-up takes exactly one of prompt, run and workflow")
    source: Parsed | Step
    if request.workflow.strip():
        source = target.services.expander(target.project()).named(request.workflow)
    elif request.prompt.strip():
        source = AgentStep(id=position.FOLLOW_UP, prompt=literal_template(request.prompt), max_retries=0)
    else:
        source = CommandStep(id=position.FOLLOW_UP, run=literal_template(request.run), max_retries=0)
    return queue_round(
        target, Action.FOLLOW_UP, source, request.choice, continues=bool(request.prompt.strip())
    )


def queue_round(
    target: Target,
    action: Action,
    source: Parsed | Step,
    choice: AgentChoice | None = None,
    *,
    continues: bool = False,
    tends: bool = False,
    expected_tree: str | None = None,
    into: str | None = None,
    archives: Tidying | None = None,
    accepts: tuple[Verdict, ...] = (),
) -> Additions:
    """Queues a workflow, or a single step, as the task's follow-up."""
    task, services, choice = target.task, target.services, choice or AgentChoice()
    if not isinstance(source, Parsed):
        source = parse(to_text(target.workflow_of(source)))
    expander = services.expander(target.project())
    with services.store.read() as db:
        depth = len(tasks.ancestors(db, task))
    snapshot = expander.snapshot(source, overlay(choice, task.settings.choice), depth, target.passed_steps())
    values = field_values.complete_fields(snapshot.workflow, task.fields)
    target.await_quiet(task)
    wanted = FollowUp(
        **vars(choice),
        workflow_yaml=snapshot.text,
        continues=continues,
        tends=tends,
        returns_to=task.state,
        returns_to_step=task.progress.current_step,
        merges=action in (Action.MERGE, Action.SYNC),
        expected_tree=expected_tree,
        was_into=(task.branch.merge_into or "") if into else None,
        archives=archives,
        accepts=accepts,
        accepted_change=proofs.present_digest(target.workspace) if accepts else "",
    )
    first_step = position.at(snapshot.workflow, 0, expander.config)
    first_step["current_step"] = task.progress.step_total + task.progress.rounds
    change = intake.to_land(target.workspace) if action is Action.MERGE else None
    with services.store.write() as tx:
        require_parent_at_rest(tx, task)
        tasks.update(tx, task.id, merge_into=into or task.branch.merge_into)
        waits = action is Action.MERGE and not merge_queue.join(tx, tasks.get(tx, task.id), change)
        tasks.move(
            tx,
            task.id,
            action,
            follow_up=wanted,
            rounds=task.progress.rounds + 1,
            fields=values,
            queued_reason=QueuedReason.MERGE_QUEUE if waits else None,
            **first_step,
        )
    return {"warnings": snapshot.warnings}
