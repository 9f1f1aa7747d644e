"""The variables that make a task's Pythons import the project from its worktree. See `shims/imports.py`."""

import os
from collections.abc import Mapping

from vincent.model.records import Project, Task
from vincent.settings.paths import Paths


def from_worktree(env: Mapping[str, str], paths: Paths, project: Project, task: Task) -> dict[str, str]:
    """`env`, with the start-up hook leading its PYTHONPATH, and the two places that the hook reads."""
    hook = str(paths.python_hook)
    theirs = env["PYTHONPATH"].split(os.pathsep) if env.get("PYTHONPATH") else []
    return {
        **env,
        "PYTHONPATH": os.pathsep.join([hook, *(it for it in theirs if it != hook)]),
        "VINCENT_PROJECT_PATH": project.path,
        "VINCENT_WORKTREE": str(paths.worktree(task.id)),
    }
