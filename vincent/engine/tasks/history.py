"""Reads what a task has done, and so what it does next, from its step runs."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from vincent.model.reasons import Reason
from vincent.model.records import StepRun
from vincent.model.states import RunState
from vincent.process.interrupt import Clock
from vincent.workflow.context import Iteration, LaneFacts
from vincent.workflow.schema import BaseStep, GroupStep, members, walk
from vincent.workflow.templates.values import Unusable

Results = dict[str, Mapping[str, object]]


@dataclass(frozen=True)
class Place:
    """Where in a task a step runs."""

    index: int
    group: GroupStep | None = None
    group_clock: Clock | None = None
    loop: Iteration = field(default_factory=Iteration)
    since: int = 0  # Rows up to this id belong to an earlier visit, and decide nothing.
    conflicts: tuple[str, ...] = ()
    lane: LaneFacts | None = None  # The lane that a fan-out is deciding on.
    metric: Mapping[str, object] | None = None  # What templates read, in a loop that has one.
    aside: bool = False  # The step is not one of the snapshot's own, as a repair is not.


class History:
    """A task's closed step runs, indexed by step, and the results that templates can read.

    `visit` is the one that is under way in a machine. The runs of any other give results, and decide nothing.
    """

    def __init__(self, runs: Iterable[StepRun], visit: int = 0) -> None:
        self.visit = visit
        self._failures: set[Reason | None] = set()
        self.newest_id = 0
        self.newest_state: RunState | None = None
        self._runs: dict[tuple[int, str, int], list[StepRun]] = {}
        self._latest: dict[str, StepRun] = {}
        self._ended: dict[str, list[StepRun]] = {}  # By step id, without those that were cut off.
        self._results: Results = {}
        self._cut: set[str] = set()
        for run in runs:
            self.add(run)

    def add(self, run: StepRun) -> None:
        """Adds a step run that has closed."""
        if run.id > self.newest_id:
            self.newest_id, self.newest_state = run.id, run.state
        self._failures.add(run.failure_reason)
        if is_current := run.visit in (0, self.visit):
            self._runs.setdefault((run.step_index, run.step_id, run.iteration), []).append(run)
        if is_current and run.state is not RunState.INTERRUPTED:
            self._ended.setdefault(run.step_id, []).append(run)
        if run.conversation_id and run.step_type == "agent":  # A reviewer's is never carried on.
            self._latest[run.step_id] = run
        if run.passed or (not is_current and run.state in (RunState.FAILED, RunState.REJECTED)):
            output = json.loads(run.output) if run.output else None
            self._results[run.step_id] = _result(run.state, run.result, run.exit_code, output) | {
                "reason": str(run.failure_reason or "")
            }
            (self._cut.add if run.result_cut else self._cut.discard)(run.step_id)

    def pass_group(self, group: BaseStep) -> None:
        """Records results for a finished group or machine, and for its members that were never reached.

        They have no rows.
        """
        for member in walk(members(group)):
            self._results.setdefault(group.id, _result(RunState.SUCCEEDED))
            self._results.setdefault(member.id, _result(RunState.SKIPPED))

    def leave_group(self, group: GroupStep, ending: str) -> None:
        """Records how a machine's latest visit to a group ended."""
        self._results[group.id] = {
            **self._results.get(group.id, _result(RunState.SUCCEEDED)),
            "status": ending,
        }
        self.pass_group(group)

    def runs(self, step: BaseStep, place: Place) -> list[StepRun]:
        return self._runs.get((place.index, step.id, place.loop.index), [])

    def passed(self, step: BaseStep, place: Place) -> StepRun | None:
        return next(
            (it for it in reversed(self.runs(step, place)) if it.passed and it.id > place.since), None
        )

    def failures(self, step: BaseStep, place: Place, floor: int = 0) -> list[StepRun]:
        floor = max(floor, place.since)
        return [run for run in self.runs(step, place) if run.state is RunState.FAILED and run.id > floor]

    def rejection(self, gate: BaseStep, place: Place) -> StepRun | None:
        """The gate's last run, if a person rejected it."""
        return next((it for it in self.runs(gate, place)[-1:] if it.failure_reason is Reason.REJECTED), None)

    def ended_after(self, step_id: str, run_id: int) -> list[StepRun]:
        """The step's attempts after this run that ended by themselves, wherever in the task they ran."""
        return [run for run in self._ended.get(step_id, ()) if run.id > run_id]

    def has_worked_beyond(self, index: int, run_id: int) -> bool:
        """Whether a later step than this has run since that run, as a follow-up of a cancelled task does."""
        later = (runs[-1] for at, runs in self._runs.items() if at[0] > index)
        return any(run.id > run_id and run.step_type in ("agent", "command") for run in later)

    def has_failed_with(self, reason: Reason) -> bool:
        return reason in self._failures

    def time_spent(self, group: GroupStep, index: int, floor: int) -> float:
        ids = {member.id for member in group.steps}
        runs = (
            run for (at, name, _), runs in self._runs.items() if at == index and name in ids for run in runs
        )
        return sum((run.duration_ms or 0) - run.input_wait_ms for run in runs if run.id > floor) / 1000

    def last_conversation(self, step_id: str | None = None) -> StepRun | None:
        """The latest run that has a conversation, of one step or of the whole task."""
        if step_id:
            return self._latest.get(step_id)
        return max(self._latest.copy().values(), key=lambda run: run.id, default=None)

    def results(self, place: Place) -> Results:
        results = self._results.copy()
        for sibling in place.group.steps if place.group and place.group.kind == "parallel" else ():
            results.pop(sibling.id, None)
        return results

    def whole_results(self) -> Results:
        """The results, with each one that was cut made unusable.

        `for_each` would otherwise lose items without a word.
        """
        why = "the result of step {!r} was cut to its last 200 lines or 64 KiB, so items are missing"
        cut = {name: {**self._results[name], "result": Unusable(why.format(name))} for name in self._cut}
        return {**self._results, **cut}


def row_for(step: BaseStep, place: Place, attempt: int) -> dict[str, object]:
    """The columns that say which attempt a row is."""
    return {
        "step_index": place.index,
        "step_id": step.id,
        "step_name": step.label,
        "step_type": step.kind,
        "attempt": attempt,
        "iteration": place.loop.index,
        "loop_item": place.loop.item or None,
    }


def failure_row(reason: Reason, message: str) -> dict[str, object]:
    """The columns of a failure that ran nothing."""
    return {"failure_reason": reason, "failure_message": message, "result_summary": message}


def _result(
    status: RunState, result: str = "", exit_code: int | None = None, output: object = None
) -> dict[str, object]:
    return {
        "reason": "",
        "status": status.value,
        "result": result,
        "exit_code": exit_code or 0,
        "output": {} if output is None else output,
    }
