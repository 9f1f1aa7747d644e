"""Finds the agent that did a task's work, and so should mend it."""

from dataclasses import dataclass, replace

from vincent.engine.evidence.contributors import contributors
from vincent.engine.tasks import position
from vincent.model.permissions import PermissionMode
from vincent.model.records import StepRun
from vincent.model.task import Task
from vincent.store import step_runs, tasks
from vincent.store.database import Reader
from vincent.workflow.loading import from_snapshot
from vincent.workflow.resolution import with_defaults
from vincent.workflow.schema import AgentStep, walk


@dataclass(frozen=True)
class Worker:
    step: AgentStep  # With its defaults, and the agent, the model and the effort that last ran.
    written: AgentStep  # As its workflow has it.
    run: StepRun

    @property
    def only_reads(self) -> bool:
        return only_reads(self.step)


def only_reads(step: AgentStep) -> bool:
    return step.read_only or step.permission_mode is PermissionMode.READ_ONLY


def as_a_mender(step: AgentStep) -> AgentStep:
    """The step with its settings and limits, but without its guards, its check and `allow_failure`."""
    included = tuple(replace(inclusion, if_=None) for inclusion in step.included)
    return replace(step, if_=None, included=included, continue_from=None, allow_failure=False, check=None)


def of(db: Reader, task: Task) -> Worker | None:
    """The last agent to work in the task or in a lane that it took in. One that only reads comes last.

    A follow-up or a revision has the limits of the workflow's agent before it.
    """
    found: list[Worker] = []
    for owner in contributors(db, task):
        workflow = from_snapshot(tasks.snapshot(db, owner.id))
        steps = {step.id: step for step in walk(workflow.steps) if isinstance(step, AgentStep)}
        written = AgentStep(id="", prompt="")
        for run in step_runs.of_task(db, owner.id):
            follows_up = run.step_index >= owner.progress.step_total and run.step_id != position.REPAIR
            is_work = run.step_id in steps or follows_up or position.is_revision(run)
            if run.step_type == "agent" and run.agent and is_work:
                own = steps.get(run.step_id, written)
                step = replace(with_defaults(own, workflow), **vars(step_runs.choice_of(db, run.id)))
                found.append(Worker(step, own, run))
                written = written if only_reads(step) else own
    return max(found, key=lambda it: (not it.only_reads, it.run.id), default=None)
