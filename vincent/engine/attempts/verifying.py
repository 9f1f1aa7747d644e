"""Records an attempt's run of a check, with the trees from before and after it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from vincent.engine.attempts import checkpointing
from vincent.engine.attempts.attempt import Attempt
from vincent.engine.evidence import check_keys
from vincent.engine.evidence.invocations import outside
from vincent.engine.workspace import left_out
from vincent.git import trees
from vincent.git.command import GitError
from vincent.model.errors import ReasonedError
from vincent.model.evidence import Checkpoint, Invocation
from vincent.model.path_kinds import is_test
from vincent.model.reasons import Reason
from vincent.model.text import first_few
from vincent.store import verifications

_OUTCOMES = {
    Reason.TIMEOUT: "timed_out",
    Reason.SHELL_UNAVAILABLE: "unavailable",
    Reason.RUNNER_UNAVAILABLE: "unavailable",
}


@dataclass(frozen=True)
class _Run:
    key: str
    invocation: Invocation
    outcome: str
    exit_code: int | None
    duration_s: float


@contextmanager
def recorded(
    attempt: Attempt, invocation: Invocation, phase: str, before: Checkpoint | None = None, key: str = ""
) -> Iterator[None]:
    """Records the block as a run of the check. `key` is for a check that is not the step's own."""
    outcome, seconds, span = "interrupted", 0.0, None
    try:
        with (
            checkpointing.around(attempt, "verification", before) as span,
            left_out.by_a_tool(attempt.job.workspace),
        ):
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
            key = key or check_keys.of_step(attempt.step.id, attempt.place, phase)
            exit_code = attempt.outcome.exit_codes.get(phase)
            run = _Run(key, outside(attempt.place.loop, invocation), outcome, exit_code, round(seconds, 3))
            _store(attempt, run, span.before.tree, span.after.tree)
    if span.after is None:
        raise GitError("it passed, but git cannot say on which content")


def _store(attempt: Attempt, run: _Run, before: str, after: str) -> None:
    job, place, git = attempt.job, attempt.place, attempt.job.workspace.steady
    changes = trees.changes(git, before, after)
    if deleted := [path for path, how in changes.items() if how == "D"]:
        kept = f"`vincent task checkpoints {job.task.id}` lists the checkpoint from before it"
        attempt.warn(f"the check deleted {first_few(deleted)}; {kept}")
    # Beside other members, a new file may be a sibling's, which the command never saw.
    harmless = set() if place.group and place.group.kind == "parallel" else {"A"}
    with job.store.read() as db:
        earlier = verifications.latest_of(db, job.task.id, run.invocation)
    mended: list[str] = []
    if run.outcome == "passed" and earlier and earlier.outcome != "passed":
        with suppress(GitError):
            mended = list(trees.changes(git, earlier.tree_after, before))
    with job.store.write(sync=False) as tx:
        verifications.insert(
            tx,
            task_id=job.task.id,
            run_id=attempt.run_id,
            tree_before=before,
            tree_after=after,
            only_added=set(changes.values()) <= harmless,
            test_only_paths="\n".join(mended) if all(map(is_test, mended)) else "",
            **vars(run),
        )
