"""Finds the checks that a task's workflows declare, and that its steps have not got through."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from vincent.engine.evidence import check_keys, invocations
from vincent.engine.evidence.invocations import outside
from vincent.engine.tasks.history import History, Place
from vincent.engine.tasks.template_facts import scene_of
from vincent.model.errors import ReasonedError
from vincent.model.evidence import Invocation
from vincent.model.reasons import Reason
from vincent.model.records import StepRun
from vincent.model.states import RunState, State
from vincent.model.task import Task
from vincent.store import projects, step_runs, tasks
from vincent.store.database import Reader
from vincent.workflow.context import Iteration, Moment
from vincent.workflow.loading import from_snapshot
from vincent.workflow.resolution import with_defaults
from vincent.workflow.schema import (
    CommandStep,
    MachineStep,
    MergeStep,
    ProcessStep,
    ProveStep,
    Step,
    Workflow,
    members,
)
from vincent.workflow.templates.errors import TemplateError
from vincent.workflow.templates.template import Context, holds


@dataclass(frozen=True)
class UnmetCheck:
    key: str
    check: Invocation
    may_fail: bool  # Its step has `allow_failure`.


def unmet(db: Reader, task: Task, worktree: Path) -> list[UnmetCheck]:
    """The checks of the steps that failed, or that a skip or a cancel passed over. They run in `worktree`."""
    runs = step_runs.of_task(db, task.id)
    history, project = History(runs), projects.get(db, task.project_id)
    last_runs = {(run.step_index, run.step_id): run for run in runs}
    found = []
    for workflow, index, top, cut_short in _steps(db, task):
        scene = scene_of(workflow, task, project, worktree)
        for step, holders in _with_holders(top):
            rows = [row for it in (*holders, step) if (row := last_runs.get((index, it.id)))]
            if any(row.skip_reason for row in rows):
                continue
            if not isinstance(step, ProcessStep | MergeStep | ProveStep) or not (
                step.check or getattr(step, "verify", False)
            ):
                continue
            last = last_runs.get((index, step.id))
            loop = Iteration(last.iteration, last.loop_item or "") if last else Iteration()
            context = scene.context(step, Moment(index, loop=loop, results=history.results(Place(index))))
            was_skipped = any(row.state is RunState.SKIPPED for row in rows)
            passed_over = not last and (cut_short or was_skipped) and _would_run((*holders, step), context)
            if passed_over or (last and _is_unmet(last)):
                for phase, check in _checks(with_defaults(step, workflow), context):
                    key = check_keys.of_step(step.id, Place(index, loop=loop), phase)
                    found.append(UnmetCheck(key, outside(loop, check), getattr(step, "allow_failure", False)))
    return found


def _with_holders(step: Step, holders: tuple[Step, ...] = ()) -> Iterator[tuple[Step, tuple[Step, ...]]]:
    """The step and its members, each with the groups and the machine that it is in."""
    yield step, holders
    for member in members(step):
        yield from _with_holders(member, (*holders, step))


def _steps(db: Reader, task: Task) -> Iterator[tuple[Workflow, int, Step, bool]]:
    """Each top-level step that the task has left behind, its index, and whether the task ended before it."""
    workflow, back = from_snapshot(tasks.snapshot(db, task.id)), task.follow_up
    reached = back.returns_to_step if back else task.progress.current_step
    for index, step in enumerate(workflow.steps):
        if index < reached or task.ended_as is State.ABORTED:
            yield workflow, index, step, index >= reached
        elif index == reached and isinstance(step, MachineStep):  # It leaves states behind as it goes.
            yield workflow, index, step, False
    for index, text in tasks.unfinished_rounds(db, task.id).items():
        workflow = from_snapshot(text)
        yield from ((workflow, index, step, True) for step in workflow.steps)
    if back and back.workflow_yaml:
        workflow = from_snapshot(back.workflow_yaml)
        yield from ((workflow, task.progress.current_step, step, False) for step in workflow.steps)


def _is_unmet(last: StepRun) -> bool:
    return last.state is not RunState.SUCCEEDED and not last.skip_reason


def _would_run(steps: tuple[Step, ...], context: Context) -> bool:
    """Whether the step's guards hold.

    One that cannot be decided counts as false, since it needs a result that never came.
    """
    guards = [it.if_ for step in steps for it in (step, *step.included)]
    try:
        return all(holds(guard, context) for guard in guards if guard)
    except TemplateError:
        return False


def _checks(step: ProcessStep | MergeStep | ProveStep, context: Context) -> Iterator[tuple[str, Invocation]]:
    try:
        if isinstance(step, CommandStep) and step.verify:
            yield "run", invocations.prepare(step.run, context, step.timeout, step.shell, step.env)
        if check := invocations.check_in(context, step):
            yield "check", check
    except TemplateError as error:
        message = f"the check of step {step.id!r} has yet to pass, and cannot be run: {error}"
        raise ReasonedError(Reason.TEMPLATE_ERROR, message) from error
