"""What comes before a step of the workflow itself, or a state of one of its machines."""

from vincent.engine.attempts.job import Job
from vincent.engine.steps import revision, wait
from vincent.engine.steps.prove import unasked
from vincent.engine.tasks.history import Place
from vincent.workflow.schema import ManualStep, MergeStep, PullRequestStep, Step, WaitStep


def prepare(step: Step, job: Job, place: Place) -> None:
    """Makes the changes that were asked for before a gate, a wait or a landing, and proves what will land."""
    lands = isinstance(step, MergeStep | PullRequestStep)
    if lands or isinstance(step, ManualStep) or (isinstance(step, WaitStep) and wait.has_work_to_revise(job)):
        revision.run_if_asked(job)
    if lands and not job.history.runs(step, place):
        unasked.prove_if_due(job)
