"""Has a panel review the change.

With `fix`, what blocks goes back to the agent, and the panel looks again.
"""

from dataclasses import replace

from vincent.engine.attempts.attempt import Attempt
from vincent.engine.attempts.job import Job
from vincent.engine.attempts.retries import attempts
from vincent.engine.evidence import findings
from vincent.engine.halts import Blocked
from vincent.engine.steps import worker
from vincent.engine.steps.agent import AgentRun, work
from vincent.engine.steps.dispatch import perform
from vincent.engine.steps.review import panel, prompts
from vincent.engine.tasks.history import Place
from vincent.engine.workspace import content
from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason
from vincent.model.review import Panel, ReviewFinding
from vincent.store import reviews
from vincent.workflow.resolution import with_defaults
from vincent.workflow.schema import AgentStep, ReviewStep


@perform.register
def _perform(step: ReviewStep, job: Job, place: Place) -> None:
    for attempt in attempts(job, step, place):
        with attempt.opened():
            attempt.note_start()
            _review(attempt, step)


def _review(attempt: Attempt, step: ReviewStep) -> None:
    job, fixer = attempt.job, _fixer(attempt.job, step)
    while True:
        fixes = job.history.runs(fixer, attempt.place)
        rounds = [run.id for run in fixes if run.passed and run.id > job.task.progress.retry_floor]
        # A fix that was cut off or failed its check comes first, even after a retry: its work is half made.
        if not fixes or fixes[-1].passed or not (fixer.check or _blocking(job)):
            if not _ask_panel(attempt, step):
                return
            if len(rounds) >= (step.fix.max_rounds if step.fix else 0):
                raise ReasonedError(Reason.REVIEW_BLOCKED, findings.objection(_blocking(job)))
        prompt = prompts.for_fixer(job.task, _blocking(job))
        place = Place(attempt.place.index, since=max([job.task.progress.retry_floor, *rounds]), aside=True)
        try:
            work(replace(fixer, prompt=prompt), job, place, AgentRun(continues=True, takes_steers=True))
        except Blocked as blocked:
            raise ReasonedError(blocked.reason, f"its fix did not succeed. {blocked.cause}") from blocked


def _ask_panel(attempt: Attempt, step: ReviewStep) -> bool:
    """Has the panel review the files as they are, and gives whether it blocks."""
    job = attempt.job
    checkpoint = job.workspace.checkpoint("for_review", attempt.run_id)
    base = content.change(job.workspace, content.of(job.workspace, checkpoint)).start
    if checkpoint.tree == job.worktree.run("rev-parse", f"{base}^{{tree}}"):
        attempt.outcome.summary = "nothing to review"
        with job.advancing() as tx:
            findings.PanelFindings(tx, job.task.id, checkpoint.tree).close_the_rest(None)
        return False
    held_panel = panel.review_by_panel(attempt, step, base, checkpoint)
    _report(attempt, held_panel, found := _findings(job))
    if not held_panel.voters:
        causes = "; ".join(vote.error for vote in held_panel.verdicts.cast)
        raise ReasonedError(Reason.AGENT_ERROR, f"no reviewer gave a verdict: {causes}")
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
    attempt.transcript.output("run", "stdout", lines)
    attempt.outcome.summary = attempt.outcome.result = "\n".join(lines)


def _fixer(job: Job, step: ReviewStep) -> AgentStep:
    """The agent that did the work, with the settings and the limits that it had."""
    with job.store.read() as db:
        found = worker.of(db, job.task)
    last_agent = found.step if found else AgentStep(id="", prompt="", included=step.included)
    return replace(
        with_defaults(last_agent, job.workflow),
        id=f"__{step.id}.fix",
        name=f"{step.label}: fix",
        if_=None,
        included=tuple(replace(inclusion, if_=None) for inclusion in last_agent.included),
        continue_from=None,
        allow_failure=False,
        read_only=False,
        check=step.fix.check if step.fix else None,
        max_retries=1,
    )
