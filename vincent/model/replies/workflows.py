"""Workflows: the registry, validation, and what a task that does not exist yet would run."""

from typing import Any, NotRequired, TypedDict

# A workflow, or a part of one, with the keys of its YAML file. workflow/schema.py declares those.
WorkflowYaml = dict[str, Any]


class ProblemReply(TypedDict):
    message: str
    path: NotRequired[str]
    line: NotRequired[int]


class FieldReply(TypedDict):
    name: str
    type: str
    required: bool
    label: NotRequired[str]
    description: NotRequired[str]
    default: NotRequired[str]
    pattern: NotRequired[str]
    values: NotRequired[list[str]]


class ListedStep(TypedDict):
    id: str
    name: str
    type: str
    agent: str | None


class WorkflowEntry(TypedDict):
    name: str
    scope: str
    project_id: int | None
    file: str | None  # None for one that is built in.
    description: str
    fields: list[FieldReply]
    steps: list[ListedStep]
    platform_supported: bool
    requires_input: bool
    platforms: NotRequired[list[str]]
    includes: NotRequired[list[str]]
    errors: NotRequired[list[ProblemReply]]
    warnings: NotRequired[list[ProblemReply]]
    error: NotRequired[str]


class WorkflowList(TypedDict):
    workflows: list[WorkflowEntry]


class DefinedWorkflow(WorkflowEntry):
    definition: WorkflowYaml | None  # None if it has errors.


class Chart(TypedDict):
    mermaid: NotRequired[str]


class DrawnWorkflow(DefinedWorkflow, Chart):
    """What `workflow graph` prints. The client draws the chart, so no route gives this."""


class ValidationReply(TypedDict):
    valid: bool
    name: NotRequired[str]
    errors: list[ProblemReply]
    warnings: list[ProblemReply]
    definition: NotRequired[WorkflowYaml]  # If it was asked for, and the workflow is valid.


class ChosenValue(TypedDict):
    """A value, and the level of the settings that gave it."""

    value: str
    source: str


class ResolvedStep(TypedDict):
    """Only an agent step has an agent, a model and an effort."""

    id: str
    name: str
    type: str
    agent: ChosenValue | None
    model: ChosenValue | None
    effort: ChosenValue | None


class ResolvedBranch(ChosenValue):
    placeholder: bool  # The name has `<id>` where the task's number will go.


class ResolvedWorkflow(TypedDict):
    workflow: str
    steps: list[ResolvedStep]
    branch: ResolvedBranch | None


_Guarded = TypedDict("_Guarded", {"if": NotRequired[str]})


class RenderedStep(_Guarded):
    id: str
    name: str
    type: str
    depth: int
    lane: NotRequired[str]
    agent: NotRequired[str]
    model: NotRequired[str]
    effort: NotRequired[str]
    prompt: NotRequired[str]
    run: NotRequired[str]
    check: NotRequired[str]
    instructions: NotRequired[str]
    message: NotRequired[str]
    until: NotRequired[str]
    poll: NotRequired[str]
    reason: NotRequired[str]
    for_each: NotRequired[list[str]]
    variables: NotRequired[dict[str, str]]
    error: NotRequired[str]


class RenderedWorkflow(TypedDict):
    workflow: str
    steps: list[RenderedStep]
