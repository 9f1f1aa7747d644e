"""Queues one agent run on a blocked task."""

from dataclasses import dataclass
from typing import Annotated

from vincent.engine.actions.target import Extras, Target
from vincent.engine.tasks import budget
from vincent.engine.tasks.requests import AgentRequest
from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason
from vincent.model.report import Report
from vincent.model.rules import Text, max_bytes
from vincent.model.states import Action
from vincent.model.task import Repair
from vincent.model.units import MIB
from vincent.store import step_runs, tasks
from vincent.workflow.agent_checks import check_agents
from vincent.workflow.schema import AgentStep


@dataclass(frozen=True, kw_only=True)
class RepairRequest(AgentRequest):
    prompt: Annotated[Text, max_bytes(MIB)]


def repair(target: Target, request: RepairRequest) -> Extras:
    task, services, choice = target.task, target.services, request.choice
    assert task.block
    if not task.worktree.made:
        raise ReasonedError(
            Reason.WORKTREE_MISSING, f"task {task.id} has no worktree to repair: {task.block.message}"
        )
    report = Report()
    stand_in = target.workflow_of(AgentStep(id="repair", prompt="", **vars(choice)))
    check_agents(stand_in, task.settings.choice, services.catalog(), report)
    report.raise_errors()
    with services.store.write() as tx:
        budget.dollars_left(tx, task.id, services.config())
        wanted = Repair(
            **vars(choice),
            prompt=request.prompt,
            after_run_id=step_runs.newest_id(tx, task.id),
            block_reason=task.block.reason,
            block_message=task.block.message,
        )
        tasks.move(tx, task.id, Action.REPAIR, repair=wanted, quota_waived=True)
    return {"warnings": [str(finding) for finding in report.warnings]}
