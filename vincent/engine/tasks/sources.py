"""Finds the workflow that a request means: a named one, its own text, or the one that `run` builds."""

import json
from dataclasses import dataclass

from vincent.engine.tasks import workflow_for_run
from vincent.engine.tasks.requests import RunRequest, WorkflowRequest
from vincent.model import shapes
from vincent.model.errors import InvalidError
from vincent.model.records import AgentChoice, Project
from vincent.model.text import whole_request
from vincent.store import tasks
from vincent.store.database import Reader
from vincent.workflow.expansion import Expander, Snapshot
from vincent.workflow.loading import Parsed, parse


@dataclass(frozen=True)
class Source:
    parsed: Parsed
    run: RunRequest | None = None

    def snapshot(self, expander: Expander, choice: AgentChoice) -> Snapshot:
        """The workflow that the task will run, with its includes and its lanes' workflows in it."""
        try:
            return expander.snapshot(self.parsed, choice)
        except InvalidError as error:
            if self.run:
                raise InvalidError(workflow_for_run.plain_error(str(error))) from error
            raise


def run_of(db: Reader, task_id: int) -> RunRequest | None:
    """The request that the task's workflow was built from, if it was built."""
    stored = tasks.run_request(db, task_id)
    return shapes.require(RunRequest, json.loads(stored)) if stored else None


def of(
    request: WorkflowRequest,
    expander: Expander,
    project: Project | None,
    check: str,
    *,
    from_issue: bool = False,
) -> Source:
    """The source. `check` is the project's. A registered workflow named `run` hides the built one."""
    name, run = request.workflow_name(project), request.run
    if request.workflow and request.workflow_yaml:
        raise InvalidError("workflow_yaml: give a workflow's name or its text, not both")
    if run and (request.workflow_yaml or request.workflow not in ("", workflow_for_run.NAME)):
        raise InvalidError("run: give run or a workflow, not both")
    if request.workflow_yaml:
        return Source(parse(request.workflow_yaml))
    if not run and (name != workflow_for_run.NAME or expander.registry.find(name)):
        return Source(expander.named(name))
    run, about = run or RunRequest(), whole_request(request.title, request.description or "")
    return Source(parse(workflow_for_run.text(run, about, check, from_issue=from_issue)), run)
