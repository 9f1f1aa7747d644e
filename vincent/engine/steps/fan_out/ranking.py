"""Chooses the best of a fan-out's lanes. The order is stored before the merge, and never worked out twice."""

from collections.abc import Sequence
from contextlib import suppress

from vincent.engine.attempts.attempt import Attempt
from vincent.engine.attempts.job import Job
from vincent.engine.evidence import findings, proofs, verification
from vincent.engine.halts import Blocked
from vincent.engine.steps.review import prompts
from vincent.engine.steps.review.opinions import OpinionRequest, ask_opinion
from vincent.engine.workspace import building
from vincent.engine.workspace.files import Workspace
from vincent.git import branches, trees
from vincent.model import shapes
from vincent.model.errors import ReasonedError
from vincent.model.message import Message
from vincent.model.review import Candidate, Comparison
from vincent.model.task import Task
from vincent.model.text import one_line
from vincent.store import comparisons, events, step_runs
from vincent.workflow.outputs import strict_object
from vincent.workflow.schema import FanOutStep, reviewers_of

_VERIFICATIONS = ("passed", "unverified", "not_applicable", "failed")
_PROOFS = (("proven",), ("unproven", "tests_only", "not_applicable"))
_SCHEMA = strict_object(ranking={"type": "array", "items": {"type": "string"}}, rationale={"type": "string"})


def compare(attempt: Attempt, step: FanOutStep, lanes: Sequence[Task]) -> Comparison:
    job, origin = attempt.job, lanes[0].lane_origin
    with job.store.read() as db:
        stored = comparisons.of_task(db, job.task.id).get(origin)
    if stored and {it.task_id for it in stored.ranking} == {lane.id for lane in lanes}:
        return stored
    ranking = sorted((_candidate(job, step, lane) for lane in lanes), key=_order)
    tied = [it for it in ranking if not it.out_because and _merit(it) == _merit(ranking[0])]
    finalists = [lane for it in tied for lane in lanes if lane.id == it.task_id]
    opinion = _judge(attempt, step, finalists) if len(tied) > 1 else None
    order, rationale = opinion or ([], _reason(ranking))
    ranking[: len(tied)] = sorted(tied, key=lambda it: [*order, it.lane_id].index(it.lane_id))
    comparison = Comparison(
        ranked_by="judge" if opinion else "mechanical",
        rationale=rationale,
        winner=None if ranking[0].out_because else ranking[0].task_id,
        ranking=tuple(ranking),
    )
    with job.advancing(sync=True) as tx:
        comparisons.insert(tx, job.task.id, origin, comparison)
        events.append_for(
            tx, job.task, "task.compared", {"group": origin, **shapes.to_data(comparison, defaults=True)}
        )
    return comparison


def _merit(candidate: Candidate) -> tuple[bool, int, int, int]:
    return (
        bool(candidate.out_because),
        _VERIFICATIONS.index(candidate.verification),
        _proof_rank(candidate),
        candidate.blocking_findings,
    )


def _proof_rank(candidate: Candidate) -> int:
    return next((rank for rank, it in enumerate(_PROOFS) if candidate.proof in it), len(_PROOFS))


def _order(candidate: Candidate) -> tuple[object, ...]:
    """The sort key of a lane, best first.

    A change to binary files alone has no lines, and does not count as the smallest.
    """
    return *_merit(candidate), not candidate.lines_changed, candidate.lines_changed, candidate.cost_usd or 0


def _candidate(job: Job, step: FanOutStep, lane: Task) -> Candidate:
    # If this fails its branch lacks something, and its verification below is not of that.
    with suppress(ReasonedError):
        building.commit_leftovers(job.workspace, lane)
    tip = lane.branch.base_sha and branches.tip(job.worktree, lane.branch.name)
    tree, stat = None, []
    if lane.branch.base_sha and tip:
        tree, git = trees.of(job.worktree, tip), job.workspace.checkout()
        stat = git.run("diff", "--numstat", "-M", lane.branch.base_sha, tip, "--").splitlines()
    with job.store.read() as db:
        verdict = verification.verdict_on(db, lane.id, tree)
        runs = step_runs.of_task(db, lane.id)
        blocking, used = len(findings.blocking(db, lane)), step_runs.used_by_tree(db, lane.id)
    agents = [run.agent for run in runs if run.step_type == "agent" and run.agent]
    cause = f" ({runs[-1].failure_reason})" if runs and runs[-1].failure_reason else ""
    reasons = {
        "failed its check": verdict == "failed",
        f"did not finish{cause}": not lane.succeeded,
        "changed nothing": not stat,
        "was not checked as it is": bool(step.merge.check) and verdict != "passed",
    }
    return Candidate(
        task_id=lane.id,
        lane_id=lane.lane_id,
        agent=agents[-1] if agents else "",
        tip=tip or "",
        verification=verdict,
        proof=_verdict_on(job, lane) if step.merge.prove else None,
        blocking_findings=blocking,
        lines_changed=sum(int(count) for line in stat for count in line.split("\t")[:2] if count.isdigit()),
        cost_usd=used.cost_usd,
        out_because=next((why for why, applies in reasons.items() if applies), ""),
    )


def _verdict_on(job: Job, lane: Task) -> str | None:
    with suppress(ReasonedError):
        if proof := proofs.current(Workspace(job.services, lane)):
            return proof.found.verdict
    return None


def _judge(attempt: Attempt, step: FanOutStep, lanes: Sequence[Task]) -> tuple[list[str], str] | None:
    """The judge's order of the lanes, and its reasons. None without a judge, or with one that fails."""
    job, names = attempt.job, [lane.lane_id for lane in lanes]

    def read(answer: Message) -> tuple[list[str], str] | None:
        order = [it.text for it in answer["ranking"].items]
        if not order or not set(order) <= set(names):
            return None
        return order, one_line(answer["rationale"].text, 2000)

    for judge in reviewers_of(step):
        start, share = branches.head(job.worktree), prompts.DIFF_BYTES // len(lanes)
        diffs = {
            name: prompts.patch(job.workspace.checkout(), start, f"refs/heads/{lane.branch.name}", share)
            for name, lane in zip(names, lanes, strict=True)
        }
        question = OpinionRequest(
            prompts.for_judge(job.task, judge.focus, diffs), start, start, _SCHEMA, read
        )
        if not isinstance(answer := ask_opinion(job, judge, attempt.place.index, question), Blocked):
            return answer
    return None


def _reason(ranking: Sequence[Candidate]) -> str:
    best = ranking[0]
    if best.out_because:
        return "; ".join(f"{it.lane_id} {it.out_because}" for it in ranking)
    if len(ranking) == 1 or (second := ranking[1]).out_because:
        return f"{best.lane_id} is the only lane that can win"
    edges = {
        "is better verified": best.verification != second.verification,
        f"has the better proof ({best.proof})": _proof_rank(best) != _proof_rank(second),
        "has fewer blocking findings": best.blocking_findings != second.blocking_findings,
        "has the smaller diff": best.lines_changed != second.lines_changed,
        "cost less": (best.cost_usd or 0) != (second.cost_usd or 0),
    }
    edge = next((why for why, applies in edges.items() if applies), "ties, and comes first")
    return f"{best.lane_id} {edge}"
