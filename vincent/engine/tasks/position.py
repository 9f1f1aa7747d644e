"""Reads which workflow and step a task is at, and gives the columns that record a new position."""

from dataclasses import replace

from vincent.model.reasons import Reason
from vincent.model.records import AgentChoice, StepRun
from vincent.model.task import Task
from vincent.model.text import literal_template
from vincent.settings.config import Config
from vincent.store import step_runs, tasks
from vincent.store.database import Reader
from vincent.workflow.loading import from_snapshot
from vincent.workflow.resolution import overlay
from vincent.workflow.schema import CommandStep, LoopStep, Step, Workflow, walk

SETUP, REPAIR, REVISE, CHECK, FOLLOW_UP = "__setup", "__repair", "__revise", "__check", "follow_up"
PROVE = "__prove"
REVISION_NAME = "revise"


def workflow_of(db: Reader, task: Task) -> Workflow:
    """The workflow that the task is running: its snapshot, or that of its follow-up."""
    if task.follow_up and task.follow_up.workflow_yaml:
        return from_snapshot(task.follow_up.workflow_yaml)
    own = from_snapshot(tasks.snapshot(db, task.id))
    return replace(own, steps=()) if task.follow_up else own


def choice(task: Task) -> AgentChoice:
    """The task's choice of agent, model and effort. That of its follow-up comes first."""
    return overlay(task.follow_up or AgentChoice(), task.settings.choice)


def is_revision(run: StepRun) -> bool:
    """Whether the attempt made changes that a person asked for."""
    return run.step_id in (REVISE, REPAIR, FOLLOW_UP) and run.step_name == REVISION_NAME


def setup_step(command: str) -> CommandStep:
    return CommandStep(id=SETUP, name="setup", run=literal_template(command), max_retries=0)


def blocked_run(db: Reader, task: Task) -> StepRun | None:
    """The attempt that blocked the task, where one did."""
    return step_runs.get(db, task.id, task.progress.blocked_run_id) if task.progress.blocked_run_id else None


def unfinished_runs(db: Reader, task: Task) -> list[StepRun]:
    """The last attempt of each step at the task's position, where that has not passed."""
    runs = (it for it in step_runs.of_task(db, task.id) if it.step_index == task.progress.current_step)
    last = {
        run.step_id: run for run in runs if run.step_id not in (CHECK, PROVE) and run.step_type != "trial"
    }
    return [it for it in last.values() if not it.passed]


def blocked_step(db: Reader, task: Task, workflow: Workflow) -> Step | None:
    """The step that blocks the task. In a group, that is the member which failed."""
    if task.block_reason is Reason.SETUP_FAILED:
        return replace(setup_step(""), run=task.settings.commands.setup)
    if task.progress.revising:
        return None
    if run := blocked_run(db, task):
        return next((step for step in walk(workflow.steps) if step.id == run.step_id), None)
    if task.follow_up or task.progress.current_step >= task.progress.step_total:
        return None
    return workflow.steps[task.progress.current_step]


def at(workflow: Workflow, index: int, config: Config) -> dict[str, object]:
    """The columns that put a task at the step with this index."""
    step = workflow.steps[index] if index < len(workflow.steps) else None
    return {"current_step": index, **showing(step, config)}


def showing(step: Step | None, config: Config) -> dict[str, object]:
    """The columns with which a list shows a step: its name, and for a loop how far it may go."""
    driver, ceiling = None, None
    if isinstance(step, LoopStep):
        driver, ceiling = "count" if step.count else "for_each", step.count or loop_ceiling(step, config)
    return {"step_name": step.label if step else "", "loop_driver": driver, "loop_ceiling": ceiling}


def loop_ceiling(step: LoopStep, config: Config) -> int:
    return step.max_iterations or config.loop.max_iterations
