"""Runs a loop that has a metric. A pass that beats the best is committed, and any other is undone.

Each pass is judged in an attempt of its own, whose row holds the sample. A pass with a sample is over.
"""

import json
import re
import statistics
from collections.abc import Iterable
from dataclasses import replace

from vincent.engine.attempts import shell
from vincent.engine.attempts.attempt import Attempt
from vincent.engine.attempts.job import Job
from vincent.engine.attempts.retries import attempts
from vincent.engine.halts import Blocked
from vincent.engine.steps.dispatch import run_members
from vincent.engine.tasks import position, samples
from vincent.engine.tasks.history import Place
from vincent.engine.workspace import committing, measuring
from vincent.git import trees
from vincent.model import shapes
from vincent.model.automation import Sample
from vincent.model.errors import ReasonedError
from vincent.model.evidence import Checkpoint
from vincent.model.reasons import OWN_FAILURES, Reason
from vincent.model.records import SteerKind, StepRun
from vincent.model.states import RunState
from vincent.model.text import last_bytes, one_line
from vincent.model.units import KIB
from vincent.store import events, steers, step_runs, verifications
from vincent.store.database import Transaction
from vincent.store.table import encode
from vincent.workflow import metrics
from vincent.workflow.context import Iteration
from vincent.workflow.resolution import with_defaults
from vincent.workflow.schema import BreakStep, LoopStep, Metric


