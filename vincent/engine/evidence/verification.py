"""Judges a task's content by the runs of its checks."""

from collections.abc import Iterable, Sequence

from vincent.model.evidence import Invocation, Verification
from vincent.store import verifications
from vincent.store.database import Reader


def latest_runs(runs: Iterable[Verification]) -> list[Verification]:
    """The latest run of each command, in order. One that was cut off or withdrawn says nothing."""
    by_key = {run.key: run for run in runs if run.outcome != "interrupted" and not run.withdrawn}
    latest = {run.invocation: run for run in sorted(by_key.values(), key=lambda run: run.id)}
    return sorted(latest.values(), key=lambda run: run.id)


def has_passed(db: Reader, task_id: int, check: Invocation, tree: str) -> bool:
    """Whether the check's latest run was on this tree, passed, and left the tree as it was."""
    run = verifications.latest_of(db, task_id, check)
    return run is not None and run.tree_before == tree and run.outcome == "passed" and run.only_added


def stands(db: Reader, task_id: int, check: Invocation, tree: str) -> bool:
    """Whether the check's latest run passed, and saw this tree or added files to make it."""
    run = verifications.latest_of(db, task_id, check)
    return run is not None and run.outcome == "passed" and run.saw(tree)


def verdict(runs: Sequence[Verification], tree: str | None) -> str:
    """`passed`, `failed`, `unverified` or `not_applicable`, for a task whose content is `tree`."""
    if not (latest := latest_runs(runs)):
        return "not_applicable"
    if any(run.outcome != "passed" for run in latest):
        return "failed"
    return "passed" if latest[-1].saw(tree) else "unverified"


def verdict_on(db: Reader, task_id: int, tree: str | None) -> str:
    return verdict(verifications.of_task(db, task_id), tree)
