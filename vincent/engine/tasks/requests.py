"""Declares the bodies of the requests that describe a new task."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated

from vincent.engine.tasks.uploads import Uploads
from vincent.model.delivery import Until
from vincent.model.records import AgentChoice, Project
from vincent.model.rules import (
    NOT_BLANK,
    Count,
    Dollars,
    Positive,
    Rule,
    Text,
    VariableName,
    max_bytes,
    max_entries,
)
from vincent.model.units import KIB, MIB
from vincent.workflow.resolution import overlay
from vincent.workflow.schema import MOST_REVIEWERS

Name = Annotated[str, max_bytes(512)]
Title = Annotated[str, max_bytes(KIB)]
Description = Annotated[str, max_bytes(64 * KIB)]
Fields = Annotated[
    Mapping[Annotated[Text, max_bytes(256)], Annotated[str, max_bytes(64 * KIB)]], max_entries(100)
]
# A system starts no process whose environment is too large.
_STARTABLE = Rule(
    lambda env: sum(len(f"{name}={value}".encode()) for name, value in env.items()) <= 64 * KIB,
    f"must be at most {64 * KIB} bytes in all",
)
Variables = Annotated[Mapping[VariableName, str | None], max_entries(100), _STARTABLE]


@dataclass(frozen=True, kw_only=True)
class AgentRequest(AgentChoice):
    """A request's say in which agent runs."""

    agent: Name | None = None
    model: Name | None = None
    effort: Name | None = None

    @property
    def choice(self) -> AgentChoice:
        """Just the agent, the model and the effort, with None for an empty one."""
        return overlay(self, AgentChoice())


_SEVERAL = Rule(
    lambda tries: (tries if isinstance(tries, int) else len(tries)) >= 2,
    "must be a number from 2 up, or a list of two or more agents",
)
_Names = Annotated[tuple[Annotated[Name, NOT_BLANK], ...], max_entries(1000)]


@dataclass(frozen=True, kw_only=True)
class RunRequest:
    """One piece of work, for which the daemon builds the workflow."""

    prompt: Annotated[str, max_bytes(MIB)] = ""  # By default, the task's title and description.
    command: Annotated[str, max_bytes(MIB)] = ""  # Runs in place of an agent.
    check: Annotated[str, max_bytes(MIB)] | None = None  # None is the project's, and an empty one is none.
    allow: Annotated[tuple[Text, ...], max_entries(1000)] = ()
    review: Annotated[_Names, max_entries(MOST_REVIEWERS)] = ()
    best_of: Annotated[int | _Names, _SEVERAL] | None = None
    minimize: Annotated[str, max_bytes(MIB)] = ""  # A command that prints a number last.
    maximize: Annotated[str, max_bytes(MIB)] = ""
    target: float | None = None
    plan: bool = False
    merge: bool = False
    push: bool = False
    pr: bool = False
    until: Until | None = None
    prove: bool | None = None  # None proves it if its check is quick.


@dataclass(frozen=True, kw_only=True)
class WorkflowRequest(AgentRequest):
    """As much of a task as decides what it would run."""

    workflow: Name = ""
    workflow_yaml: Annotated[str, max_bytes(MIB)] = ""
    run: RunRequest | None = None
    description: Description | None = None
    title: Title = ""
    fields: Fields = field(default_factory=dict)
    base_branch: Name = ""
    branch_name: Name = ""

    def workflow_name(self, project: Project | None) -> str:
        return self.workflow or (project.default_workflow if project else None) or "adhoc"


@dataclass(frozen=True)
class Caller:
    """The agent that asks for a task. `task_id` is the task that it works in, if it works in one."""

    task_id: int | None = None


@dataclass(frozen=True, kw_only=True)
class TaskRequest(WorkflowRequest):
    project_id: int
    attachments: Uploads = ()
    caller: Caller | None = None
    issue: Positive | None = None
    github_issue: Positive | None = None  # The same.
    github_pull: Positive | None = None
    fetch: bool | None = None  # None leaves it to the project.
    priority: int = 0
    restricted: bool = False
    runner: Name = ""
    env: Variables = field(default_factory=dict)
    paused: bool = False
    after: Annotated[tuple[int, ...], max_entries(100)] = ()
    stack: bool = False
    start_from: Name = ""
    max_task_cost_usd: Dollars | None = None
    max_task_tokens: Count | None = None