class Improving:
    def __init__(self, loop: LoopStep, metric: Metric, job: Job, place: Place) -> None:
        self._loop, self._metric, self._job, self._place = loop, metric, job, place
        self._step = with_defaults(samples.measure_step(loop, metric), job.workflow)
        self._samples: list[Sample] = []
        self._judged_by = 0  # The run that holds the latest sample.

    def run(self, passes: Iterable[Place]) -> None:
        if not self._recall(0):
            self._judge(Iteration(), "")
        ended = "it has made all of its passes"
        for here in passes:
            if why := self._reason_to_stop():
                ended = why
                break
            if not self._recall(here.loop.index):
                overran = here.group_clock is not None and here.group_clock.remaining() <= 0
                if overran and not self._runs_of(here):
                    ended = "its time is up"
                    break
                self._judge(here.loop, self._try(replace(here, metric=self._facts())))
            if self._broke_off(here):
                ended = "a break has ended it"
                break
        self._conclude(self._reason_to_stop() or ended)

    @property
    def _best(self) -> Sample:
        return next(it for it in reversed(self._samples) if it.kept)

    def _facts(self) -> dict[str, object]:
        return samples.facts(self._metric, self._samples)

    def _reason_to_stop(self) -> str | None:
        assert self._best.value is not None
        if metrics.reaches_target(self._metric, self._best.value):
            return "it has reached its target"
        without_gain = self._samples[-1].iteration - self._best.iteration
        return (
            f"{without_gain} passes have brought no gain" if without_gain >= self._metric.patience else None
        )

    def _recall(self, iteration: int) -> bool:
        """Takes in the pass's sample, if it has one."""
        runs = self._job.history.runs(self._step, Place(self._place.index, loop=Iteration(iteration)))
        if run := next((it for it in runs if it.output), None):
            self._samples.append(samples.of_run(run))
            self._judged_by = run.id
        return run is not None

    def _runs_of(self, here: Place) -> list[StepRun]:
        return [run for member in self._loop.steps for run in self._job.history.runs(member, here)]

    def _broke_off(self, here: Place) -> bool:
        breaks = (self._job.history.passed(it, here) for it in self._loop.steps if isinstance(it, BreakStep))
        return any(row and row.state is RunState.STOPPED for row in breaks)

    def _try(self, here: Place) -> str:
        """Runs the body. Gives why the pass has failed, or nothing if it has not."""
        try:
            run_members(self._loop, self._job, here)
        except Blocked as blocked:
            of_an_agent = any(it.id == blocked.run_id and it.agent for it in self._runs_of(here))
            spoils = (Reason.CHECK_FAILED, Reason.TIMEOUT, *(() if of_an_agent else (Reason.NONZERO_EXIT,)))
            # Any other failure, such as an agent that cannot run, says nothing about the pass's idea.
            if blocked.reason not in spoils or self._holds_a_persons_work():
                raise
            return one_line(blocked.cause, 500)
        red = (it for it in self._runs_of(here) if it.passed and it.failure_reason is Reason.CHECK_FAILED)
        return next((f"The check of step {it.step_id!r} failed" for it in red), "")

    def _holds_a_persons_work(self) -> bool:
        """Whether a person has changed the files, or had them changed, since the last sample."""
        history, since = self._job.history, self._judged_by
        asked_for = (history.ended_after(it, since) for it in (position.REPAIR, position.REVISE))
        followed_up = history.has_worked_beyond(self._place.index, since)
        return self._job.task.worktree.edited_after >= since or followed_up or any(asked_for)

    def _judge(self, iteration: Iteration, failure: str) -> None:
        place = Place(self._place.index, loop=iteration, aside=self._place.aside)
        for attempt in attempts(self._job, self._step, place):
            with attempt.opened():
                self._measure_and_decide(attempt, failure)
        self._recall(iteration.index)

    def _measure_and_decide(self, attempt: Attempt, failure: str) -> None:
        workspace = self._job.workspace
        # Work in a nested repository could be neither kept nor undone.
        committing.require_no_nested_work(workspace.git, workspace.setup_files())
        sample = self._sample(attempt, failure)
        if sample.kept and self._commit_changes_files(sample):
            sample = self._sample(attempt, failure)
        if sample.kept:
            self._keep(attempt, replace(sample, commit=workspace.head()))
        else:
            self._undo(attempt, replace(sample, commit=self._best.commit))

    def _sample(self, attempt: Attempt, failure: str) -> Sample:
        """Measures the files, and says whether they are to be kept."""
        iteration = attempt.place.loop.index
        must_keep = iteration == 0 or self._holds_a_persons_work()
        values: tuple[float, ...] = ()
        unit = self._samples[0].unit if self._samples else ""
        try:
            if must_keep or not failure:
                values, unit = self._measure(attempt, unit)
        except ReasonedError as error:
            if must_keep or error.reason not in OWN_FAILURES or self._job.interrupt.reason:
                raise
            failure = f"The metric failed: {one_line(str(error), 500)}"
        value = metrics.rounded(statistics.median(values)) if values else None
        said = [it.result for it in self._runs_of(attempt.place) if it.step_type == "agent" and it.result]
        tried = last_bytes(said[-1], KIB) if said else ""
        sample = Sample(iteration, value, values, unit, why=failure or "no gain", tried=tried)
        if iteration == 0:
            return replace(sample, kept=True, why="the start")
        if value is not None and not failure and metrics.beats(self._metric, value, self._best.value or 0):
            return replace(sample, kept=True, why="better")
        return replace(sample, kept=True, why="it holds a person's changes") if must_keep else sample

    def _measure(self, attempt: Attempt, unit: str) -> tuple[tuple[float, ...], str]:
        command, values = shell.command_of(attempt, self._step), []
        with measuring.files_unchanged(self._job.workspace, attempt.warn):
            for _ in range(self._metric.samples):
                shell.run_command(attempt, command)
                value, unit = metrics.last_number(attempt.outcome.result, unit)
                values.append(value)
        return tuple(values), unit

    def _commit_changes_files(self, sample: Sample) -> bool:
        """Commits the pass, and gives whether a hook has rewritten what was measured."""
        job = self._job
        about = f"Pass {sample.iteration}." if sample.iteration else "Before the first pass."
        measured = job.workspace.checkpoint(Checkpoint.UNLISTED).tree
        committing.commit(job.workspace, job.commit_message(f"{job.task.title}\n\n{about}"))
        return job.workspace.checkpoint(Checkpoint.UNLISTED).tree != measured

    def _keep(self, attempt: Attempt, kept: Sample) -> None:
        job = self._job
        if kept.iteration:
            command = shell.command_of(attempt, self._step)
            words = re.findall(r"[\w./-]+", " ".join([command.text, *command.values.values()]))
            named = {it.removeprefix("./") for it in words}
            changed = trees.changes(job.worktree, self._best.commit, kept.commit)
            kept = replace(kept, suspect=tuple(sorted(named & changed.keys())))
        with job.store.write() as tx:
            self._store(tx, attempt, kept)
            # A request for changes is left for after the loop, where its result is checked and stays.
            began = max((it.id for it in self._runs_of(attempt.place) if it.agent and it.passed), default=0)
            told = steers.of_task(tx, job.task.id, SteerKind.STEER, SteerKind.NOTICE)
            steers.remove(tx, [it.id for it in told if it.after_run_id <= began and began])

    def _undo(self, attempt: Attempt, sample: Sample) -> None:
        with measuring.back_to(self._job.workspace, sample.commit, attempt.run_id) as (tx, kept, best):
            verifications.withdraw(tx, self._job.task.id, after=replace(best, run_id=self._judged_by))
            self._store(tx, attempt, replace(sample, checkpoint=kept.sha if kept.tree != best.tree else ""))

    def _store(self, tx: Transaction, attempt: Attempt, sample: Sample) -> None:
        outcome, number = attempt.outcome, "" if sample.value is None else f"{sample.value:.12g}"
        data = shapes.to_data(sample, defaults=True)
        outcome.result, outcome.typed = number, data
        outcome.summary = f"{number or 'no number'}, {'kept' if sample.kept else 'undone'}: {sample.why}"
        step_runs.update(tx, attempt.run_id, output=encode(outcome.typed))
        payload = {"step_id": self._loop.id, "run_id": attempt.run_id, **data}
        events.append_for(tx, self._job.task, "metric.sample", payload)

    def _conclude(self, why: str) -> None:
        first, best = self._samples[0].value, self._best.value
        assert best is not None
        output = {
            **self._facts(),
            "reached": metrics.reaches_target(self._metric, best),
            "improved": metrics.beats(self._metric, best, first or 0),
        }
        said = {"result": f"{best:.12g}", "result_summary": f"from {first:.12g} to {best:.12g}; {why}"}
        self._job.record(self._loop, self._place, RunState.SUCCEEDED, **said, output=json.dumps(output))
