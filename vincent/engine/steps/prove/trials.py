"""Runs checks on constructed trees, in a throwaway checkout that is made when it is first needed."""

import errno
import os
import re
import shutil
import signal
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from vincent.engine.attempts import shell
from vincent.engine.attempts.attempt import Attempt
from vincent.engine.attempts.job import Job
from vincent.engine.evidence import required_checks
from vincent.engine.workspace import teardown, throwaway
from vincent.git.trial_checkout import TrialCheckout
from vincent.model.errors import ReasonedError
from vincent.model.evidence import Invocation
from vincent.model.proof import Trial, TrialName, TrialOutcome
from vincent.model.reasons import Reason
from vincent.model.records import ProjectCommands
from vincent.model.text import last_bytes, literal_template
from vincent.model.units import KIB, MIB
from vincent.process.interrupt import GRACE
from vincent.process.process_tree import ProcessTree, new_marker
from vincent.store import queue
from vincent.workflow.schema import TrialStep

OUTPUT_BYTES = 2 * KIB
# A check that something else has killed, as for want of memory, has said nothing about the tree.
_KILLED = {code for number in (signal.SIGKILL, signal.SIGTERM) for code in (-number, 128 + number)}
# Make and cargo only say so.
_SAYS_KILLED = re.compile(r"\bKilled(?:: 9)?$|\bSIGKILL\b|\bError 137$", re.MULTILINE)
_FULL_BELOW = MIB


class NoAnswerError(Exception):
    """The proof cannot go on, for the reason in the message."""

    def __init__(self, reason: str, output: str = "") -> None:
        super().__init__(reason)
        self.output = output


