"""Has a panel review the change.

With `fix`, what blocks goes back to the agent, and the panel looks again.
"""

from vincent.engine.attempts.attempt import Attempt
from vincent.engine.attempts.job import Job
from vincent.engine.attempts.retries import attempts
from vincent.engine.evidence import findings
from vincent.engine.steps import fixing
from vincent.engine.steps.dispatch import perform
from vincent.engine.steps.review import panel, prompts
from vincent.engine.tasks.history import Place
from vincent.engine.workspace import content
from vincent.git import trees
from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason
from vincent.model.review import Panel, ReviewFinding
from vincent.model.text import sentence
from vincent.store import reviews
from vincent.workflow.schema import ReviewStep


@perform.register
def _perform(step: ReviewStep, job: Job, place: Place) -> None:
    for attempt in attempts(job, step, place):
        with attempt.opened():
            _review(attempt, step)


def _review(attempt: Attempt, step: ReviewStep) -> None:
    job, rounds = attempt.job, fixing.Rounds(attempt.job, step, attempt.place, step.fix)
    while True:
        # A fix that was cut off or failed its check comes first, even after a retry: its work is half made.
        if not (rounds.half_made and ((step.fix and step.fix.check) or _blocking(job))):
            if not _ask_panel(attempt, step):
                return
            if rounds.used_up:
                raise ReasonedError(Reason.REVIEW_BLOCKED, findings.objection(_blocking(job)))
        rounds.send(prompts.for_fixer(job.task, _blocking(job)))


def _ask_panel(attempt: Attempt, step: ReviewStep) -> bool:
    """Has the panel review the files as they are, and gives whether it blocks."""
    job = attempt.job
    checkpoint = job.workspace.checkpoint("for_review", attempt.run_id)
    base = content.change(job.workspace, content.of(job.workspace, checkpoint)).start
    if checkpoint.tree == trees.of(job.worktree, base):
        attempt.outcome.summary = "nothing to review"
        with job.advancing() as tx:
            findings.PanelFindings(tx, job.task.id, checkpoint.tree).close_the_rest(None)
        return False
    held_panel = panel.review_by_panel(attempt, step, base, checkpoint)
    _report(attempt, held_panel, found := _findings(job))
    if not held_panel.voters:
        causes = "; ".join(vote.error for vote in held_panel.verdicts.cast)
        raise ReasonedError(
            Reason.AGENT_ERROR,
            f"no reviewer gave a verdict: {sentence(causes)} A retry's --agent does not replace a reviewer "
            f"that was named. `vincent task skip {job.task.id}` goes on without the review",
        )
    return findings.panel_blocks(held_panel, step.block_on, found)


def _blocking(job: Job) -> list[ReviewFinding]:
    return [it for it in _findings(job) if it.blocks]


def _findings(job: Job) -> list[ReviewFinding]:
    with job.store.read() as db:
        return reviews.findings(db, job.task.id)


def _report(attempt: Attempt, held_panel: Panel, found: list[ReviewFinding]) -> None:
    lines = [f"{vote.reviewer}: {vote.verdict}. {vote.summary}".strip() for vote in held_panel.verdicts.cast]
    lines += [
        f"{'pre-existing' if it.pre_existing else it.remark.severity} {it.remark.location}: {it.remark.title}"
        for it in found
        if it.resolution is None
    ]
    attempt.say(*lines)
    attempt.outcome.summary = attempt.outcome.result = "\n".join(lines)
