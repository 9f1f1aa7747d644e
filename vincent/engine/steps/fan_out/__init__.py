"""Starts lanes as tasks of their own, waits without a slot, and then merges their branches."""

from vincent.engine.attempts.attempt import Attempt
from vincent.engine.attempts.job import Job
from vincent.engine.attempts.retries import attempts
from vincent.engine.evidence.verification import latest_runs
from vincent.engine.halts import AwaitLanes, Blocked
from vincent.engine.steps import conflicts
from vincent.engine.steps.dispatch import perform
from vincent.engine.steps.fan_out import choosing, joining, ranking
from vincent.engine.tasks.history import Place
from vincent.engine.tasks.lanes import DueLane, fate, plan
from vincent.engine.workspace import committing
from vincent.model.errors import InvalidError, ReasonedError
from vincent.model.reasons import Reason
from vincent.model.states import SETTLED
from vincent.model.task import Task
from vincent.store import tasks, verifications
from vincent.workflow.schema import FanOutStep


@perform.register
def _perform(step: FanOutStep, job: Job, place: Place) -> None:
    origin = f"{place.index}:{step.id}"
    with job.store.read() as db:
        lanes = tasks.lanes(db, job.task.id, origin)
    if any(lane.state not in SETTLED for lane in lanes):
        raise AwaitLanes
    for attempt in attempts(job, step, place, guarded=not lanes):
        if due := choosing.due(step, job, place, lanes):
            message = job.commit_message(f"{job.task.title}\n\nBefore its lanes start.")
            committing.commit(job.workspace, message)
            try:
                _start(job, step, origin, due)
            except InvalidError as error:
                raise Blocked(
                    Reason.LANE_FAILED, f"The lanes of {step.id!r} cannot start: {error}"
                ) from error
            raise AwaitLanes
        with attempt.opened():
            _join(attempt, step, lanes)


def _start(job: Job, step: FanOutStep, origin: str, due: list[DueLane]) -> None:
    """Makes the lanes into tasks in one transaction, so that none is ever made twice."""
    services = job.services
    with services.naming:
        planned = plan(services, job.workspace.task(), job.workflow, step, origin, due)
        config = services.config()
        with job.advancing(sync=True) as tx:
            for new in planned:
                new.insert(tx, config)


def _join(attempt: Attempt, step: FanOutStep, lanes: list[Task]) -> None:
    """Merges the chosen lanes into the task. It can be repeated, since a merged lane changes nothing."""
    job = attempt.job
    if not lanes:
        attempt.outcome.summary = "no lane was selected"
        return
    chosen = _best(attempt, step, lanes) if step.merge.strategy == "rank" else _all(attempt, lanes)
    merger = conflicts.Merger(attempt, job.task.settings.commit_message, step.merge.agent)
    merger.commit_pending(f"{job.task.title}\n\nBefore its lanes merge.")
    for lane, tip in chosen:
        joining.merge(attempt, merger, lane, tip)
    with job.store.read() as db:
        alone = [fate(db, it) for it in lanes if not it.lands_with_parent]
    attempt.say(*alone)
    if step.merge.strategy == "rank":
        with job.store.write() as tx:
            of_the_winner = latest_runs(verifications.of_task(tx, chosen[0][0].id))
            verifications.adopt(tx, of_the_winner, job.task.id, attempt.run_id)
    merged = [lane.lane_id for lane, _ in chosen]
    attempt.outcome.result = "\n".join(merged)
    attempt.outcome.summary = "; ".join([*([f"merged {', '.join(merged)}"] if merged else []), *alone])


def _all(attempt: Attempt, lanes: list[Task]) -> list[tuple[Task, str | None]]:
    if failed := [lane for lane in lanes if not lane.succeeded]:
        names = ", ".join(f"{lane.lane_id!r} (task {lane.id})" for lane in failed)
        why, delivered = f"these lanes did not finish: {names}", [it for it in failed if _has_delivered(it)]
        with attempt.job.store.read() as db:
            for lane in delivered:
                reopen = f"`vincent task reopen {lane.id}`"
                why += f"; {fate(db, lane)}, so it does not start again: see it through with {reopen}"
        raise _failure(attempt, [lane for lane in failed if lane not in delivered], why)
    return [(lane, joining.tip_of(attempt.job, lane)) for lane in joining.in_order(attempt.job, lanes)]


def _has_delivered(lane: Task) -> bool:
    return bool(lane.merge.landed or (lane.pull_request and lane.pull_request.url))


def _best(attempt: Attempt, step: FanOutStep, lanes: list[Task]) -> list[tuple[Task, str | None]]:
    comparison = ranking.compare(attempt, step, lanes)
    if comparison.winner is None:
        raise _failure(attempt, lanes, f"no lane can win: {comparison.rationale}")
    attempt.say(comparison.rationale)
    return [(lane, comparison.ranking[0].tip) for lane in lanes if lane.id == comparison.winner]


def _failure(attempt: Attempt, lanes: list[Task], why: str) -> ReasonedError:
    """The error for failed lanes. The attempt's result lists their tasks, for a retry to start again."""
    attempt.outcome.result = "\n".join(str(lane.id) for lane in lanes)
    return ReasonedError(Reason.LANE_FAILED, f"nothing was merged, since {why}")
