"""A task's attempts, those of its steps and of its proofs together."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.tasks import StepRunReply, TaskDetail


def every_run(task: TaskDetail) -> list[StepRunReply]:
    """All of a task's attempts, in the order in which they began."""
    return sorted([*task["steps"], *task.get("proof_steps", ())], key=lambda run: run["id"])


def chosen_runs(task: TaskDetail, step_id: str | None, run_id: int | None) -> list[StepRunReply]:
    """The attempts of one step, or one attempt. A None leaves the choice open."""
    return [it for it in every_run(task) if step_id in (None, it["step_id"]) and run_id in (None, it["id"])]


def new_runs(before: TaskDetail, task: TaskDetail) -> list[StepRunReply]:
    """The attempts that have begun since `before`."""
    earlier = {run["id"] for run in every_run(before)}
    return [run for run in every_run(task) if run["id"] not in earlier]


def with_runs(task: TaskDetail, runs: list[StepRunReply]) -> TaskDetail:
    return task | {"steps": runs, "proof_steps": []}
