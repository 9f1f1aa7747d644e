"""Writes a new task's row. Creation, lanes and forks all go through here, so none can forget a part."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from vincent.engine.tasks import position, uploads
from vincent.model.delivery import PullRequest
from vincent.model.evidence import ForkedFrom
from vincent.model.reasons import QueuedReason
from vincent.model.records import Issue
from vincent.model.states import State
from vincent.model.task import Ask, Budget, LaneOf, StartFrom, Task, TaskSettings, TriggeredBy
from vincent.settings.config import Config
from vincent.store import attachments, queue, tasks
from vincent.store.database import Transaction
from vincent.workflow.context import TaskFacts
from vincent.workflow.schema import Workflow


@dataclass(frozen=True, kw_only=True)
class NewTask:
    """All that a task starts with. What every maker must decide has no default."""

    project_id: int
    facts: TaskFacts  # With the id and the branch that `naming` has chosen.
    workflow: Workflow
    workflow_yaml: str
    merge_into: str | None
    github_issue: Issue | None
    settings: TaskSettings
    budget: Budget
    paused: bool = False
    after: tuple[int, ...] = ()
    stack: bool = False
    lane: LaneOf | None = None
    triggered_by: TriggeredBy | None = None
    forked_from: ForkedFrom | None = None
    start_from: StartFrom | None = None
    pull_request: PullRequest | None = None
    first_step: int = 0
    edits: Mapping[str, str] = field(default_factory=dict)
    ask: Ask | None = None
    uploads: tuple[str, ...] = ()  # A lane and a fork have their source's attachments too.

    def insert(self, tx: Transaction, config: Config) -> Task:
        row = {
            **vars(self.facts),
            **tasks.TABLE.columns_of(self.settings),
            **tasks.TABLE.columns_of(self.budget),
            **(tasks.TABLE.columns_of(self.lane) if self.lane else {}),
            **(tasks.TABLE.columns_of(self.triggered_by) if self.triggered_by else {}),
            **position.at(self.workflow, self.first_step, config),
            "project_id": self.project_id,
            "workflow": self.workflow.name,
            "step_total": len(self.workflow.steps),
            "merge_into": self.merge_into,
            "github_issue": self.github_issue,
            "state": State.PAUSED if self.paused else State.QUEUED,
            "queued_reason": QueuedReason.DEPENDENCY if self.after and not self.paused else None,
            "awaits_dependencies": bool(self.after),
            "stack": self.stack,
            "forked_from": self.forked_from,
            "start_from": self.start_from,
            "pull_request": self.pull_request,
            "edits": self.edits,
            "ask": self.ask,
        }
        task = tasks.insert(tx, row, self.workflow_yaml)
        queue.add_dependencies(tx, task.id, self.after)
        if source := self.forked_from.task_id if self.forked_from else task.parent_task_id:
            attachments.share(tx, source, task.id)
        uploads.attach(tx, task.id, self.uploads)
        return task
