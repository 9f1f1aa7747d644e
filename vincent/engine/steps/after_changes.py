"""Runs a task's checks after changes that were asked for, and commits those if the workflow has committed."""

from contextlib import suppress

from vincent.engine.attempts import checks
from vincent.engine.attempts.attempt import Attempt
from vincent.engine.evidence import required_checks
from vincent.engine.steps import conflicts
from vincent.engine.steps.commit import chosen_message
from vincent.engine.tasks.history import Place
from vincent.engine.workspace import committing
from vincent.store import tasks
from vincent.workflow.loading import from_snapshot
from vincent.workflow.schema import CommitStep, MergeStep, Step, walk
from vincent.workflow.templates.errors import TemplateError


def check_and_commit(attempt: Attempt) -> None:
    job, task = attempt.job, attempt.job.workspace.task()
    with job.store.read() as db:
        steps = from_snapshot(tasks.snapshot(db, task.id)).steps
    reached = len(steps) if task.follow_up else task.progress.current_step
    later = (it for it in walk(steps[reached:], lanes=True) if it.id != attempt.step.id)
    ahead = [it for it in later if not job.history.passed(it, Place(reached))]
    if job.history.visit:  # Any state may come again, but those that have been visited are behind it too.
        in_the_machine = {it.id for it in walk(steps[reached : reached + 1])}
        visited = job.history.results(Place(reached))
        ahead = [
            it for it in ahead if it.id not in in_the_machine or (it.kind != "agent" and it.id not in visited)
        ]
    # While agents are still to work, the project's check need not pass yet.
    wanted = required_checks.all_so_far(
        job.workspace, with_project=not any(it.kind == "agent" for it in ahead)
    )
    # An open merge commits it, once nothing is left unresolved.
    if conflicted := conflicts.stage_mended(job):
        if not conflicted.unresolved():
            checks.pass_all(attempt, wanted)
        return
    checks.pass_all(attempt, wanted)
    if committer := _last_commit([it for it in walk(steps) if not any(it is other for other in ahead)]):
        made = committing.commit(job.workspace, _message(attempt, committer))
        if made:
            attempt.say(f"committed {made.sha[:12]}")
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
