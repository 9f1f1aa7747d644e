"""Has the agent that did the work make the changes that a person asked for, then checks and commits them."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from vincent.engine.attempts import checks
from vincent.engine.attempts.attempt import Attempt
from vincent.engine.attempts.job import Job
from vincent.engine.evidence import required_checks
from vincent.engine.steps import worker
from vincent.engine.steps.agent import AgentRun, work
from vincent.engine.steps.commit import chosen_message
from vincent.engine.steps.review import prompts
from vincent.engine.steps.worker import Worker
from vincent.engine.tasks import position
from vincent.engine.tasks.history import Place
from vincent.engine.workspace import committing
from vincent.git import merges
from vincent.model.task import Revising, Task
from vincent.model.text import fenced, last_bytes
from vincent.model.units import KIB
from vincent.store import steers, tasks
from vincent.workflow.loading import from_snapshot
from vincent.workflow.resolution import overlay, with_defaults
from vincent.workflow.schema import AgentStep, CommitStep, MergeStep, Step, walk
from vincent.workflow.templates.errors import TemplateError

_RETRIES = 2
_CHANGE = (
    "The user has read the work in this directory, and asks for the above. Make those changes, and leave the "
    "rest as it is. End by saying what you did, and anything that you did not do and why."
)
_ANSWER_AGAIN = (
    "The user has read your answer, and asks for the above. Change no file. "
    "Give your whole answer again with "
    "those changes, since it takes the place of the last one."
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
    while asked:
        _revise(job, task, revising, max(it.after_run_id for it in asked), checked)
        with job.store.read() as db:
            asked = steers.revisions(db, task.id)
    committing.require_own_branch(job.workspace)
    with job.advancing() as tx:
        tasks.update(tx, task.id, revising=None)


def _revise(job: Job, task: Task, revising: Revising, asked_after: int, checked: bool) -> None:
    with job.store.read() as db:
        last = worker.of(db, task)
    step, place = _step(job, revising, last), Place(task.progress.current_step, aside=True)
    if last:
        job.written_steps[step.id] = last.written  # So that it runs where the work did.
    earlier = job.history.passed(step, place)
    said = (
        f"\n\nYour last message was:\n{fenced(last_bytes(last.run.result, 16 * KIB))}"
        if last and last.run.result
        else ""
    )
    own_run = AgentRun(
        for_steers=True,
        resumes=last.run if last and last.run.task_id == task.id else None,
        background=prompts.about(task) + said,
        conclude=partial(_check_and_commit, task) if checked and not (last and last.only_reads) else None,
    )
    work(step, job, replace(place, since=max(asked_after, earlier.id if earlier else 0)), own_run)


def _step(job: Job, revising: Revising, last: Worker | None) -> AgentStep:
    """The agent that did the work, with the settings and the limits that it had.

    One that only reads keeps its step's id, so that its new answer becomes that step's result.
    """
    step = with_defaults(last.step if last else AgentStep(id="", prompt=""), job.workflow)
    only_reads = last is not None and last.only_reads
    return replace(
        step,
        **vars(overlay(revising, step)),
        id=step.id if only_reads and step.id else revising.step_id,
        name=position.REVISION_NAME,
        prompt=_ANSWER_AGAIN if only_reads else _CHANGE,
        if_=None,
        included=tuple(replace(inclusion, if_=None) for inclusion in step.included),
        continue_from=None,
        allow_failure=False,
        check=None,
        max_retries=_RETRIES,
    )


def _check_and_commit(task: Task, attempt: Attempt) -> None:
    job = attempt.job
    with job.store.read() as db:
        steps = from_snapshot(tasks.snapshot(db, task.id)).steps
    reached = len(steps) if task.follow_up else task.progress.current_step
    ahead = [it for it in walk(steps[reached:], lanes=True) if not job.history.passed(it, Place(reached))]
    # While agents are still to work, the project's check need not pass yet.
    wanted = required_checks.all_so_far(
        job.workspace, with_project=not any(it.kind == "agent" for it in ahead)
    )
    if conflicted := merges.in_progress(
        job.worktree
    ):  # The merge commits it, once nothing is left unresolved.
        conflicted.stage_mended(conflicted.had_markers())
        if not conflicted.unresolved():
            checks.pass_all(attempt, wanted)
        return
    checks.pass_all(attempt, wanted)
    if committer := _last_commit([it for it in walk(steps) if not any(it is later for later in ahead)]):
        made = committing.commit(job.workspace, _message(attempt, committer))
        if made:
            attempt.transcript.output("run", "stdout", [f"committed {made.sha[:12]}"])
        if made and made.rewritten:
            checks.pass_all(attempt, wanted)


def _last_commit(steps: list[Step]) -> CommitStep | MergeStep | None:
    return next((it for it in reversed(steps) if isinstance(it, CommitStep | MergeStep)), None)


def _message(attempt: Attempt, step: CommitStep | MergeStep) -> str:
    """The message that the workflow gives its commits, which its hooks have accepted before."""
    with suppress(TemplateError):  # It may name a step that a cancel kept from running.
        if chosen := chosen_message(attempt, step):
            return chosen
    return attempt.job.commit_message(attempt.job.task.title)
