"""Reads which workflow and step a task is at, and gives the columns that record a new position."""

from dataclasses import replace

from vincent.engine.tasks import samples
from vincent.engine.tasks.history import History
from vincent.model.reasons import Reason
from vincent.model.records import AgentChoice, StepRun
from vincent.model.task import Task
from vincent.model.text import literal_template
from vincent.settings.config import Config
from vincent.store import step_runs, tasks, visits
from vincent.store.database import Reader
from vincent.workflow.loading import from_snapshot
from vincent.workflow.resolution import loop_ceiling, overlay
from vincent.workflow.schema import CommandStep, GroupStep, LoopStep, MachineStep, Step, Workflow, walk

SETUP, REPAIR, REVISE, CHECK, FOLLOW_UP = "__setup", "__repair", "__revise", "__check", "follow_up"
PROVE, NEEDS = "__prove", "__needs"
REVISION_NAME = "revise"


def workflow_of(db: Reader, task: Task) -> Workflow:
    """The workflow that the task is running: its snapshot, or that of its follow-up."""
    if task.follow_up and task.follow_up.workflow_yaml:
        return from_snapshot(task.follow_up.workflow_yaml)
    own = from_snapshot(tasks.snapshot(db, task.id))
    return replace(own, steps=()) if task.follow_up else own


def history_of(db: Reader, task: Task, workflow: Workflow) -> History:
    """What the task has done, with the results of the groups and the machines that it has left behind."""
    index, visit = task.progress.current_step, visits.open_at(db, task.id, task.progress.current_step)
    history = History(step_runs.of_task(db, task.id), visit.number if visit else 0)
    for number, step in enumerate(workflow.steps):
        own_index = index if task.follow_up else number
        for state in step.states if isinstance(step, MachineStep) else ():
            if isinstance(state, GroupStep) and (
                ending := visits.last_ending(db, task.id, own_index, step.id, state.id)
            ):
                history.leave_group(state, ending)
        if own_index < index:
            history.pass_group(step)
    return history


def step_at(db: Reader, task: Task, workflow: Workflow) -> Step | None:
    """The step that the task is at, or in a machine the state. Outside one, a follow-up has none."""
    index = task.progress.current_step
    if visit := visits.open_at(db, task.id, index):
        return next((step for step in walk(workflow.steps) if step.id == visit.state), None)
    return None if task.follow_up or index >= task.progress.step_total else workflow.steps[index]


def choice(task: Task) -> AgentChoice:
    """The task's choice of agent, model and effort. That of its follow-up comes first."""
    return overlay(task.follow_up or AgentChoice(), task.settings.choice)


def is_revision(run: StepRun) -> bool:
    """Whether the attempt made changes that a person asked for."""
    return run.step_id in (REVISE, REPAIR, FOLLOW_UP) and run.step_name == REVISION_NAME


def setup_step(command: str) -> CommandStep:
    return CommandStep(id=SETUP, name="setup", run=literal_template(command), max_retries=0)


def needs_step() -> CommandStep:
    """How a lane takes in the work of the lanes that it needs."""
    return CommandStep(id=NEEDS, name="needs", run="", max_retries=0)


def blocked_run(db: Reader, task: Task) -> StepRun | None:
    """The attempt that blocked the task, where one did."""
    return step_runs.get(db, task.id, task.progress.blocked_run_id) if task.progress.blocked_run_id else None


def unfinished_runs(db: Reader, task: Task) -> list[StepRun]:
    """The last attempt of each step at the task's position, where that has not passed."""
    index = task.progress.current_step
    visit = visits.open_at(db, task.id, index)
    runs = (
        it
        for it in step_runs.of_task(db, task.id)
        if it.step_index == index and it.visit in (0, visit and visit.number)
    )
    last = {
        run.step_id: run
        for run in runs
        if run.step_id not in (CHECK, PROVE) and run.step_type not in ("trial", "machine")
    }
    return [it for it in last.values() if not it.passed]


def blocked_step(db: Reader, task: Task, workflow: Workflow) -> Step | None:
    """The step that blocks the task. In a group, that is the member which failed."""
    if task.block_reason is Reason.SETUP_FAILED:
        return replace(setup_step(""), run=task.settings.commands.setup)
    if task.progress.revising:
        return None
    if run := blocked_run(db, task):
        loops = (it for it in walk(workflow.steps) if isinstance(it, LoopStep))
        measures = (samples.measure_step(it, it.metric) for it in loops if it.metric)
        return next((step for step in (*walk(workflow.steps), *measures) if step.id == run.step_id), None)
    return step_at(db, task, workflow)


def at(workflow: Workflow, index: int, config: Config) -> dict[str, object]:
    """The columns that put a task at the step with this index."""
    step = workflow.steps[index] if index < len(workflow.steps) else None
    return {"current_step": index, **showing(step, config)}


def state_name(machine: Step, state: Step) -> str:
    """What a list shows as the step of a task that is in a machine."""
    return f"{machine.label}: {state.label}"


def showing(step: Step | None, config: Config) -> dict[str, object]:
    """The columns with which a list shows a step: its name, and for a loop how far it may go."""
    driver, ceiling = None, None
    if isinstance(step, LoopStep):
        driver = "metric" if step.metric else "count" if step.count else "for_each"
        ceiling = step.count or loop_ceiling(step, config)
    return {"step_name": step.label if step else "", "loop_driver": driver, "loop_ceiling": ceiling}
