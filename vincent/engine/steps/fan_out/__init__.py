"""Starts lanes as tasks of their own, waits without a slot, and then merges their branches."""

from vincent.engine.attempts.attempt import Attempt
from vincent.engine.attempts.job import Job
from vincent.engine.attempts.retries import attempts, decide
from vincent.engine.evidence.verification import latest_runs
from vincent.engine.halts import AwaitLanes
from vincent.engine.steps import conflicts
from vincent.engine.steps.dispatch import perform
from vincent.engine.steps.fan_out import ranking
from vincent.engine.tasks.history import Place
from vincent.engine.tasks.lanes import plan
from vincent.engine.workspace import bases, building, committing, unlanded
from vincent.engine.workspace.merging import Other
from vincent.git import branches, submodules
from vincent.git.command import GitError
from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason
from vincent.model.states import SETTLED, State
from vincent.model.task import Task
from vincent.store import tasks, verifications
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
            message = job.commit_message(f"{job.task.title}\n\nBefore its lanes start.")
            committing.commit(job.workspace, message)
            _start(job, step, origin, due)
            raise AwaitLanes
        with attempt.opened():
            attempt.note_start()
            _join(attempt, step, lanes)


def _start(job: Job, step: FanOutStep, origin: str, due: list[Lane]) -> None:
    """Makes the lanes into tasks in one transaction, so that none is ever made twice."""
    services = job.services
    with services.naming:
        planned = plan(services, job.workspace.task(), job.workflow, step, origin, due)
        config = services.config()
        with job.advancing(sync=True) as tx:
            for new in planned:
                new.insert(tx, config)


def _due(step: FanOutStep, job: Job, place: Place, lanes: list[Task]) -> list[Lane]:
    """The lanes to start: at first those that their guards select, and on a retry those that failed."""
    if not lanes:
        return [lane for lane in step.lanes if not lane.if_ or decide(job, step, place, lane.if_)]
    failures = (run for run in job.history.failures(step, place) if run.failure_reason is Reason.LANE_FAILED)
    reported = {task_id for run in failures for task_id in run.result.split()}
    # A person may have reopened one since, and seen it through.
    failed = [
        it for it in lanes if str(it.id) in reported and (step.merge.strategy == "rank" or not it.succeeded)
    ]
    return [lane for lane in step.lanes if any(it.lane_id == lane.id for it in failed)]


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
        if tip and not branches.is_ancestor(job.worktree, tip, "HEAD"):
            change = _change_of(job, lane, tip)
            submodules.copy_conflicting(job.worktree, change.start, tip)
            merger.merge(change, f"Merge lane '{lane.lane_id}' of task {lane.id}")
        attempt.transcript.output("run", "stdout", [f"merged lane {lane.lane_id} (task {lane.id})"])
    if step.merge.strategy == "rank":
        with job.store.write() as tx:
            verifications.adopt(
                tx, latest_runs(verifications.of_task(tx, chosen[0][0].id)), job.task.id, attempt.run_id
            )
    attempt.outcome.result = "\n".join(lane.lane_id for lane, _ in chosen)
    attempt.outcome.summary = f"merged {', '.join(lane.lane_id for lane, _ in chosen)}"


def _change_of(job: Job, lane: Task, tip: str) -> Other:
    """The lane's change, without any part that an earlier attempt has joined."""
    git = job.worktree
    start = unlanded.of(job.store, git, lane, bases.at(job.store, git, lane, tip).current).start
    return Other(f"lane {lane.lane_id!r}", bases.step_forward(git, start, "HEAD", tip), tip)


def _all(attempt: Attempt, lanes: list[Task]) -> list[tuple[Task, str | None]]:
    if failed := [lane for lane in lanes if not lane.succeeded]:
        names = ", ".join(f"{lane.lane_id!r} (task {lane.id})" for lane in failed)
        raise _failure(attempt, failed, f"these lanes did not finish: {names}")
    return [(lane, _lane_tip(attempt.job, lane)) for lane in lanes]


def _best(attempt: Attempt, step: FanOutStep, lanes: list[Task]) -> list[tuple[Task, str | None]]:
    comparison = ranking.compare(attempt, step, lanes)
    if comparison.winner is None:
        raise _failure(attempt, lanes, f"no lane can win: {comparison.rationale}")
    attempt.transcript.output("run", "stdout", [comparison.rationale])
    return [(lane, comparison.ranking[0].tip) for lane in lanes if lane.id == comparison.winner]


def _failure(attempt: Attempt, lanes: list[Task], why: str) -> ReasonedError:
    """The error for failed lanes. The attempt's result lists their tasks, for a retry to start again."""
    attempt.outcome.result = "\n".join(str(lane.id) for lane in lanes)
    return ReasonedError(Reason.LANE_FAILED, f"nothing was merged, since {why}")


def _lane_tip(job: Job, lane: Task) -> str | None:
    """Commits a lane's work, and gives its tip. None for an archived lane whose empty branch has gone."""
    building.commit_leftovers(job.workspace, lane)
    tip = branches.tip(job.worktree, lane.branch.name)
    if tip is None and lane.state is not State.ARCHIVED:
        raise GitError(f"the branch {lane.branch.name} of lane {lane.lane_id!r} no longer exists")
    return tip
