"""Starts lanes as tasks of their own, waits without a slot, and then merges their branches."""

from dataclasses import replace

from vincent.engine import lanes as spawning
from vincent.engine.attempt import Attempt
from vincent.engine.halts import AwaitLanes, Blocked
from vincent.engine.job import Job
from vincent.engine.ledger import Place
from vincent.engine.retries import attempts, decide
from vincent.engine.steps.dispatch import perform, run_step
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
    reported = any(run.failure_message == _casualties(lanes) for run in job.ledger.failures(step, place))
    failed = {lane.lane_id for lane in lanes if not lane.succeeded}
    return [lane for lane in step.lanes if reported and lane.id in failed]


def _casualties(lanes: list[Task]) -> str:
    """Names tasks by id, so it differs for lanes that were started again."""
    failed = [f"{lane.lane_id!r} (task {lane.id})" for lane in lanes if not lane.succeeded]
    return f"nothing was merged, since these lanes did not finish: {', '.join(failed)}" if failed else ""


def _join(attempt: Attempt, step: FanOutStep, lanes: list[Task]) -> None:
    """Can be repeated: a lane that is already merged changes nothing."""
    job = attempt.job
    if casualties := _casualties(lanes):
        raise ReasonedError(Reason.LANE_FAILED, casualties)
    if commits.merging(job.worktree):
        _settle_conflict(attempt, step, "a lane")
    elif lanes:
        commits.commit_all(job.worktree, job.task.branch_name, f"{job.task.title}\n\nBefore its lanes merge.")
    tips = [_lane_tip(job, lane) for lane in lanes]
    for lane, tip in zip(lanes, tips, strict=True):
        if tip and commits.merge(job.worktree, tip, f"Merge lane '{lane.lane_id}' of task {lane.id}"):
            _settle_conflict(attempt, step, f"lane {lane.lane_id!r}")
        attempt.transcript.output("run", "stdout", [f"merged lane {lane.lane_id} (task {lane.id})"])
    attempt.outcome.result = "\n".join(str(lane.lane_id) for lane in lanes)
    attempt.outcome.summary = (
        f"merged {', '.join(str(it.lane_id) for it in lanes)}" if lanes else "no lane was selected"
    )


def _lane_tip(job: Job, lane: Task) -> str | None:
    """With what it left uncommitted. None for an archived lane whose branch went because it was empty."""
    worktree = job.worktree.at(job.services.paths.worktree(lane.id))
    if lane.has_worktree and worktree.path.is_dir():
        commits.commit_all(worktree, lane.branch_name, lane.title)
    tip = branches.tip(job.worktree, lane.branch_name)
    if tip is None and lane.state is not State.ARCHIVED:
        raise GitError(f"the branch {lane.branch_name} of lane {lane.lane_id!r} no longer exists")
    return tip


def _settle_conflict(attempt: Attempt, step: FanOutStep, culprit: str) -> None:
    """Commits the merge in progress, once a person or the workflow's agent has resolved it."""
    job, worktree = attempt.job, attempt.job.worktree
    files = commits.conflicts(worktree) or commits.with_conflict_markers(worktree)
    tried = ""
    if files and (resolver := step.merge.agent):
        place = replace(attempt.place, since=job.ledger.newest_id, conflicts=tuple(files), aside=True)
        try:
            run_step(resolver, job, place)
        except Blocked as blocked:
            tried = f" ({blocked.cause})"
        else:
            if (resolved := job.ledger.passed(resolver, place)) and resolved.state == "succeeded":
                files = commits.with_conflict_markers(worktree)
                tried = f" (step {resolver.id!r} left conflict markers)"
    if files:
        raise ReasonedError(
            Reason.MERGE_CONFLICT, f"merging {culprit} conflicts in {', '.join(files)}{tried}"
        )
    # It is the files that were found free of markers, and the index may still hold some.
    worktree.run("add", "--all" if tried else "--update")
    commits.conclude_merge(worktree)
