"""Has the agent that did the work make the changes that a person asked for, then checks and commits them."""

from dataclasses import replace

from vincent.engine.attempts.job import Job
from vincent.engine.steps import worker
from vincent.engine.steps.after_changes import check_and_commit
from vincent.engine.steps.agent import AgentRun, work
from vincent.engine.steps.review import prompts
from vincent.engine.steps.worker import Worker
from vincent.engine.tasks import position
from vincent.engine.tasks.history import Place
from vincent.engine.workspace import committing
from vincent.model.states import RunState
from vincent.model.task import Revising, Task
from vincent.model.text import fenced, last_bytes
from vincent.model.units import KIB
from vincent.store import merge_queue, steers, tasks
from vincent.workflow.resolution import overlay, with_defaults
from vincent.workflow.schema import AgentStep, ManualStep

_RETRIES = 2
_CHANGE = (
    "The user has read the work in this directory, and asks for the above. Make those changes, and leave the "
    "rest as it is. End by saying what you did, and anything that you did not do and why."
)
_ANSWER_AGAIN = (
    "The user has read your answer, and asks for the above. Change no file. "
    "Give your whole answer again with those changes, since it takes the place of the last one."
)


def run_if_asked(job: Job, *, checked: bool = True) -> None:
    """Runs the agent until no request for changes is left. Raises Blocked if its checks stay red."""
    with job.store.read() as db:
        task, asked = tasks.get(db, job.task.id), steers.revisions(db, job.task.id)
    if not (asked or task.progress.revising):
        return
    revising = task.progress.revising or Revising(step_id=position.REVISE)
    with job.advancing() as tx:
        if not task.progress.revising and task.follow_up:  # A cancel of a merge must not take this work back.
            tasks.update(tx, task.id, follow_up=replace(task.follow_up, checkpoint=None))
        tasks.update(tx, task.id, revising=revising)
        merge_queue.leave(tx, task)
    while asked and _revise(job, task, revising, max(it.after_run_id for it in asked), checked):
        with job.store.read() as db:
            asked = steers.revisions(db, task.id)
    committing.require_own_branch(job.workspace)
    with job.advancing() as tx:
        tasks.update(tx, task.id, revising=None)


def _revise(job: Job, task: Task, revising: Revising, asked_after: int, checked: bool) -> bool:
    """Runs the agent. False if the words are left for the read-only step that is about to be tried again."""
    with job.store.read() as db:
        last = worker.of(db, task)
    if last and last.only_reads and not _is_to_answer_again(job, task, revising, last):
        if (
            not task.follow_up
            and last.run.step_index == task.progress.current_step
            and not job.history.passed(last.step, Place(last.run.step_index))
        ):
            return False
        last = None  # What is asked for takes an agent that may write.
    step, place = _step(job, revising, last), Place(task.progress.current_step, aside=True)
    if last:
        job.written_steps[step.id] = last.written  # So that it runs where the work did.
    earlier = job.history.passed(step, place)
    background = prompts.about(task)
    if last and last.run.result:
        background += f"\n\nYour last message was:\n{fenced(last_bytes(last.run.result, 16 * KIB))}"
    own_run = AgentRun(
        for_steers=True,
        resumes=last.run if last and last.run.task_id == task.id else None,
        background=background,
        conclude=check_and_commit if checked and not (last and last.only_reads) else None,
    )
    work(step, job, replace(place, since=max(asked_after, earlier.id if earlier else 0)), own_run)
    return True


def _is_to_answer_again(job: Job, task: Task, revising: Revising, last: Worker) -> bool:
    """Whether the words are about an answer that a read-only step has given, and not about a block."""
    answered = last.run.passed or any(
        it.state is RunState.SUCCEEDED for it in job.history.ended_after(last.run.step_id, 0)
    )
    with job.store.read() as db:
        at = position.step_at(db, task, job.workflow)
    return answered and (revising.step_id != position.REPAIR or isinstance(at, ManualStep))


def _step(job: Job, revising: Revising, last: Worker | None) -> AgentStep:
    """The agent that did the work, with the settings and the limits that it had.

    One that only reads keeps its step's id, so that its new answer becomes that step's result.
    """
    step = with_defaults(last.step if last else AgentStep(id="", prompt=""), job.workflow)
    only_reads = last is not None and last.only_reads
    return replace(
        worker.as_a_mender(step),
        **vars(overlay(revising, step)),
        id=step.id if only_reads and step.id else revising.step_id,
        name=position.REVISION_NAME,
        prompt=_ANSWER_AGAIN if only_reads else _CHANGE,
        output=step.output if only_reads else (),
        max_retries=_RETRIES,
    )
