"""Commits the worktree to the task's branch. The result is the commit, or empty if nothing had changed."""

from vincent.engine.job import Job
from vincent.engine.ledger import Place
from vincent.engine.retries import attempts
from vincent.engine.steps.dispatch import perform
from vincent.git import commits
from vincent.workflow.schema import CommitStep


@perform.register
def _perform(step: CommitStep, job: Job, place: Place) -> None:
    for attempt in attempts(job, step, place):
        with attempt.opened():
            attempt.note_start()
            sha = commits.commit_all(job.worktree, job.task.branch_name, attempt.render(step.message))
            attempt.outcome.result = sha or ""
            attempt.outcome.summary = f"committed {sha[:12]}" if sha else "nothing to commit"
            attempt.transcript.output("run", "stdout", [attempt.outcome.summary])
