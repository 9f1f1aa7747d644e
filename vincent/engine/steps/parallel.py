"""Runs a group's members at once in the one worktree. All finish before any decides what happens next."""

from concurrent.futures import ThreadPoolExecutor

from vincent.engine.attempts.job import Job
from vincent.engine.halts import Halt, Requeue
from vincent.engine.steps.dispatch import enter_group, perform, run_step
from vincent.engine.tasks.history import Place
from vincent.workflow.schema import ParallelStep


@perform.register
def _perform(step: ParallelStep, job: Job, place: Place) -> None:
    if (inside := enter_group(step, job, place)) is None:
        return
    width = step.max_parallel or job.services.config().parallel.max_parallel
    with ThreadPoolExecutor(width, f"task-{job.task.id}") as pool:
        members = [pool.submit(run_step, member, job, inside) for member in step.steps]
    if stops := [stop for member in members if (stop := member.exception())]:
        raise min(stops, key=_precedence)


def _precedence(stop: BaseException) -> int:
    """Ranks what stopped the members: a fault of ours, an unfinished member, then the first failure."""
    return 1 if isinstance(stop, Requeue) else 2 if isinstance(stop, Halt) else 0
