"""Queues the merge of a done task, as a follow-up of one step."""

from dataclasses import dataclass
from typing import Annotated

from vincent.engine.actions.follow_up import queue_round
from vincent.engine.actions.target import ExpectedTree, Extras, Target
from vincent.engine.evidence import findings
from vincent.engine.workspace import bases
from vincent.model.errors import ReasonedError
from vincent.model.evidence import Method
from vincent.model.reasons import Reason
from vincent.model.records import AgentChoice
from vincent.model.rules import max_bytes
from vincent.model.states import Action
from vincent.model.text import literal_template
from vincent.model.units import KIB
from vincent.workflow.loading import parse, to_text
from vincent.workflow.schema import MergeStep


@dataclass(frozen=True)
class MergeRequest:
    method: Method = "squash"
    message: Annotated[str, max_bytes(16 * KIB)] = ""
    force: bool = False
    expected_tree: ExpectedTree = None


def merge(target: Target, request: MergeRequest) -> Extras:
    bases.merge_target(target.task)
    target.require_tree(request.expected_tree)
    with target.services.store.read() as db:
        if not request.force and (blocking := findings.blocking(db, target.task)):
            raise ReasonedError(
                Reason.REVIEW_BLOCKED, f"{findings.objection(blocking)}. Resolve them, or pass --force"
            )
    message = literal_template(request.message) if request.message.strip() else MergeStep.message
    step = MergeStep(id="merge", method=request.method, message=message, force=request.force)
    source = parse(to_text(target.workflow_of(step)))
    return queue_round(target, Action.MERGE, source, AgentChoice(), expected_tree=request.expected_tree)
