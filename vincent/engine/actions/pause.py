"""Holds a task at its next step, and lets it go on."""

from vincent.engine.actions.target import Extras, Nothing, Target
from vincent.model.reasons import QueuedReason
from vincent.model.states import Action, State
from vincent.store import events, tasks


def pause(target: Target, _: Nothing) -> Extras:
    with target.services.store.write() as tx:
        task = tasks.allowing(tx, target.task.id, Action.PAUSE)
        if task.state is State.QUEUED:
            # Someone who pauses and resumes a task that waits on a usage limit wants it tried now.
            tasks.move(
                tx, task.id, Action.PAUSE, quota_waived=task.waiting.reason is QueuedReason.USAGE_LIMIT
            )
        elif not task.progress.pause_requested:
            tasks.update(tx, task.id, pause_requested=True)
            events.append_for(tx, task, "task.pause_requested", {})
    return None


def resume(target: Target, _: Nothing) -> Extras:
    with target.services.store.write() as tx:
        tasks.move(tx, target.task.id, Action.RESUME)
    return None
