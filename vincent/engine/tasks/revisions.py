"""Sets a task that is at rest to work on the changes that a person has asked for."""

from dataclasses import replace

from vincent.engine.tasks import position
from vincent.model.reasons import Reason
from vincent.model.records import SteerKind
from vincent.model.states import SETTLED, Action, RunState, State
from vincent.model.task import FollowUp, Revising, Task
from vincent.model.text import fenced, one_line
from vincent.settings.paths import Paths
from vincent.store import steers, step_runs, tasks
from vincent.store.database import Transaction

_STEP_IDS = {
    State.AWAITING_GATE: position.REVISE,
    State.BLOCKED: position.REPAIR,
    State.DONE: position.FOLLOW_UP,
    State.ABORTED: position.FOLLOW_UP,
}
BEGINS_FROM = frozenset(_STEP_IDS)
_BLOCKED = "The task is blocked with"


def begin(tx: Transaction, paths: Paths, task: Task) -> None:
    """Queues the task, with its revision first. From a gate or a block it then goes on at the same step."""
    revising = task.progress.revising or Revising(step_id=_STEP_IDS[task.state])
    changes: dict[str, object] = {"revising": revising, "quota_waived": True}
    if task.state is State.AWAITING_GATE:
        (gate,) = step_runs.still_open(tx, task.id)
        step_runs.finish(tx, task, gate.id, RunState.REJECTED, result_summary="changes were asked for")
    elif task.state in SETTLED:
        back = FollowUp(workflow_yaml="", returns_to=task.state, returns_to_step=task.progress.current_step)
        index = task.progress.step_total + task.progress.rounds
        changes |= {
            "follow_up": back,
            "rounds": task.progress.rounds + 1,
            "current_step": index,
            "step_name": "revise",
        }
    elif task.worktree.since is None:  # With nothing to mend yet, the words wait for its first agent.
        changes["revising"] = None
    else:
        notices = steers.of_task(tx, task.id, SteerKind.NOTICE)
        steers.remove(tx, [it.id for it in notices if it.text.startswith(_BLOCKED)])
        steers.add(tx, task.id, _situation(tx, paths, task), SteerKind.NOTICE)
    tasks.move(tx, task.id, Action.REVISE, retry_floor=step_runs.newest_id(tx, task.id), **changes)


def after_the_check(tx: Transaction, task: Task) -> None:
    """Has the revision begin once the check that a person asked for is over, if one is under way."""
    if task.checking:
        tasks.update(tx, task.id, checking=replace(task.checking, then_revises=True))


def give_up(tx: Transaction, task: Task) -> list[str]:
    """Withdraws the requests that no agent has finished with, and gives a warning for each."""
    if asked := steers.revisions(tx, task.id):
        steers.relabel(tx, task.id, SteerKind.REVISION, SteerKind.WITHDRAWN)
        steers.remove(tx, [it.id for it in steers.of_task(tx, task.id, SteerKind.NOTICE)])
    tasks.update(tx, task.id, revising=None)
    return [f"this request is given up: {one_line(it.text.partition('```')[0], 200)}" for it in asked]


def _situation(tx: Transaction, paths: Paths, task: Task) -> str:
    """Tells the agent what blocks the task."""
    assert task.block
    failed = position.blocked_run(tx, task)
    cause = (failed and (failed.failure_message or failed.result)) or task.block.message.rpartition(". ")[0]
    parts = [f"{_BLOCKED} {task.block.reason}: {cause}"]
    if task.block.reason is Reason.MERGE_CONFLICT:
        parts.append("Resolve the conflicts in those files, and leave the merge for vincent to commit.")
    if failed and failed.failure_output not in ("", failed.failure_message):
        parts.append(f"The output ended with:\n{fenced(failed.failure_output)}")
    if failed and failed.transcript:
        parts.append(f"The whole transcript: {paths.transcript(task.id, failed.transcript)}")
    return "\n\n".join(parts)
