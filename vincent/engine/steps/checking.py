"""Runs or proves a task's checks because a person asked, and returns the task to where it was."""

from dataclasses import dataclass
from functools import partial

from vincent.engine.attempts import checks
from vincent.engine.attempts.attempt import Attempt
from vincent.engine.attempts.job import Job
from vincent.engine.attempts.retries import attempts
from vincent.engine.evidence import check_keys, invocations, required_checks
from vincent.engine.halts import Blocked, Halt, Requeue
from vincent.engine.steps.prove import proving, unasked
from vincent.engine.tasks import position, revisions
from vincent.engine.tasks.history import Place, failure_row, row_for
from vincent.model.proof import Proof, ProofRequest
from vincent.model.states import SETTLED, Move, RunState, State
from vincent.model.task import Checking, Task
from vincent.model.text import abridged, literal_template
from vincent.settings.paths import Paths
from vincent.store import step_runs, tasks, verifications
from vincent.store.database import Transaction
from vincent.workflow.schema import CommandStep


def _step() -> CommandStep:
    return CommandStep(id=position.CHECK, name="check", run=":", max_retries=0)


def run(job: Job, asked: Checking) -> None:
    if asked.proof:
        unasked.as_a_row(job, partial(_prove, asked.proof))
        return
    place = Place(job.task.progress.current_step, since=asked.after_run_id, aside=True)
    for attempt in attempts(job, _step(), place):
        with attempt.opened():
            checks.pass_all(attempt, wanted := required_checks.all_so_far(job.workspace, with_project=True))
            attempt.outcome.summary = f"passed: {abridged('; '.join(it.text for it in wanted), 1000)}"


def _prove(request: ProofRequest, attempt: Attempt) -> Proof:
    given = request.check.strip() and invocations.prepare(literal_template(request.check), {}, None)
    with attempt.job.store.read() as db:
        known = verifications.latest_of(db, attempt.job.task.id, given) if given else None
    checks = {given: known.key if known else check_keys.of_proof(given)} if given else None
    proof = proving.prove(attempt, proving.Wanted(checks=checks, hunks=request.hunks))
    if given and not known:  # It was only for this proof, and does not become one that a merge requires.
        with attempt.job.store.write() as tx:
            verifications.withdraw_run(tx, attempt.job.task.id, attempt.run_id)
    return proof


@dataclass
class Checked(Halt):
    """Returns a task to the state that it had. A `failure` is recorded, and blocks nothing."""

    paths: Paths
    failure: Blocked | None = None

    def record(self, tx: Transaction, task: Task) -> None:
        back = task.checking
        assert back
        if self.failure and not (
            self.failure.run_id and step_runs.get(tx, task.id, self.failure.run_id).step_id == position.CHECK
        ):
            _record_failure(tx, task, self.failure)
        tasks.update(tx, task.id, checking=None)
        if back.returns_to in SETTLED:
            task = tasks.move(tx, task.id, Move.FINISH, back.returns_to, finished_at=back.finished_at)
        elif back.block_reason:
            task = tasks.move(
                tx, task.id, Move.BLOCK, block_reason=back.block_reason, block_message=back.block_message
            )
        elif back.returns_to is State.PAUSED:
            tasks.move(tx, task.id, Move.REQUEUE, State.PAUSED)
        else:  # Its next job opens the gate again.
            Requeue().record(tx, task)
        if back.then_revises and task.state in revisions.BEGINS_FROM:
            revisions.begin(tx, self.paths, task)


def _record_failure(tx: Transaction, task: Task, failure: Blocked) -> None:
    """Gives the check a row, when something kept it from starting."""
    index = task.progress.current_step
    row = row_for(_step(), Place(index), step_runs.next_attempt(tx, task.id, index, position.CHECK))
    step_runs.record(tx, task, RunState.FAILED, **row, **failure_row(failure.reason, failure.cause))
