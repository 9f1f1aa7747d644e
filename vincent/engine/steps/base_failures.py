"""Has the task's agent deal with a conflict, or with a check that went red, once a newer base has come in."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from vincent.engine.attempts.attempt import Attempt
from vincent.engine.attempts.job import Job
from vincent.engine.attempts.retries import attempts
from vincent.engine.evidence import required_checks
from vincent.engine.halts import Blocked
from vincent.engine.steps import conflicts
from vincent.engine.steps.fixing import Rounds
from vincent.engine.steps.review import prompts
from vincent.engine.tasks.history import Place
from vincent.engine.workspace import content
from vincent.git import merges
from vincent.git.command import command_line
from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason
from vincent.model.text import fenced, first_bytes, sentence
from vincent.model.units import KIB
from vincent.workflow.schema import Fix, MergeStep, SyncStep

MENDABLE = (Reason.MERGE_CONFLICT, Reason.CHECK_FAILED)
_MOST_BASES = 10  # A base that never stands still would otherwise keep an agent at work for ever.


def allowed_rounds(job: Job, step: MergeStep | SyncStep) -> int:
    """How often the agent may try for one state of the base. It is 0 if failures block."""
    try:
        usual = required_checks.project_commands(job.workspace).merge
    except ReasonedError:
        usual = job.task.settings.commands.merge
    return step.max_rounds or usual.max_rounds if (step.on_failure or usual.on_failure) == "agent" else 0


def attempts_with_fixes(
    job: Job, step: MergeStep | SyncStep, place: Place, before_a_fix: Callable[[], None] = lambda: None
) -> Iterator[Attempt]:
    """As `attempts`, with the agent's rounds between them. A failed attempt's result names the base's tip."""
    rounds = Rounds(job, step, place, Fix())
    while True:
        since = max(place.since, rounds.last.id if rounds.last else 0)
        try:
            yield from attempts(job, step, replace(place, since=since))
            return
        except Blocked as blocked:
            if blocked.reason not in MENDABLE or not _has_a_round_left(job, step, place, rounds):
                raise
            before_a_fix()
            try:
                failed = job.history.failures(step, place)[-1]
                send(job, rounds, failed.failure_message or "", failed.failure_output)
            except ReasonedError as error:
                cause = f"{sentence(blocked.cause)} Its agent was asked, and {error}"
                raise replace(blocked, cause=cause) from error


def send(job: Job, rounds: Rounds, said: str, output: str) -> None:
    """Gives the agent the failure, with what has landed since the task began."""
    parts = [
        f"Other work has landed on the base branch, and has been merged with yours. Now {sentence(said)}"
    ]
    if conflicted := merges.in_progress(job.worktree):
        parts.append(
            "Resolve the conflicts in those files, so that both sides' changes are kept. "
            "Leave the merge open, for vincent to commit."
        )
    else:
        parts += [f"The output ended with:\n{fenced(output)}"] * bool(output)
        parts.append("Make your work fit with theirs. Do not undo their changes, and do not weaken a test.")
    if landed := _landed_meanwhile(job, conflicted.theirs if conflicted else None):
        parts.append(f"What has landed meanwhile:\n{fenced(landed)}")

    head, had_changes = job.workspace.head(), content.has_changes_now(job.workspace)

    def resolved(attempt: Attempt) -> None:
        if (left := conflicts.stage_mended(job)) and (files := left.unresolved()):
            raise ReasonedError(Reason.AGENT_ERROR, f"it left conflicts in {', '.join(files)}")
        if had_changes and not content.has_changes_now(job.workspace):
            way_back = command_line(job.worktree.path, "reset", "--hard", head[:12])
            problem = f"it dropped all of the task's change, which `{way_back}` gets back"
            raise ReasonedError(Reason.AGENT_ERROR, problem)

    rounds.send("\n\n".join(parts), prompts.about(job.task), resolved)


def _has_a_round_left(job: Job, step: MergeStep | SyncStep, place: Place, rounds: Rounds) -> bool:
    """Whether the agent may try again. Rounds count anew for each state of the base."""
    failures = job.history.failures(step, place, job.task.progress.retry_floor)
    first_on_this_base = next(it for it in failures if it.result == failures[-1].result)
    allowed, made = allowed_rounds(job, step), rounds.made
    return sum(it.id > first_on_this_base.id for it in made) < allowed and len(made) < allowed * _MOST_BASES


def _landed_meanwhile(job: Job, incoming: str | None) -> str:
    base = job.workspace.base()
    options = ("--first-parent", "--max-count=30", "--stat", "--format=%h %s")
    newest, oldest = incoming or base.current.history[-1], base.intakes[0].history[-1]
    return first_bytes(job.worktree.ask("log", *options, newest, f"^{oldest}", "--") or "", 8 * KIB)
