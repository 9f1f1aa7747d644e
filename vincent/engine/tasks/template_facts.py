"""Gives templates the facts about a task and its project."""

from pathlib import Path

from vincent.model.records import Project
from vincent.model.task import Task
from vincent.workflow.context import LaneFacts, ProjectFacts, Scene, TaskFacts
from vincent.workflow.schema import Workflow


def scene_of(workflow: Workflow, task: Task, project: Project, worktree: Path) -> Scene:
    lane = LaneFacts(task.lane.id, task.lane.order + 1, task.lane.item) if task.lane else LaneFacts()
    return Scene(workflow, task_facts(task), project_facts(project), str(worktree), task.github_issue, lane)


def task_facts(task: Task) -> TaskFacts:
    return TaskFacts(
        task.id, task.title, task.description, task.fields, task.branch.base_branch, task.branch.name
    )


def project_facts(project: Project) -> ProjectFacts:
    return ProjectFacts(project.name, project.path, project.default_branch)
