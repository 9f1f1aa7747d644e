"""Proves a task that has no `prove` step: that of `vincent run`, or a lane that is ranked by verdict.

Such a proof is only reported, and stops nothing.
"""

from collections.abc import Callable
from dataclasses import replace

from vincent.engine.attempts.attempt import Attempt
from vincent.engine.attempts.job import Job
from vincent.engine.evidence import proofs, required_checks, verification
from vincent.engine.halts import Blocked
from vincent.engine.steps.prove import proving
from vincent.engine.tasks import lanes, position, sources
from vincent.engine.tasks.history import Place
from vincent.engine.tasks.requests import RunRequest
from vincent.engine.workspace import content
from vincent.model.proof import Proof
from vincent.model.reasons import Reason
from vincent.model.text import sentence
from vincent.store import step_runs, verifications
from vincent.store.database import Reader
from vincent.workflow.schema import ProveStep

_QUICK_SECONDS = 120.0


def prove_if_due(job: Job) -> None:
    """Proves the checks that have passed. Only for --prove does another run, which may change the files."""
    workspace = job.workspace
    if not _is_due(job) or proofs.about_present_change(workspace):
        return
    tree = content.now(workspace).tree
    every = required_checks.to_prove(workspace, tree)
    with job.store.read() as db:
        passed = {it: key for it, key in every.items() if verification.stands(db, job.task.id, it, tree)}
        insists = _request(db, job).prove
    if passed or insists:
        wanted = proving.Wanted(checks=None if insists else passed)
        as_a_row(job, lambda attempt: proving.prove(attempt, wanted))


def with_baseline(job: Job, blocked: Blocked) -> Blocked:
    """The block, saying whether the base is red too if it is on the check of a run that would be proved."""
    if blocked.reason is not Reason.CHECK_FAILED or not blocked.run_id or job.task.lane or not _is_due(job):
        return blocked
    with job.store.read() as db:
        if step_runs.get(db, job.task.id, blocked.run_id).step_id != "run":
            return blocked
    proof = as_a_row(job, lambda attempt: proving.prove(attempt, proving.Wanted(just_failed=True)))
    if not (proof and proof.found.verdict == "failed"):
        return blocked
    return replace(
        blocked, cause=f"{sentence(blocked.cause)} {proof.found.summary.rpartition('` fails. ')[2]}"
    )


def as_a_row(job: Job, make: Callable[[Attempt], Proof]) -> Proof | None:
    """Makes a proof in a row that is no step of the workflow. None if even the files could not be read."""
    job.stop_if_asked()
    step = ProveStep(id=position.PROVE, name="proof")
    attempt = Attempt(job, step, Place(job.workspace.task().progress.current_step, aside=True), last_try=True)
    with attempt.opened():
        return make(attempt)
    return None


def _is_due(job: Job) -> bool:
    task = job.task
    if task.follow_up:
        return False
    with job.store.read() as db:
        if task.lane:
            fan_out = lanes.fan_out_of(db, task.lane)
            return bool(fan_out and fan_out.merge.prove)
        # Work on a number is meant to leave the checks as they were, so a proof would only cast doubt.
        if (asked := _request(db, job)).prove is not None or asked.minimize or asked.maximize:
            return bool(asked.prove)
        runs = verification.latest_runs(verifications.of_task(db, task.id))
    return bool(runs) and sum(it.duration_s for it in runs) < _QUICK_SECONDS


def _request(db: Reader, job: Job) -> RunRequest:
    return sources.run_of(db, job.task.id) or RunRequest(prove=False)
