"""Which checks a tree must pass before it lands."""

from vincent.engine import shell
from vincent.engine.evidence.verification import standing
from vincent.engine.review.findings import contributors
from vincent.model.evidence import Invocation, Verification
from vincent.model.records import Task
from vincent.model.text import literal_template
from vincent.store import verifications
from vincent.store.database import Reader


def required(db: Reader, task: Task, timeout: float | None = None) -> list[Invocation]:
    """For a merge with no check of its own: the project's, else each that the task or its lanes ran."""
    if task.commands.check.strip():
        return [shell.prepare(literal_template(task.commands.check), {}, timeout)]
    distinct: list[Invocation] = []
    for owner in reversed(contributors(db, task)):
        distinct += [
            it.invocation
            for it in standing(verifications.of_task(db, owner.id))
            if it.invocation not in distinct
        ]
    return distinct


def has_passed(runs: list[Verification], check: Invocation, tree: str) -> bool:
    """Started on this very tree, and the last time that it ran there."""
    there = [
        it for it in runs if (it.invocation, it.tree_before) == (check, tree) and it.outcome != "interrupted"
    ]
    return bool(there) and there[-1].outcome == "passed" and there[-1].only_added
