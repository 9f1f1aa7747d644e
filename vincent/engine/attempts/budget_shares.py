"""Divides the dollars that are left of a budget among the agents that run under it at once."""

from collections.abc import Iterator
from contextlib import contextmanager

from vincent.engine.attempts.attempt import Attempt
from vincent.engine.halts import Blocked
from vincent.engine.services import Share
from vincent.engine.tasks import budget
from vincent.model.errors import ReasonedError
from vincent.model.states import HOLDS_SLOT, SETTLED, State
from vincent.store import step_runs, tasks
from vincent.store.database import Reader
from vincent.workflow.schema import AgentStep, BaseStep, reviewers_of

_AT_WORK = {*HOLDS_SLOT, State.QUEUED}
_NOTICE_A_STOP = 0.5


@contextmanager
def share_for(attempt: Attempt, priced: bool) -> Iterator[Share | None]:
    """Holds the attempt's share, first waiting while others hold all that is left.

    There is none without a dollar cap, or for an agent that is not `priced`. A spent cap raises Blocked.
    """
    held, sharing = attempt.job.services.shares, attempt.job.services.sharing
    with sharing:
        while (share := _offer(attempt, priced)) and share.partial and share.dollars < budget.NOTHING:
            sharing.wait(_NOTICE_A_STOP)
            attempt.job.stop_if_asked()
        if share:
            held.add(share)
    try:
        yield share
    finally:
        with sharing:
            held.discard(share)
            sharing.notify_all()


def _offer(attempt: Attempt, priced: bool) -> Share | None:
    job = attempt.job
    with job.store.read() as db:
        try:
            remainders = budget.remainders(db, job.task.id, job.services.config())
        except ReasonedError as error:
            raise Blocked(error.reason, f"Step {attempt.step.id!r} cannot start: {error}") from error
        if not (priced and remainders):
            return None
        dollars = min(_part_of(db, owner_id, left, attempt) for owner_id, left in remainders.items())
    return Share(job.task.id, attempt.step.id, dollars, partial=dollars < min(remainders.values()))


def _part_of(db: Reader, owner_id: int, left: float, attempt: Attempt) -> float:
    """The attempt's part of the dollars that nobody holds.

    They are divided equally among the tasks, and then the steps, that have yet to take a share.
    """
    family = {it.id: it for it in (tasks.get(db, owner_id), *tasks.descendants(db, owner_id))}
    own = attempt.job.task.id
    held = [share for share in attempt.job.services.shares if share.task_id in family]
    served = {share.task_id for share in held} - {own}
    # A parent still has its slot for a moment after it has started its lanes.
    parents = {it.parent_task_id for it in family.values() if it.state not in SETTLED}
    at_work = sum(it.state in _AT_WORK and it.id not in parents for it in family.values())
    at_once = min(at_work, attempt.config.max_parallel_tasks)
    beside = _steps_beside(attempt) - {share.step_id for share in held if share.task_id == own}
    free = left - sum(_unspent(db, share) for share in held)
    return free / max(at_once - len(served), 1) / (1 + len(beside))


def _unspent(db: Reader, share: Share) -> float:
    return max(share.dollars - (step_runs.used_by_run(db, share.run_id).cost_usd or 0), 0)


def _steps_beside(attempt: Attempt) -> set[str]:
    """The other members of its parallel group or its panel of reviewers that have an agent to run."""
    job, place, own = attempt.job, attempt.place, attempt.step.id
    members: list[BaseStep] = []
    if attempt.step.kind == "reviewer":
        panels = map(reviewers_of, job.written_steps.values())
        members += next((panel for panel in panels if any(it.id == own for it in panel)), ())
    elif place.group and place.group.kind == "parallel":
        members += (it for it in place.group.steps if isinstance(it, AgentStep))
    return {it.id for it in members if it.id != own and not job.history.passed(it, place)}
