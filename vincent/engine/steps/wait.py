"""Holds a task, without a slot, until a time, a poll or a poke. The step's one row is written at its end."""

import time
from dataclasses import dataclass

from vincent.engine.attempts import runner_choice
from vincent.engine.attempts.attempt import SUMMARY_BYTES, Attempt
from vincent.engine.attempts.job import Job
from vincent.engine.attempts.retries import attempts
from vincent.engine.evidence import invocations
from vincent.engine.halts import Halt, Requeue
from vincent.engine.steps import worker
from vincent.engine.steps.dispatch import perform
from vincent.engine.tasks import waiting
from vincent.engine.tasks.history import Place, failure_row
from vincent.model.automation import Poke, Poll, Wait
from vincent.model.errors import ReasonedError
from vincent.model.reasons import QueuedReason, Reason
from vincent.model.states import RunState
from vincent.model.task import Task
from vincent.model.text import last_bytes, one_line
from vincent.model.units import Duration, timestamp
from vincent.store import steers, waits
from vincent.store.database import Transaction
from vincent.workflow.due_times import due_time
from vincent.workflow.schema import WaitStep
from vincent.workflow.templates.errors import TemplateError

_USUAL_PAUSE = 300.0


@dataclass
class AwaitEnd(Halt):
    """Queues the task until its wait may be over. What has arrived in the last moment starts it again."""

    wait: Wait
    heeds_revisions: bool

    def record(self, tx: Transaction, task: Task) -> None:
        if waits.next_poke(tx, task.id) or (self.heeds_revisions and steers.revisions(tx, task.id)):
            Requeue().record(tx, task)
        else:
            if self.wait.poll and self.wait.next_poll is None:  # It was cancelled, and has been reopened.
                waits.update(tx, task.id, next_poll=time.time())
            Requeue(QueuedReason.WAITING, self.wait.due, waiting.awaited(self.wait)).record(tx, task)


@perform.register
def _perform(step: WaitStep, job: Job, place: Place) -> None:
    with job.store.read() as db:
        wait = waits.get(db, job.task.id)
    if wait and wait.attempt != _key(job, step, place):
        wait = None
    for attempt in attempts(job, step, place, guarded=wait is None):
        try:
            wait = wait or _begin(attempt, step)
        except (ReasonedError, TemplateError) as error:
            attempt.fail(error)
            continue
        with job.store.read() as db:
            poke = waits.next_poke(db, job.task.id)
        if not (ending := _ending(wait, poke)):
            raise AwaitEnd(wait, place.group is None and has_work_to_revise(job))
        _end(job, step, place, wait, poke, ending)


def has_work_to_revise(job: Job) -> bool:
    """Whether a request for changes is met during a wait. Before any agent has run, it is for the first."""
    with job.store.read() as db:
        return worker.of(db, job.task) is not None


def _key(job: Job, step: WaitStep, place: Place) -> str:
    return f"{place.index}/{job.history.visit}/{step.id}/{place.loop.index}/{job.next_attempt(step, place)}"


def _begin(attempt: Attempt, step: WaitStep) -> Wait:
    job, now = attempt.job, time.time()
    ends, poll = now + step.for_ if step.for_ else None, None
    if step.until:
        try:
            ends = due_time(attempt.render(step.until), step.timezone, now)
        except ValueError as error:
            raise TemplateError(f"until: {error}") from error
    if step.poll:
        runner_choice.confine_if_sandboxed(attempt)
        prepared = invocations.prepare(step.poll, attempt.context, None)
        command = invocations.outside(attempt.place.loop, prepared)
        poll = Poll(command, float(step.every or _USUAL_PAUSE), step.id, job.workflow.name)
    wait = Wait(
        id=job.task.id,
        attempt=_key(job, step, attempt.place),
        began=now,
        ends=ends,
        gives_up=now + step.timeout if step.timeout else None,
        by_the_clock=bool(step.until),
        poll=poll,
        next_poll=now if poll else None,
        polls=0,
        polled=None,
        marker=None,
    )
    with job.advancing() as tx:
        waits.begin(tx, wait)
    return wait


def _ending(wait: Wait, poke: Poke | None) -> dict[str, object] | None:
    """The columns of the step's row, or None while the wait goes on."""
    now, polled = time.time(), wait.polled
    if poke:
        summary = f"poked: {one_line(poke.message, 1000)}" if poke.message else "poked"
        return {"result": poke.message, "output": poke.data, "result_summary": summary}
    if polled and polled.exit_code == 0:
        summary = last_bytes(polled.stdout, SUMMARY_BYTES) or f"poll {wait.polls} passed"
        return {"result": polled.stdout, "result_cut": polled.cut, "result_summary": summary, "exit_code": 0}
    if polled and polled.unavailable:
        return failure_row(Reason.RUNNER_UNAVAILABLE, polled.said)
    if wait.due is None or wait.due > now:
        return None
    if wait.due == wait.ends:
        return {"result_summary": "its time came" if wait.due > wait.began else "its time had passed already"}
    length = Duration(round(wait.due - wait.began, 3))
    return failure_row(Reason.TIMEOUT, f"it gave up after {length} of waiting for {waiting.awaited(wait)}")


def _end(
    job: Job, step: WaitStep, place: Place, wait: Wait, poke: Poke | None, row: dict[str, object]
) -> None:
    """Writes the row, and uses up the poke in the same transaction."""
    state = RunState.FAILED if "failure_reason" in row else RunState.SUCCEEDED
    times = {
        "started_at": timestamp(wait.began),
        "duration_ms": max(round((time.time() - wait.began) * 1000), 0),
    }
    with job.recording(step, place, state, **row, **times) as tx:
        waits.end(tx, job.task.id)
        if poke:
            waits.consume(tx, poke)