class Trials:
    """The trials of one proof. Its checkout lasts until `held` ends."""

    def __init__(
        self,
        parent: Attempt,
        held: ExitStack,
        tree: str,
        checks: Sequence[Invocation],
        commands: ProjectCommands,
        earlier: Iterable[Trial],
    ) -> None:
        self.made: list[Trial] = []
        self._parent, self._held, self._tree = parent, held, tree
        self._checks, self._commands = checks, commands
        self._known = {it.run_id: it for it in earlier if it.answered}
        self._ready: tuple[Job, TrialCheckout] | None = None

    @property
    def directory(self) -> Path | None:
        return self._ready[0].worktree.path if self._ready else None

    @property
    def have_drifted(self) -> bool:
        return self._ready is not None and self._ready[1].has_drifted()

    def run(self, name: TrialName, tree: str, *, label: str = "", timeout: float | None = None) -> Trial:
        """Runs the checks on the tree, unless that has been done. A repeated name gets another run."""
        used = {it.run_id for it in self.made if it.name == name}
        known = next((it for it in self._known.values() if it.tree == tree and it.run_id not in used), None)
        trial = replace(known, name=name) if known else self._run(name, tree, label, timeout)
        self.made.append(trial)
        if trial.answered:
            self._known[trial.run_id] = trial
        return trial

    def _run(self, name: TrialName, tree: str, label: str, timeout: float | None) -> Trial:
        job, checkout = self._ready = self._ready or self._prepare()
        checkout.switch_to(tree)
        attempt, began = self._attempt(job, name, label or name.replace("_", " ")), time.monotonic()
        outcome: TrialOutcome = "unavailable"
        with attempt.opened():
            try:
                outcome = self._run_checks(attempt, began + timeout if timeout else None)
            finally:
                if _is_full(job):  # Not even its own row could be written.
                    checkout.remove_leftovers()
            attempt.outcome.summary = f"the check {'passes' if outcome == 'passed' else 'fails'}"
        seconds, row = time.monotonic() - began, job.history.runs(attempt.step, attempt.place)[-1]
        job.processes.stop(GRACE[None], attempt.run_id)  # Or a server that it left would answer for the next.
        output = "" if outcome == "passed" else f"{attempt.outcome.output}\n{row.failure_message or ''}"
        return Trial(
            name=name,
            tree=tree,
            outcome="timed_out" if row.failure_reason is Reason.TIMEOUT else outcome,
            exit_code=row.check_exit_code if row.failure_reason is None else None,
            duration_s=round(seconds, 3),
            task_id=job.task.id,
            run_id=attempt.run_id,
            output=last_bytes(output.strip(), OUTPUT_BYTES),
        )

    def _run_checks(self, attempt: Attempt, deadline: float | None) -> TrialOutcome:
        """Stops at the first that fails. Raises ReasonedError if one gives no answer."""
        for check in self._checks:
            check = required_checks.pointed_at(attempt.job.workspace, check, str(attempt.job.worktree.path))
            if deadline:
                own = check.timeout or attempt.config.defaults.command_timeout
                check = replace(check, timeout=max(min(own, round(deadline - time.monotonic())), 1))
            try:
                shell.run_as_trial(attempt, check)
            except ReasonedError as error:
                output, code = attempt.outcome.output, attempt.outcome.exit_codes.get("check")
                killed = code in _KILLED or _SAYS_KILLED.search(output[-200:])
                no_room = os.strerror(errno.ENOSPC) in output or _is_full(attempt.job)
                if error.reason is not Reason.CHECK_FAILED or killed or no_room:
                    raise
                return "failed"
        return "passed"

    def _prepare(self) -> tuple[Job, TrialCheckout]:
        job, held = self._parent.job, self._held
        git = held.enter_context(throwaway.like_a_worktree(job.workspace, self._tree))
        job, task = job.working_in(git), job.task
        job.task = replace(
            task,
            worktree=replace(task.worktree, port=held.enter_context(_own_port(job))),
            settings=replace(task.settings, commands=self._commands),
        )
        setup = self._attempt(job, "setup", "setup", self._commands.setup)
        held.callback(self._clear_up, setup)
        if self._commands.setup.strip():
            self._set_up(setup)
        sandboxed = job.workspace.task().worktree.confined_by is not None
        return job, TrialCheckout(git, self._tree, None if sandboxed else job.workspace.git)

    def _set_up(self, attempt: Attempt) -> None:
        assert isinstance(attempt.step, TrialStep)
        with attempt.opened():
            shell.run_command(attempt, shell.command_of(attempt, attempt.step))
            attempt.outcome.result, attempt.outcome.summary = "", "done"
        if failure := attempt.job.history.runs(attempt.step, attempt.place)[-1].failure_message:
            output = last_bytes(attempt.outcome.output, OUTPUT_BYTES)
            raise NoAnswerError(f"the project's setup failed in a fresh checkout: {failure}", output)

    def _clear_up(self, setup: Attempt) -> None:
        """Runs the teardown, unless the daemon is stopping, and ends what the setup left running."""
        job = setup.job
        if self._commands.teardown.strip() and job.interrupt.reason is not Reason.INTERRUPTED:
            processes = ProcessTree(new_marker())
            if problem := teardown.tear_down(job.services, job.project, job.task, processes, job.worktree):
                self._parent.warn(f"after the trials, {problem}")
        for run in job.history.runs(setup.step, setup.place)[setup.number - 1 :]:
            job.processes.stop(GRACE[job.interrupt.reason], run.id)

    def _attempt(self, job: Job, name: str, label: str, command: str = "") -> Attempt:
        step = TrialStep(
            id=f"__trial.{name}", name=f"trial: {label}", run=literal_template(command), allow_failure=True
        )
        return Attempt(job, step, replace(self._parent.place, aside=True), last_try=True)


def _is_full(job: Job) -> bool:
    return shutil.disk_usage(job.services.paths.reviews).free < _FULL_BELOW


@contextmanager
def _own_port(job: Job) -> Iterator[int | None]:
    reserved = job.services.trial_ports
    with job.store.write(sync=False) as tx:
        if port := queue.free_port(tx, reserved.copy()):
            reserved.add(port)
    try:
        yield port
    finally:
        reserved.discard(port or 0)
