"""Records each run of a check, and judges a task by them."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from vincent.engine.attempt import Attempt
from vincent.engine.evidence import checkpoints
from vincent.engine.services import Services
from vincent.git import snapshots
from vincent.git.runner import Git, GitError
from vincent.model.errors import ReasonedError
from vincent.model.evidence import Checkpoint, Invocation, Verification
from vincent.model.reasons import Reason
from vincent.model.records import Task
from vincent.store import tasks, verifications
from vincent.store.database import Reader

_OUTCOMES = {
    Reason.TIMEOUT: "timed_out",
    Reason.SHELL_UNAVAILABLE: "unavailable",
    Reason.RUNNER_UNAVAILABLE: "unavailable",
}
_TEST_FILE = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__|__snapshots__|testdata|fixtures)/"
    r"|(?:^|/)(?:test_[^/]*|conftest\.py|tests?\.[^/]*)$|[._-](?:tests?|spec)\.[^/]*$|[a-z]Tests?\.[^/]*$"
)


@contextmanager
def recorded(
    attempt: Attempt, invocation: Invocation, phase: str, before: Checkpoint | None = None
) -> Iterator[None]:
    """The block runs the command."""
    outcome, seconds, span = "interrupted", 0.0, None
    try:
        with checkpoints.around(attempt, "verification", before) as span:
            began = time.monotonic()
            try:
                yield
                outcome = "passed"
            except ReasonedError as error:
                outcome = outcome if attempt.job.interrupt.reason else _OUTCOMES.get(error.reason, "failed")
                raise
            finally:
                seconds = time.monotonic() - began
    finally:
        if span and span.after:
            _store(attempt, invocation, phase, (span.before.tree, span.after.tree), outcome, seconds)
    if span.after is None:
        raise GitError("it passed, but git cannot say on which content")


def standing(runs: Sequence[Verification]) -> list[Verification]:
    """The latest run of each command, in order. One that was cut off says nothing."""
    by_slot = {run.slot: run for run in runs if run.outcome != "interrupted"}
    latest: list[Verification] = []
    for run in sorted(by_slot.values(), key=lambda run: -run.id):
        if all(run.invocation != later.invocation for later in latest):
            latest.append(run)
    return latest[::-1]


def verdict(runs: Sequence[Verification], tree: str | None) -> str:
    if not (latest := standing(runs)):
        return "not_applicable"
    if any(run.outcome != "passed" for run in latest):
        return "failed"
    return "passed" if latest[-1].saw(tree) else "unverified"


def verdict_on(db: Reader, task_id: int, tree: str | None) -> str:
    return verdict(verifications.of_task(db, task_id), tree)


def mark(services: Services, task: Task) -> str | None:
    """The verdict for a list to show. It costs nothing for a task that was never checked."""
    with services.store.read() as db:
        runs, task = verifications.of_task(db, task.id), tasks.get(db, task.id)
    return verdict(runs, checkpoints.end_tree(services, task)) if runs else None


def _store(
    attempt: Attempt, invocation: Invocation, phase: str, trees: tuple[str, str], outcome: str, seconds: float
) -> None:
    job, place = attempt.job, attempt.place
    git = Git(job.worktree.path)
    if place.loop.index and "VINCENT_LOOP_" in invocation.text:  # So that it means the same outside its loop.
        loop = {"VINCENT_LOOP_INDEX": str(place.loop.index), "VINCENT_LOOP_ITEM": place.loop.item}
        invocation = replace(invocation, values={**invocation.values, **loop})
    changed = set(snapshots.changes(git, *trees).values())
    # Beside other members, a new file may be a sibling's, which the command never saw.
    harmless = set() if place.group and place.group.kind == "parallel" else {"A"}
    with job.store.read() as db:
        earlier = [
            run for run in standing(verifications.of_task(db, job.task.id)) if run.invocation == invocation
        ]
    mended: list[str] = []
    if outcome == "passed" and earlier and earlier[0].outcome != "passed":
        with suppress(GitError):
            mended = list(snapshots.changes(git, earlier[0].tree_after, trees[0]))
    # A merge runs several commands in one phase, and none of them takes another's place.
    slot = f"{place.index}/{attempt.step.id}/{place.loop.index}/{phase}"
    with job.store.write(sync=False) as tx:
        verifications.insert(
            tx,
            task_id=job.task.id,
            run_id=attempt.run_id,
            slot=f"{slot}/{invocation}" if attempt.step.kind == "merge" else slot,
            invocation=invocation,
            tree_before=trees[0],
            tree_after=trees[1],
            only_added=changed <= harmless,
            outcome=outcome,
            exit_code=attempt.outcome.exit_codes.get(phase),
            duration_s=round(seconds, 3),
            test_only_paths="\n".join(mended) if all(map(_TEST_FILE.search, mended)) else "",
        )
