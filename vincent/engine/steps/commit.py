"""Commits the worktree to the task's branch. The result is the commit, or empty if nothing had changed."""

from vincent.engine.attempts import shell
from vincent.engine.attempts.attempt import Attempt
from vincent.engine.attempts.job import Job
from vincent.engine.attempts.retries import attempts
from vincent.engine.evidence import check_keys, verification
from vincent.engine.steps.dispatch import perform
from vincent.engine.tasks.history import Place
from vincent.engine.workspace import committing
from vincent.store import verifications
from vincent.workflow.schema import CommitStep, MergeStep


@perform.register
def _perform(step: CommitStep, job: Job, place: Place) -> None:
    for attempt in attempts(job, step, place):
        with attempt.opened():
            made = committing.commit(job.workspace, chosen_message(attempt, step) or job.task.title)
            attempt.outcome.result = made.sha if made else ""
            attempt.outcome.summary = f"committed {made.sha[:12]}" if made else "nothing to commit"
            attempt.say(attempt.outcome.summary)
            _check_again(attempt, rewritten=bool(made and made.rewritten))


def chosen_message(attempt: Attempt, step: CommitStep | MergeStep) -> str | None:
    """The step's own message, or else the one that a person gave the task."""
    own = attempt.render(step.message).strip() if step.message != type(step).message else ""
    return own or attempt.job.task.settings.commit_message


def _check_again(attempt: Attempt, rewritten: bool) -> None:
    """Reruns the checks that had passed if a hook changed the files, in this attempt or an earlier one."""
    job = attempt.job
    earlier = {run.id for run in job.history.runs(attempt.step, attempt.place)}
    if not (rewritten or earlier):
        return
    with job.store.read() as db:
        runs = verifications.of_task(db, job.task.id)
    if rewritten or any(run.run_id in earlier for run in runs):
        passed = verification.latest_runs(run for run in runs if run.run_id not in earlier)
        for check in (run.invocation for run in passed if run.outcome == "passed"):
            shell.run_check(attempt, check, key=check_keys.of_rerun(attempt.step.id, attempt.place, check))
