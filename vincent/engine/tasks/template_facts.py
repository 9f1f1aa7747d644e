"""Gives templates the facts about a task and its project."""

from pathlib import Path

from vincent.model.records import Project
from vincent.model.task import Task
from vincent.workflow.context import LaneFacts, ProjectFacts, Scene, TaskFacts
from vincent.workflow.schema import Workflow


def scene_of(workflow: Workflow, task: Task, project: Project, worktree: Path) -> Scene:
    lane = lane_facts(task)
    return Scene(workflow, task_facts(task), project_facts(project), str(worktree), task.github_issue, lane)


def lane_facts(task: Task) -> LaneFacts:
    """A fork of a lane is no lane, but its steps were written for one."""
    if task.lane:
        return LaneFacts(task.lane.id, task.lane.order + 1, task.lane.item)
    source = task.forked_from
    return LaneFacts(source.lane_id, source.lane_index, source.lane_item) if source else LaneFacts()


def task_facts(task: Task) -> TaskFacts:
    return TaskFacts(
        task.id, task.title, task.description, task.fields, task.branch.base_branch, task.branch.name
    )


def project_facts(project: Project) -> ProjectFacts:
    return ProjectFacts(project.name, project.path, project.default_branch)
