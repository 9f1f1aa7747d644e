"""Runs a machine: one state after another, each as an ordinary step.

Each stay in a state is a visit, with a row of its own. A step sees only the attempts of the visit that it is
in, so it needs to know nothing of machines.
"""

from contextlib import suppress
from dataclasses import dataclass

from vincent.engine.attempts.job import Job
from vincent.engine.attempts.retries import attempts, decide
from vincent.engine.evidence import declared_checks
from vincent.engine.halts import Blocked
from vincent.engine.steps import before_step, conflicts
from vincent.engine.steps.dispatch import perform, run_step
from vincent.engine.tasks import position
from vincent.engine.tasks.history import Place, failure_row
from vincent.engine.workspace import committing
from vincent.model.automation import Visit
from vincent.model.errors import ReasonedError
from vincent.model.reasons import STATE_FAILURES, Reason
from vincent.model.states import RunState
from vincent.model.text import abridged, one_line
from vincent.store import merge_queue, owed_checks, tasks, visits
from vincent.store.database import Transaction
from vincent.workflow.machines import edge, state_of
from vincent.workflow.schema import BranchStep, EndStep, MachineStep, Step, WaitStep, members
from vincent.workflow.templates.errors import TemplateError
from vincent.workflow.templates.template import template


@dataclass(frozen=True)
class _Ending:
    label: str
    goto: str | None
    detail: str = ""


@perform.register
def _perform(machine: MachineStep, job: Job, place: Place) -> None:
    with job.store.read() as db:
        last = visits.latest(db, job.task.id)
    if last and (last.step_index, last.machine) != (place.index, machine.id):
        last = None
    for _ in attempts(job, machine, place, guarded=last is None):
        run = _Run(machine, job, place)
        visit: Visit | None = last if last and last.label is None else run.start(last)
        while visit:
            visit = run.go_through(visit)


@perform.register
def _branch(step: BranchStep, job: Job, place: Place) -> None:
    for _ in attempts(job, step, place):
        goto = next((case.goto for case in step.when if decide(job, step, place, case.if_)), step.else_)
        job.record(step, place, RunState.SUCCEEDED, result=goto, result_summary=f"to {goto}")


class _Run:
    def __init__(self, machine: MachineStep, job: Job, place: Place) -> None:
        self._machine, self._job, self._place = machine, job, place

    def start(self, stopped: Visit | None) -> Visit:
        """Enters the first state. After a retry, that is the one that had no edge, unless it was an end."""
        again = stopped and not isinstance(state_of(self._machine, stopped.state), EndStep)
        state = stopped.state if stopped and again else self._machine.initial
        with self._job.advancing() as tx:
            return self._enter(tx, state, stopped.seq if stopped else 0, 0)

    def go_through(self, visit: Visit) -> Visit | None:
        """Runs the visit's state, and gives the next visit. None once the machine has its own row."""
        job, state = self._job, state_of(self._machine, visit.state)
        if job.history.visit != visit.number:
            job.reload()
        if isinstance(state, EndStep | WaitStep):
            conflicts.close_open_merge(job)
        if isinstance(state, EndStep):
            self._end(visit, state)
            return None
        if visit.counted >= self._machine.max_transitions:
            problem = f"it has made its {self._machine.max_transitions} transitions, and is at {state.id!r}"
            row = failure_row(Reason.LOOP_LIMIT, problem)
            with job.recording(self._machine, self._place, RunState.FAILED, **row) as tx:
                visits.count_anew(tx, visit)
            return None
        before_step.prepare(state, job, self._place)
        ending = self._run(state)
        committing.require_own_branch(job.workspace)
        if ending.label == RunState.SUCCEEDED:
            conflicts.stage_mended(job)
        if ending.goto is None:
            self._stop_without_an_edge(visit, ending)
            return None
        with job.advancing() as tx:
            self._leave(tx, visit, ending)
            merge_queue.leave(tx, job.task)  # A merge that has failed still has its place.
            return self._enter(tx, ending.goto, visit.seq + 1, visit.counted + 1)

    def _leave(self, tx: Transaction, visit: Visit, ending: _Ending) -> None:
        """Closes the visit, and keeps the checks that it has not passed for the next merge."""
        job, state = self._job, state_of(self._machine, visit.state)
        if ending.label in (RunState.FAILED, RunState.SKIPPED) or members(state):
            with suppress(ReasonedError):  # Its template is broken, so nothing could ever run it.
                task = tasks.get(tx, job.task.id)
                for it in declared_checks.left_by(tx, task, job.worktree.path, job.workflow, state):
                    owed_checks.add(tx, job.task.id, it.check, it.may_fail, job.history.newest_id)
        owed_checks.settle(tx, job.task.id)
        visits.leave(tx, job.task, visit, ending.label, ending.goto, ending.detail)

    def _enter(self, tx: Transaction, state_id: str, seq: int, counted: int) -> Visit:
        machine, task_id = self._machine, self._job.task.id
        name = position.state_name(machine, state_of(machine, state_id))
        tasks.update(tx, task_id, step_name=name, by_hand=None)
        return visits.enter(tx, task_id, self._place.index, machine.id, state_id, seq, counted)

    def _run(self, state: Step) -> _Ending:
        """Runs the state until it has ended. Raises Blocked for a failure that has no edge."""
        job, place = self._job, self._place
        if (goto := edge(state, "rejected")) and (rejection := job.history.rejection(state, place)):
            return _Ending("rejected", goto, one_line(rejection.result, 300))
        try:
            run_step(state, job, place)
        except Blocked as blocked:
            if blocked.reason not in STATE_FAILURES or not (goto := edge(state, "failed")):
                raise
            return _Ending("failed", goto, one_line(blocked.cause, 300))
        row = job.history.passed(state, place)
        if isinstance(state, BranchStep):
            goto = row.result if row and row.result else state.else_
            return _Ending("else" if goto == state.else_ else "when", goto)
        label = row.state if row else RunState.SUCCEEDED  # A group has no row.
        goto = edge(state, label, moves_on=label is not RunState.STOPPED)
        return _Ending(label.value, goto, one_line((row and row.failure_message) or "", 300))

    def _stop_without_an_edge(self, visit: Visit, ending: _Ending) -> None:
        if ending.label == RunState.STOPPED:  # As a false condition does anywhere, it ends the run.
            self._stop(visit, ending, RunState.STOPPED, {"result_summary": f"stopped at {visit.state}"})
        else:
            problem = f"its state {visit.state!r} ended as {ending.label}, and has no edge for that"
            self._stop(visit, ending, RunState.FAILED, failure_row(Reason.MACHINE_FAILED, problem))

    def _end(self, visit: Visit, state: EndStep) -> None:
        reason = state.reason
        with suppress(TemplateError):  # It may name a state that this path never reached.
            reason = abridged(template(reason).render(self._job.context(state, self._place)).strip(), 2000)
        said = f"at {state.id!r}: {reason}" if reason else f"at {state.id!r}"
        ending = _Ending(state.status, None, reason)
        if state.status == "failed":
            self._stop(visit, ending, RunState.FAILED, failure_row(Reason.MACHINE_FAILED, f"it ended {said}"))
        else:
            self._stop(visit, ending, RunState.SUCCEEDED, {"result_summary": f"ended {said}"})

    def _stop(self, visit: Visit, ending: _Ending, state: RunState, row: dict[str, object]) -> None:
        job = self._job
        with job.recording(self._machine, self._place, state, result=visit.state, **row) as tx:
            self._leave(tx, visit, ending)
        job.reload()
