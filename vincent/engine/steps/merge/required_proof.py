"""Holds a merge to the verdicts that its project accepts, and proves the work first if need be."""

from collections.abc import Collection, Sequence

from vincent.engine.attempts.attempt import Attempt
from vincent.engine.evidence import check_keys, invocations, proofs, required_checks
from vincent.engine.steps.prove import proving
from vincent.engine.workspace.files import Workspace
from vincent.git import trees
from vincent.model.errors import ReasonedError
from vincent.model.proof import Proof, Verdict
from vincent.model.reasons import Reason
from vincent.model.text import sentence
from vincent.model.workspace import Carried
from vincent.store import proofs as stored
from vincent.store import tasks
from vincent.workflow.schema import MergeStep


def require(attempt: Attempt, step: MergeStep | None, carries: Sequence[Carried]) -> None:
    """Raises ReasonedError unless the task's change, and each that lands with it, has an accepted verdict."""
    job, workspace = attempt.job, attempt.job.workspace
    if (accept := required_checks.project_commands(workspace).proof.accept) is None:
        return
    for carried in carries:
        _require_of_carried(attempt, carried, accept)
    proof, asked = _proof_for(attempt, step, accept), workspace.task().follow_up
    verdict = proof.found.verdict
    if proof.accepted or verdict in accept:
        return
    named = asked is not None and verdict in asked.accepts
    if not (named and asked and asked.accepted_change == proof.change):
        problem = f"the verdict is {verdict}, and the project accepts only {', '.join(accept)}"
        problem += ". The change is no longer the one that was accepted" * named
        way = f"To land it all the same, run `vincent task merge {job.task.id} --accept {verdict}`"
        raise ReasonedError(Reason.NOT_PROVEN, f"{problem}. {sentence(proof.found.summary)} {way}")
    with job.advancing(sync=True) as tx:
        stored.accept(tx, job.task, proof)


def _proof_for(attempt: Attempt, step: MergeStep | None, accept: Collection[Verdict]) -> Proof:
    """The last proof of this change that counts, or else a new one. A retry doubts a bad verdict."""
    job, workspace = attempt.job, attempt.job.workspace
    own = invocations.check_in(attempt.context, step) if step else None
    needed = proofs.checks_for_a_merge(workspace, own)
    proof = proofs.for_a_merge(workspace, proofs.about_present_change(workspace), needed)
    if proof and (
        proof.accepted or proof.found.verdict in accept or proof.run_id > job.task.progress.retry_floor
    ):
        return proof
    keys = required_checks.all_so_far(workspace, with_project=True)
    checks = {it: keys.get(it) or check_keys.of_rerun(attempt.step.id, attempt.place, it) for it in needed}
    return proving.prove(attempt, proving.Wanted(checks=checks))


def _require_of_carried(attempt: Attempt, carried: Carried, accept: Collection[Verdict]) -> None:
    git = attempt.job.workspace.checkout()
    if trees.of(git, carried.start) == (tree := trees.of(git, carried.tip)):
        return
    change = proofs.digest(git, carried.start, tree)
    with attempt.job.store.read() as db:
        made = [it for it in stored.of_task(db, carried.task_id) if it.change == change]
        below = Workspace(attempt.job.services, tasks.get(db, carried.task_id))
    proof = proofs.for_a_merge(below, made, proofs.checks_for_a_merge(below))
    if not (proof and (proof.accepted or proof.found.verdict in accept)):
        problem = f"the work of task {carried.task_id} would land with it, and has no accepted verdict"
        ways = (
            f"Run `vincent task merge {carried.task_id}` first, "
            f"and then `vincent task retry {attempt.job.task.id}`"
        )
        raise ReasonedError(Reason.NOT_PROVEN, f"{problem}. {ways}")
