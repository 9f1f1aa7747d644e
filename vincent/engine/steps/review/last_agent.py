"""Finds the agent that did a task's work, and so should mend it."""

from dataclasses import replace

from vincent.engine.evidence.contributors import contributors
from vincent.model.task import Task
from vincent.store import step_runs, tasks
from vincent.store.database import Reader
from vincent.workflow.loading import from_snapshot
from vincent.workflow.resolution import with_defaults
from vincent.workflow.schema import AgentStep, walk


def last_agent_step(db: Reader, task: Task) -> AgentStep | None:
    """The last agent step to run in the task or in a lane that it took in, as it was resolved then."""
    found: dict[int, AgentStep] = {}
    for owner in contributors(db, task):
        workflow = from_snapshot(tasks.snapshot(db, owner.id))
        steps = {step.id: step for step in walk(workflow.steps) if isinstance(step, AgentStep)}
        for run in step_runs.of_task(db, owner.id):
            if run.agent and run.step_id in steps:
                ran = vars(step_runs.choice_of(db, run.id))
                found[run.id] = replace(with_defaults(steps[run.step_id], workflow), **ran)
    return found[max(found)] if found else None
