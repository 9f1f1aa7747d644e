"""Builds the environment of a step's process, with the variables that say which attempt it is."""

from collections.abc import Mapping

from vincent.engine.attempts.attempt import Attempt
from vincent.engine.workspace.environments import task_environment


def step_environment(attempt: Attempt, own: Mapping[str, str]) -> dict[str, str]:
    job = attempt.job
    return {
        **task_environment(attempt.config, job.services.paths, job.project, job.task, own),
        **job.processes.variables(attempt.run_id),
        # A reviewer works in a checkout of its own.
        **dict.fromkeys(("PWD", "VINCENT_WORKTREE"), str(job.worktree.path)),
        "VINCENT_WORKFLOW": job.workflow.name,
        "VINCENT_STEP_ID": attempt.step.id,
        "VINCENT_STEP_ATTEMPT": str(attempt.number),
        "VINCENT_LOOP_INDEX": str(attempt.place.loop.index),
        "VINCENT_LOOP_ITEM": attempt.place.loop.item,
        "VINCENT_LANE_ITEM": job.scene.lane.item,
    }
