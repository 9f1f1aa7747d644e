"""Takes the checkpoints before and after an attempt or a check."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from vincent.engine.attempts.attempt import Attempt
from vincent.git.command import GitError
from vincent.model.evidence import Checkpoint


@dataclass
class Span:
    before: Checkpoint
    after: Checkpoint | None = None


@contextmanager
def around(attempt: Attempt, what: str, before: Checkpoint | None = None) -> Iterator[Span]:
    """Takes a checkpoint before the block and one after it.

    `before` is one that the caller has just taken.
    """
    workspace = attempt.job.workspace
    span = Span(before or workspace.checkpoint(f"before_{what}", attempt.run_id))
    if not attempt.checkpointed:
        attempt.checkpointed = True
        attempt.update(checkpoint_before=span.before.sha)

    try:
        yield span
    finally:
        try:
            span.after = workspace.checkpoint(f"after_{what}", attempt.run_id)
            attempt.update(checkpoint_after=span.after.sha)
        except GitError as error:  # The work is done and paid for, and stands without its checkpoint.
            attempt.transcript.note("error", error=str(error))
