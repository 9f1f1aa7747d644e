"""Commits the worktree to the task's branch. The result is the commit, or empty if nothing had changed."""

from vincent.engine import shell
from vincent.engine.attempt import Attempt
from vincent.engine.evidence import verification
from vincent.engine.job import Job
from vincent.engine.ledger import Place
from vincent.engine.retries import attempts
from vincent.engine.steps.dispatch import perform
from vincent.engine.workspace import committing
from vincent.store import verifications
from vincent.workflow.schema import CommitStep, MergeStep


@perform.register
def _perform(step: CommitStep, job: Job, place: Place) -> None:
    for attempt in attempts(job, step, place):
        with attempt.opened():
            attempt.note_start()
            made = committing.commit(job.workspace, chosen_message(attempt, step) or job.task.title)
            attempt.outcome.result = made.sha if made else ""
            attempt.outcome.summary = f"committed {made.sha[:12]}" if made else "nothing to commit"
            attempt.transcript.output("run", "stdout", [attempt.outcome.summary])
            if made and made.rewritten:
                _check_again(attempt)


def chosen_message(attempt: Attempt, step: CommitStep | MergeStep) -> str | None:
    """The step's own message, or else the one that a person gave the task."""
    own = attempt.render(step.message).strip() if step.message != type(step).message else ""
    return own or attempt.job.task.commit_message


def _check_again(attempt: Attempt) -> None:
    """A hook has changed the files, so the checks that had passed have not seen them."""
    with attempt.job.store.read() as db:
        runs = verification.standing(verifications.of_task(db, attempt.job.task.id))
    for check in (run.invocation for run in runs if run.outcome == "passed"):
        shell.run_check(attempt, check, slot=verification.slot_of_rerun(attempt, check))
