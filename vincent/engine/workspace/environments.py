"""Builds the environment of the processes that run in a task's worktree."""

import os
from collections.abc import Mapping

from vincent.engine.workspace import attached
from vincent.model.records import Project
from vincent.model.task import Task
from vincent.process import environment
from vincent.settings.config import Config
from vincent.settings.paths import Paths


def python_variables(env: Mapping[str, str], paths: Paths, project: Project, task: Task) -> dict[str, str]:
    """`env`, with what makes Python import the project from the worktree. See process/shims/imports.py."""
    hook = str(paths.python_hook)
    theirs = env["PYTHONPATH"].split(os.pathsep) if env.get("PYTHONPATH") else []
    return {
        **env,
        "PYTHONPATH": os.pathsep.join([hook, *(it for it in theirs if it != hook)]),
        "VINCENT_PROJECT_PATH": project.path,
        "VINCENT_TRIALS": paths.trials(project.id),
        "VINCENT_WORKTREE": str(paths.worktree(task.id)),
    }


def task_environment(
    config: Config, paths: Paths, project: Project, task: Task, own: Mapping[str, str]
) -> dict[str, str]:
    """The environment of a task's steps and its teardown. `own` is what the step or its agent sets."""
    base = {**environment.under(config, environment.with_changes(task.settings.env)), **own}
    files = attached.directory(paths, task.id)
    return {
        **({"VINCENT_ATTACHMENTS": str(files)} if os.path.isdir(files) else {}),
        **python_variables(base, paths, project, task),
        **paths.variables(),
        "PATH": f"{paths.bin}{os.pathsep}{base.get('PATH') or os.defpath}",
        "PWD": str(paths.worktree(task.id)),
        "VINCENT_TASK_ID": str(task.id),
        "VINCENT_TASK_TITLE": task.title,
        "VINCENT_PROJECT_NAME": project.name,
        "VINCENT_BRANCH": task.branch.name,
        "VINCENT_BASE_BRANCH": task.branch.base_branch,
        "VINCENT_PORT": str(task.worktree.port or ""),
    }
