"""Finds the checks that a task's workflows declare, and that its steps have not got through."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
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
from vincent.store import owed_checks, projects, step_runs, tasks, visits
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
    runs = _Runs(db, task, worktree)
    owed = [
        UnmetCheck(check_keys.of_owed(it.id), it.invocation, it.may_fail)
        for it in owed_checks.of_task(db, task.id)
    ]
    return [it for top in _steps(db, task) for it in runs.unmet_in(*top)] + owed


def left_by(db: Reader, task: Task, worktree: Path, workflow: Workflow, state: Step) -> list[UnmetCheck]:
    """Those of the state that a machine is about to leave, as its templates stand now."""
    return list(_Runs(db, task, worktree).unmet_in(workflow, task.progress.current_step, state, False))


class _Runs:
    def __init__(self, db: Reader, task: Task, worktree: Path) -> None:
        runs = step_runs.of_task(db, task.id)
        self._history = History(runs)
        self._scene = partial(
            scene_of, task=task, project=projects.get(db, task.project_id), worktree=worktree
        )
        last = {(run.step_index, run.step_id): run for run in runs}
        self._have_run = set(last)
        # What a visit leaves unmet is stored as owed when it ends.
        self._last = {
            at: run for at, run in last.items() if not (run.visit and visits.is_over(db, task.id, run.visit))
        }

    def unmet_in(self, workflow: Workflow, index: int, top: Step, cut_short: bool) -> Iterator[UnmetCheck]:
        for step, holders in _with_holders(top):
            rows = [row for it in (*holders, step) if (row := self._last.get((index, it.id)))]
            if (
                not isinstance(step, ProcessStep | MergeStep | ProveStep)
                or not (step.check or getattr(step, "verify", False))
                or any(row.skip_reason for row in rows)
            ):
                continue
            last = self._last.get((index, step.id))
            loop = Iteration(last.iteration, last.loop_item or "") if last else Iteration()
            moment = Moment(index, loop=loop, results=self._history.results(Place(index)))
            context = self._scene(workflow).context(step, moment)
            was_left_out = cut_short or any(row.state is RunState.SKIPPED for row in rows)
            passed_over = was_left_out and (index, step.id) not in self._have_run
            if _is_unmet(last) if last else passed_over and _would_run((*holders, step), context):
                for phase, check in _checks(with_defaults(step, workflow), context):
                    key = check_keys.of_step(step.id, Place(index, loop=loop), phase)
                    yield UnmetCheck(key, outside(loop, check), getattr(step, "allow_failure", False))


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
