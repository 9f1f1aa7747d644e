"""A task's attempts, those of its steps and of its proofs together."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.tasks import StepRunReply, TaskDetail


def every_run(task: TaskDetail) -> list[StepRunReply]:
    """All of a task's attempts, in the order of its steps. A proof's attempts go in by when they began."""
    runs = list(task["steps"])
    for run in sorted(task.get("proof_steps", ()), key=lambda it: it["id"]):
        runs.insert(max((at + 1 for at, it in enumerate(runs) if it["id"] < run["id"]), default=0), run)
    return runs


def with_runs(task: TaskDetail, runs: list[StepRunReply]) -> TaskDetail:
    return task | {"steps": runs, "proof_steps": []}
