"""Runs checks that are not the attempt's own step's, and leaves none of their files behind."""

from collections.abc import Mapping

from vincent.engine.attempts import shell
from vincent.engine.attempts.attempt import Attempt
from vincent.engine.evidence import verification
from vincent.engine.workspace import restoring
from vincent.engine.workspace.transactions import transaction
from vincent.model.errors import ReasonedError
from vincent.model.evidence import Checkpoint, Invocation
from vincent.model.reasons import Reason
from vincent.model.text import first_few
from vincent.model.workspace import IntentKind
from vincent.store import verifications

MOST_REWRITES = 2  # A formatter among the checks settles after one.


def pass_all(attempt: Attempt, checks: Mapping[Invocation, str]) -> None:
    """Runs each check under its key, and all of them again if one changes the files. Raises at a failure."""
    for _ in range(MOST_REWRITES + 1):
        rewriter = next((check for check, key in checks.items() if not _passes(attempt, check, key)), None)
        if rewriter is None:
            return
    assert rewriter
    raise never_settles(rewriter)


def run(attempt: Attempt, check: Invocation, before: Checkpoint, key: str) -> None:
    """Runs one check, and then drops the files that it added, however it ended."""
    with transaction(attempt.job.workspace, IntentKind.CHECK, before):
        try:
            shell.run_check(attempt, check, before, key)
        finally:
            _drop_additions(attempt, check, before)


def has_passed(attempt: Attempt, check: Invocation, tree: str) -> bool:
    with attempt.job.store.read() as db:
        return verification.has_passed(db, attempt.job.task.id, check, tree)


def never_settles(check: Invocation) -> ReasonedError:
    problem = f"`{check.text}` changes tracked files each time that it runs"
    return ReasonedError(Reason.CHECK_FAILED, f"{problem}; untrack and ignore what it writes")


def _passes(attempt: Attempt, check: Invocation, key: str) -> bool:
    before = attempt.job.workspace.checkpoint("before_verification", attempt.run_id)
    run(attempt, check, before, key)
    return has_passed(attempt, check, before.tree)


def _drop_additions(attempt: Attempt, check: Invocation, before: Checkpoint) -> None:
    workspace = attempt.job.workspace
    with workspace.store.read() as db:
        last = verifications.latest_of(db, workspace.id, check)
    if (
        last
        and last.run_id == attempt.run_id
        and last.only_added
        and last.tree_before == before.tree != last.tree_after
    ):
        after, added = restoring.drop_additions(workspace, workspace.steady, before)
        told = f"left out what appeared during the check, which commit {after.sha[:12]} keeps"
        attempt.say(f"{told}: {first_few(added)}")
