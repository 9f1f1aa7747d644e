"""Records each run of a check, and judges a task by them."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from vincent.engine.attempt import Attempt
from vincent.engine.evidence import checkpoints
from vincent.engine.workspace import content, left_out
from vincent.engine.workspace.files import Workspace
from vincent.git import trees
from vincent.git.runner import GitError
from vincent.model.errors import ReasonedError
from vincent.model.evidence import Checkpoint, Invocation, Verification
from vincent.model.reasons import Reason
from vincent.model.text import first_few
from vincent.store import tasks, verifications
from vincent.store.database import Reader
from vincent.workflow.context import Iteration

PROJECT_SLOT = "project"  # Of the project's check, so that today's takes the place of the one before.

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
    attempt: Attempt, invocation: Invocation, phase: str, before: Checkpoint | None = None, slot: str = ""
) -> Iterator[None]:
    """The block runs the command. `slot` is for one that is not the step's own."""
    outcome, seconds, span = "interrupted", 0.0, None
    try:
        with (
            checkpoints.around(attempt, "verification", before) as span,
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
            place = attempt.place
            ran = {
                "slot": slot or slot_of(place.index, attempt.step.id, place.loop.index, phase),
                "exit_code": attempt.outcome.exit_codes.get(phase),
                "duration_s": round(seconds, 3),
            }
            _store(attempt, outside(place.loop, invocation), span.before.tree, span.after.tree, outcome, ran)
    if span.after is None:
        raise GitError("it passed, but git cannot say on which content")


def slot_of(index: int, step_id: str, iteration: int, phase: str) -> str:
    return f"{index}/{step_id}/{iteration}/{phase}"


def slot_of_rerun(attempt: Attempt, check: Invocation) -> str:
    """A merge or a commit runs several commands, and none of them takes another's place."""
    return f"{slot_of(attempt.place.index, attempt.step.id, attempt.place.loop.index, 'check')}/{check}"


def outside(loop: Iteration, invocation: Invocation) -> Invocation:
    """The command as it must be to mean the same outside its loop."""
    if not (loop.index and "VINCENT_LOOP_" in invocation.text):
        return invocation
    variables = {"VINCENT_LOOP_INDEX": str(loop.index), "VINCENT_LOOP_ITEM": loop.item}
    return replace(invocation, values={**invocation.values, **variables})


def standing(runs: Iterable[Verification]) -> list[Verification]:
    """The latest run of each command, in order. One that was cut off or withdrawn says nothing."""
    by_slot = {run.slot: run for run in runs if run.outcome != "interrupted" and not run.withdrawn}
    latest = {run.invocation: run for run in sorted(by_slot.values(), key=lambda run: run.id)}
    return sorted(latest.values(), key=lambda run: run.id)


def has_passed(db: Reader, task_id: int, check: Invocation, tree: str) -> bool:
    """Whether the check's latest run was on this tree, passed, and left the tree as it was."""
    run = verifications.latest_of(db, task_id, check)
    return run is not None and run.tree_before == tree and run.outcome == "passed" and run.only_added


def verdict(runs: Sequence[Verification], tree: str | None) -> str:
    if not (latest := standing(runs)):
        return "not_applicable"
    if any(run.outcome != "passed" for run in latest):
        return "failed"
    return "passed" if latest[-1].saw(tree) else "unverified"


def verdict_on(db: Reader, task_id: int, tree: str | None) -> str:
    return verdict(verifications.of_task(db, task_id), tree)


def marks(workspace: Workspace, kept: Checkpoint | None = None) -> dict[str, object]:
    """The columns that a list shows about the files. `kept` is a checkpoint that has only just been taken."""
    task = workspace.task()
    with workspace.store.read() as db:
        runs = verifications.of_task(db, task.id)
    if not (runs or task.merged):
        return {}
    tree, found = content.end_tree(workspace, content.of(workspace, kept) if kept else None), {}
    with suppress(GitError):
        found["has_unmerged_work"] = content.has_unmerged_work(workspace.checkout(), task, tree)
    return {"verification": verdict(runs, tree) if runs else None, **found}


def store_marks(workspace: Workspace) -> None:
    if columns := marks(workspace):
        with workspace.store.write() as tx:
            tasks.update(tx, workspace.id, **columns)


def _store(
    attempt: Attempt, invocation: Invocation, before: str, after: str, outcome: str, ran: Mapping[str, Any]
) -> None:
    job, place, git = attempt.job, attempt.place, attempt.job.workspace.steady
    changes = trees.changes(git, before, after)
    if deleted := [path for path, how in changes.items() if how == "D"]:
        kept = f"`vincent task checkpoints {job.task.id}` lists the checkpoint from before it"
        attempt.transcript.note("warning", warning=f"the check deleted {first_few(deleted)}; {kept}")
    # Beside other members, a new file may be a sibling's, which the command never saw.
    harmless = set() if place.group and place.group.kind == "parallel" else {"A"}
    with job.store.read() as db:
        earlier = verifications.latest_of(db, job.task.id, invocation)
    mended: list[str] = []
    if outcome == "passed" and earlier and earlier.outcome != "passed":
        with suppress(GitError):
            mended = list(trees.changes(git, earlier.tree_after, before))
    with job.store.write(sync=False) as tx:
        verifications.insert(
            tx,
            task_id=job.task.id,
            run_id=attempt.run_id,
            invocation=invocation,
            tree_before=before,
            tree_after=after,
            only_added=set(changes.values()) <= harmless,
            outcome=outcome,
            test_only_paths="\n".join(mended) if all(map(_TEST_FILE.search, mended)) else "",
            **ran,
        )
