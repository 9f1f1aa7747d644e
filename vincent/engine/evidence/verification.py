"""Judges a task's content by the runs of its checks."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from vincent.engine.evidence import proofs
from vincent.engine.workspace import content
from vincent.engine.workspace.files import Workspace
from vincent.git.command import GitError
from vincent.model.errors import ReasonedError
from vincent.model.evidence import Checkpoint, Invocation, Verification
from vincent.model.states import HOLDS_SLOT
from vincent.store import events, tasks, verifications
from vincent.store.database import Reader
from vincent.store.proofs import of_task as proofs_of_task


def latest_runs(runs: Iterable[Verification]) -> list[Verification]:
    """The latest run of each command, in order. One that was cut off or withdrawn says nothing."""
    by_key = {run.key: run for run in runs if run.outcome != "interrupted" and not run.withdrawn}
    latest = {run.invocation: run for run in sorted(by_key.values(), key=lambda run: run.id)}
    return sorted(latest.values(), key=lambda run: run.id)


def has_passed(db: Reader, task_id: int, check: Invocation, tree: str) -> bool:
    """Whether the check's latest run was on this tree, passed, and left the tree as it was."""
    run = verifications.latest_of(db, task_id, check)
    return run is not None and run.tree_before == tree and run.outcome == "passed" and run.only_added


def verdict(runs: Sequence[Verification], tree: str | None) -> str:
    """`passed`, `failed`, `unverified` or `not_applicable`, for a task whose content is `tree`."""
    if not (latest := latest_runs(runs)):
        return "not_applicable"
    if any(run.outcome != "passed" for run in latest):
        return "failed"
    return "passed" if latest[-1].saw(tree) else "unverified"


def verdict_on(db: Reader, task_id: int, tree: str | None) -> str:
    return verdict(verifications.of_task(db, task_id), tree)


def marks(workspace: Workspace, kept: Checkpoint | None = None, *, clean: bool = False) -> dict[str, object]:
    """The columns that a list shows about the files.

    `kept` is a checkpoint that has only just been taken. `clean` says that the recorded HEAD is all there is.
    """
    task, found = workspace.task(), dict[str, object]()
    with workspace.store.read() as db:
        runs, was_proved = verifications.of_task(db, task.id), bool(proofs_of_task(db, task.id))
    if not task.branch.base_sha:
        return found
    now, base = content.of(workspace, kept) if kept else None, task.branch.base
    with suppress(ReasonedError):
        if clean and base:
            found["has_changes"] = content.has_changes(workspace, base.current, base.head)
        else:
            now = now or content.now(workspace)
            found["has_changes"] = content.has_changes(workspace, now.intake, now.tree)
    if not (runs or was_proved or task.merge.landed):
        return found
    tree = content.end_tree(workspace, now)
    with suppress(ReasonedError):
        current = proofs.about_present_change(workspace, now) if tree else []
        found["proof"] = current[-1].found.verdict if current else None
    with suppress(GitError):
        found["has_unmerged_work"] = content.has_unmerged_work(workspace.checkout(), task, tree)
    return {"verification": verdict(runs, tree) if runs else None, **found}


def store_marks(workspace: Workspace, kept: Checkpoint | None = None) -> None:
    """Brings the marks of a task that is at rest up to date, and tells its readers."""
    if columns := marks(workspace, kept):
        with workspace.store.write() as tx:
            if (task := tasks.get(tx, workspace.id)).state not in HOLDS_SLOT:
                tasks.update(tx, task.id, **columns)
                events.append_for(tx, task, "task.refreshed", {})
