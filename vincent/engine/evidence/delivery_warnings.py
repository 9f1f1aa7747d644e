"""What a person should know of a task's pull request, its upstream and its conflicts before they merge it."""

from collections.abc import Iterator

from vincent.engine.evidence import required_checks
from vincent.engine.workspace import intake
from vincent.engine.workspace.files import Workspace
from vincent.model.task import Task


def about_pull_request(task: Task) -> Iterator[str]:
    if (pull := task.pull_request) and pull.number and pull.state == "open":
        yield f"its pull request stays open, since this merge goes past it: {pull.url}"


def for_a_preview(workspace: Workspace, tip: str) -> Iterator[str]:
    task, project = workspace.task(), required_checks.project_commands(workspace)
    yield from about_pull_request(task)
    if project.push or project.merge.push:
        yield "the project has `push`, so it lands on the upstream, as that is by then"
    if (
        task.merge.landed is None
        and (change := intake.to_land(workspace))
        and not intake.applied(workspace.checkout(), change, tip, set())
    ):
        yield f"it conflicts with {task.branch.merge_into}; with --fix, the agent resolves that"
