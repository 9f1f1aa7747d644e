"""Words findings as one message for the agent, and tells which of a person's words no agent has acted on."""

from collections.abc import Iterator, Sequence
from typing import Literal

from vincent.engine.evidence import findings
from vincent.engine.evidence.anchors import Anchors
from vincent.model.records import SteerKind
from vincent.model.review import ReviewFinding
from vincent.model.task import Task
from vincent.model.text import fenced, first_bytes, one_line
from vincent.model.units import KIB
from vincent.store import steers
from vincent.store.database import Reader

Delivery = Literal["waiting", "acted_on", "withdrawn"]
_MOST_CODE = 4 * KIB


def deliveries(db: Reader, task_id: int, found: Sequence[ReviewFinding]) -> dict[int, Delivery]:
    """How far each finding that has been sent to an agent has got, by its id."""
    owners = {task_id, *(it.task_id for it in found)}
    kinds = {it.id: it.kind for owner in owners for it in steers.of_task(db, owner)}

    def delivery(steer_id: int) -> Delivery:
        if steer_id not in kinds:
            return "acted_on"
        return "withdrawn" if kinds[steer_id] is SteerKind.WITHDRAWN else "waiting"

    return {it.id: delivery(it.steer_id) for it in found if it.steer_id}


def still_to_send(db: Reader, task: Task, anchors: Anchors) -> list[ReviewFinding]:
    """The open findings, less those that are on their way and those whose lines the agent has rewritten."""
    found = [it for it in findings.of_contributors(db, task) if it.resolution is None and not it.pre_existing]
    sent = deliveries(db, task.id, found)
    return [
        it
        for it in found
        if sent.get(it.id) != "waiting" and not (sent.get(it.id) == "acted_on" and anchors.of(it).outdated)
    ]


def never_sent(db: Reader, task: Task) -> list[ReviewFinding]:
    """A person's open comments that no agent has been given."""
    found = findings.of_contributors(db, task)
    return [it for it in found if it.by_person and it.resolution is None and not it.steer_id]


def message(found: Sequence[ReviewFinding], anchors: Anchors) -> str:
    ask = "Comments on the work. Deal with each, or say why it needs no change."
    return "\n\n".join([ask, *(_comment(it, anchors) for it in found)])


def _comment(finding: ReviewFinding, anchors: Anchors) -> str:
    anchor, remark = anchors.of(finding), finding.remark
    notes = " (these lines have changed since)" * anchor.outdated
    notes += " (sent before, and still open)" * bool(finding.steer_id)
    code = first_bytes(anchors.code(finding), _MOST_CODE)
    return "\n".join(
        filter(None, (f"- {anchor.location}: {remark.title}{notes}", remark.detail, code and fenced(code)))
    )


def unheeded(db: Reader, task: Task, anchors: Anchors) -> Iterator[str]:
    """A warning for each of a person's messages and comments that the work does not answer."""
    for steer in steers.of_task(db, task.id, SteerKind.STEER, SteerKind.WITHDRAWN):
        yield f"no agent has acted on this message: {one_line(steer.text, 200)}"
    for steer in steers.revisions(db, task.id):
        yield (
            f"an agent has yet to act on this request, and will before the merge: {one_line(steer.text, 200)}"
        )
    found = [it for it in findings.of_contributors(db, task) if it.resolution is None]
    sent = deliveries(db, task.id, found)
    for it in found:
        about = f"finding {it.id} ({one_line(it.remark.title, 200)})"
        if sent.get(it.id) == "acted_on" and anchors.of(it).untouched:
            yield f"{about} was sent to the agent, and {it.remark.location.path} has not changed since"
        elif it.by_person and it.id not in sent:
            yield f"{about} is open, and was never sent to the agent"
