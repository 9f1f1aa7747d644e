"""Starts lanes as tasks of their own, waits without a slot, and then merges their branches."""

from vincent.engine import conflicts, workspace
from vincent.engine import lanes as spawning
from vincent.engine.attempt import Attempt
from vincent.engine.halts import AwaitLanes
from vincent.engine.job import Job
from vincent.engine.ledger import Place
from vincent.engine.retries import attempts, decide
from vincent.engine.steps.dispatch import perform
from vincent.git import branches, commits
from vincent.git.runner import GitError
from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason
from vincent.model.records import Task
from vincent.model.states import SETTLED, State
from vincent.store import tasks
from vincent.workflow.schema import FanOutStep, Lane


@perform.register
def _perform(step: FanOutStep, job: Job, place: Place) -> None:
    origin = f"{place.index}:{step.id}"
    with job.store.read() as db:
        lanes = tasks.lanes(db, job.task.id, origin)
    if any(lane.state not in SETTLED for lane in lanes):
        raise AwaitLanes
    for attempt in attempts(job, step, place, guarded=not lanes):
        if due := _due(step, job, place, lanes):
            commits.commit_all(
                job.worktree, job.task.branch_name, f"{job.task.title}\n\nBefore its lanes start."
            )
            spawning.start(job, step, origin, due)
            raise AwaitLanes
        with attempt.opened():
            attempt.note_start()
            _join(attempt, step, lanes)


def _due(step: FanOutStep, job: Job, place: Place, lanes: list[Task]) -> list[Lane]:
    """At first, the lanes that their guards select. After a row has reported failed lanes, those."""
    if not lanes:
        return [lane for lane in step.lanes if not lane.if_ or decide(job, step, place, lane.if_)]
    failed = [lane for lane in lanes if not lane.succeeded]
    reported = any(run.result == _ids(failed) for run in job.ledger.failures(step, place))
    return [lane for lane in step.lanes if reported and any(it.lane_id == lane.id for it in failed)]


def _ids(lanes: list[Task]) -> str:
    """The result of a join that found these lanes failed. Lanes that are started again have other ids."""
    return "\n".join(str(lane.id) for lane in lanes)


def _join(attempt: Attempt, step: FanOutStep, lanes: list[Task]) -> None:
    """Can be repeated: a lane that is already merged changes nothing."""
    job = attempt.job
    if failed := [lane for lane in lanes if not lane.succeeded]:
        attempt.outcome.result = _ids(failed)
        names = ", ".join(f"{lane.lane_id!r} (task {lane.id})" for lane in failed)
        raise ReasonedError(
            Reason.LANE_FAILED, f"nothing was merged, since these lanes did not finish: {names}"
        )
    if lanes:
        conflicts.commit_pending(attempt, f"{job.task.title}\n\nBefore its lanes merge.", step.merge.agent)
    tips = [_lane_tip(job, lane) for lane in lanes]
    for lane, tip in zip(lanes, tips, strict=True):
        if tip:
            message = f"Merge lane '{lane.lane_id}' of task {lane.id}"
            conflicts.merge(attempt, tip, message, f"lane {lane.lane_id!r}", step.merge.agent)
        attempt.transcript.output("run", "stdout", [f"merged lane {lane.lane_id} (task {lane.id})"])
    attempt.outcome.result = "\n".join(str(lane.lane_id) for lane in lanes)
    attempt.outcome.summary = (
        f"merged {', '.join(str(it.lane_id) for it in lanes)}" if lanes else "no lane was selected"
    )


def _lane_tip(job: Job, lane: Task) -> str | None:
    """With what it left uncommitted. None for an archived lane whose branch went because it was empty."""
    workspace.commit_leftovers(job.services, lane, job.worktree)
    tip = branches.tip(job.worktree, lane.branch_name)
    if tip is None and lane.state is not State.ARCHIVED:
        raise GitError(f"the branch {lane.branch_name} of lane {lane.lane_id!r} no longer exists")
    return tip
