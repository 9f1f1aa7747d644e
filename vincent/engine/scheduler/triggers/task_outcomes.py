"""What follows when a trigger's task stops: it is tidied away, or it counts against the trigger."""

from vincent.model.states import State
from vincent.model.task import Task, Tidying
from vincent.store import events, queue, tasks, triggers
from vincent.store.database import Transaction


def note_stop(tx: Transaction, before: Task) -> None:
    """Called in the transaction that records how a running task stopped."""
    if not before.triggered_by:
        return
    task, trigger = tasks.get(tx, before.id), triggers.find(tx, before.triggered_by.id)
    is_own_work = before.ended_as is None  # And not what a person has asked of it since it ended.
    if task.state is State.DONE and (is_own_work or _was_asked_to_land(before)):
        tidy_if_spent(tx, task)
    if trigger is None or not is_own_work:
        return
    if task.state is State.DONE:
        triggers.note(tx, trigger.id, failed_tasks=0)
    elif task.state in (State.BLOCKED, State.ABORTED) and triggers.mark_task_failed(tx, trigger.id, task.id):
        triggers.note(tx, trigger.id, failed_tasks=trigger.failed_tasks + 1)
        how = f"was blocked ({task.block_reason})" if task.block else "was aborted"
        triggers.pause_if_failing(tx, trigger.id, f"task {task.id} {how}")


def tidy_if_spent(tx: Transaction, task: Task) -> None:
    """Has a trigger's task archived if it is done, and all of its work has landed or there was none."""
    if task.triggered_by and task.state is State.DONE and task.has_nothing_to_land:
        alone = (it for it in tasks.descendants(tx, task.id) if not it.lands_with_parent)
        if all(lane.has_nothing_to_land for lane in alone):  # Its lanes would be archived with it.
            _tidy(tx, task)


def note_replaced(tx: Transaction, task_id: int) -> None:
    """Has a task that was cancelled for a newer one archived, if it turns out to have changed nothing."""
    if (task := tasks.get(tx, task_id)).state is State.ABORTED:
        _tidy(tx, task)


def keep_turn(tx: Transaction, task: Task) -> bool:
    """Has a queued task wait for its trigger's previous unfinished one. Gives whether there is such a task.

    So one that is cancelled or deleted only leaves the line.
    """
    assert task.triggered_by
    if any(it and it.marker for it in queue.dependencies(tx, task.id).values()):
        return True  # It is cancelled, and its processes have yet to end.
    earlier = [it.id for it in triggers.unfinished_tasks(tx, task.triggered_by.id) if it.id < task.id][:1]
    queue.drop_dependencies(tx, task.id)
    queue.add_dependencies(tx, task.id, earlier)
    return bool(earlier)


def _was_asked_to_land(task: Task) -> bool:
    return task.follow_up is not None and (task.follow_up.merges or task.follow_up.tends)


def _tidy(tx: Transaction, task: Task) -> None:
    if not task.to_archive:
        tasks.update(tx, task.id, to_archive=Tidying(unasked=True))
        events.append_for(tx, task, "task.refreshed", {})
