"""Pushes the task's branch, opens its pull request, and tends that until it is open, green or merged."""

import time

from vincent.engine.attempts.attempt import Attempt
from vincent.engine.attempts.job import Job
from vincent.engine.attempts.retries import attempts
from vincent.engine.halts import Requeue
from vincent.engine.steps.dispatch import perform
from vincent.engine.steps.pull_request.publishing import Publisher
from vincent.engine.steps.pull_request.tending import Tending
from vincent.engine.tasks.history import Place
from vincent.engine.workspace import content
from vincent.forges.errors import RefusedError, UnavailableError
from vincent.git.upstreams import UnreachableError
from vincent.model.errors import ConflictError, ReasonedError
from vincent.model.reasons import QueuedReason, Reason
from vincent.model.text import one_line
from vincent.workflow.schema import PullRequestStep

_FIRST_WAIT, _LONGEST_WAIT = 5.0, 15  # In seconds, and in poll intervals.


@perform.register
def _perform(step: PullRequestStep, job: Job, place: Place) -> None:
    for attempt in attempts(job, step, place):
        with attempt.opened():
            try:
                _tend(attempt, step)
            except ReasonedError:
                raise
            except (ConflictError, RefusedError) as error:
                raise ReasonedError(Reason.PULL_REQUEST_FAILED, str(error)) from error


def _tend(attempt: Attempt, step: PullRequestStep) -> None:
    job = attempt.job
    task = job.workspace.task()
    if task.lane and task.lands_with_parent:
        problem = f"a lane lands with task {task.lane.parent_task_id}, and has no pull request of its own"
        raise ReasonedError(Reason.PULL_REQUEST_FAILED, f"{problem}. Put this step after the fan_out")
    has_landed = task.merge.landed and not content.has_unmerged_work(
        job.worktree, task, content.now(job.workspace).tree
    )
    goes_on = job.history.runs(step, attempt.place) or (task.follow_up and task.follow_up.tends)
    failures = job.history.failures(step, attempt.place)
    merged_without_it = bool(failures and task.pull_request and task.pull_request.state == "merged")
    anew = not has_landed and (merged_without_it or not goes_on)
    publisher = Publisher(job.workspace, anew=anew, interrupt=job.interrupt)
    try:
        Tending(attempt, step, publisher).run()
    except (UnavailableError, UnreachableError) as error:
        if job.interrupt.reason:
            raise Requeue from error
        if isinstance(error, UnavailableError) and not error.may_pass:
            raise
        outages, interval = publisher.record.outages, publisher.poll_interval
        publisher.update(outages=outages + 1)
        backoff = min(min(_FIRST_WAIT, interval) * 2 ** min(outages, 20), _LONGEST_WAIT * interval)
        until, cause = time.time() + backoff, str(error)
        if isinstance(error, UnavailableError):
            until, cause = max(until, error.retry_at), error.meaning
        raise Requeue(QueuedReason.PULL_REQUEST, until, outage(cause)) from error


def outage(cause: str) -> str:
    return f"an outage to end: {one_line(cause, 300)}"
