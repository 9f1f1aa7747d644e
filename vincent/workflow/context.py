"""What a step's templates see."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field

from vincent.model.records import Issue
from vincent.workflow.schema import BaseStep, Workflow
from vincent.workflow.templates.template import Context
from vincent.workflow.templates.values import Absent

HOST_OS = sys.platform
_MACHINE = os.uname().machine
_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
_NO_ISSUE = Absent(
    number=0, title="", body="", url="", state="", labels=[], author="", assignee="", milestone=""
)
_NO_METRIC = Absent(goal="", target=None, baseline=None, best=None, history=[])


@dataclass(frozen=True)
class TaskFacts:
    id: int = 1
    title: str = ""
    description: str = ""
    fields: Mapping[str, str] = field(default_factory=dict)
    base_branch: str = ""
    branch_name: str = ""


@dataclass(frozen=True)
class ProjectFacts:
    name: str = ""
    path: str = ""
    default_branch: str = ""


@dataclass(frozen=True)
class Iteration:
    index: int = 0
    item: str = ""
    first: bool = False
    last: bool = False


@dataclass(frozen=True)
class LaneFacts:
    id: str = ""
    index: int = 0
    item: str = ""


@dataclass(frozen=True)
class Moment:
    """Where in its run a step is."""

    index: int = 0
    attempt: int = 1
    loop: Iteration = field(default_factory=Iteration)
    results: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    failure_reason: str = ""
    failure_output: str = ""
    conflicts: tuple[str, ...] = ()
    lane: LaneFacts | None = None  # In place of the task's own.
    metric: Mapping[str, object] | None = None


@dataclass(frozen=True)
class Scene:
    """What is the same for every step of a task."""

    workflow: Workflow
    task: TaskFacts = field(default_factory=TaskFacts)
    project: ProjectFacts = field(default_factory=ProjectFacts)
    worktree: str = ""
    issue: Issue | None = None
    lane: LaneFacts = field(default_factory=LaneFacts)

    def context(self, step: BaseStep, moment: Moment) -> Context:
        return {
            "task": vars(self.task),
            "project": vars(self.project),
            "workflow": {"name": self.workflow.name, "description": self.workflow.description},
            "worktree": {"path": self.worktree},
            "host": {"os": HOST_OS, "arch": _ARCHITECTURES.get(_MACHINE, _MACHINE)},
            "step": {"id": step.id, "name": step.label, "index": moment.index, "attempt": moment.attempt},
            "steps": moment.results,
            "loop": vars(moment.loop),
            "lane": vars(moment.lane or self.lane),
            "metric": moment.metric or _NO_METRIC,
            "last_failure": {"reason": moment.failure_reason, "output": moment.failure_output},
            "conflicts": moment.conflicts,
            "issue": vars(self.issue) if self.issue else _NO_ISSUE,
        }


def runs_here(workflow: Workflow) -> bool:
    return not workflow.platforms or HOST_OS in workflow.platforms or "posix" in workflow.platforms
