"""A process's environment, with the variables that tell it which task and step it belongs to."""

import os
from collections.abc import Mapping

from vincent.engine import python_imports
from vincent.engine.attempt import Attempt
from vincent.model.records import Project, Task
from vincent.process import environment
from vincent.settings.config import Config
from vincent.settings.paths import Paths


def task_environment(
    config: Config, paths: Paths, project: Project, task: Task, own: Mapping[str, str]
) -> dict[str, str]:
    """`own` is what the step or its agent sets."""
    base = {**environment.under(config.environment, environment.with_changes(task.env)), **own}
    return {
        **python_imports.from_worktree(base, paths, project, task),
        **paths.variables(),
        "PATH": f"{paths.bin}{os.pathsep}{base.get('PATH') or os.defpath}",
        "PWD": str(paths.worktree(task.id)),
        "VINCENT_TASK_ID": str(task.id),
        "VINCENT_TASK_TITLE": task.title,
        "VINCENT_PROJECT_NAME": project.name,
        "VINCENT_BRANCH": task.branch_name,
        "VINCENT_BASE_BRANCH": task.base_branch,
        "VINCENT_PORT": str(task.port or ""),
    }


def step_environment(attempt: Attempt, own: Mapping[str, str]) -> dict[str, str]:
    job = attempt.job
    return {
        **task_environment(attempt.config, job.services.paths, job.project, job.task, own),
        **job.brood.variables(attempt.run_id),
        # A reviewer works in a checkout of its own.
        **dict.fromkeys(("PWD", "VINCENT_WORKTREE"), str(job.worktree.path)),
        "VINCENT_WORKFLOW": job.workflow.name,
        "VINCENT_STEP_ID": attempt.step.id,
        "VINCENT_STEP_ATTEMPT": str(attempt.number),
        "VINCENT_LOOP_INDEX": str(attempt.place.loop.index),
        "VINCENT_LOOP_ITEM": attempt.place.loop.item,
    }
