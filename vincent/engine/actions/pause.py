"""Holds a task, at its next step or at once, and lets it go on."""

from dataclasses import dataclass, replace

from vincent.engine.actions.hand_back import HandBack, HandingBack
from vincent.engine.actions.target import LONGEST_STOP, Extras, Target
from vincent.model.reasons import QueuedReason, Reason
from vincent.model.states import Action, State
from vincent.store import events, tasks


@dataclass(frozen=True)
class Pausing:
    now: bool = False


def pause(target: Target, request: Pausing) -> Extras:
    with target.store.write() as tx:
        task = tasks.allowing(tx, target.task.id, Action.PAUSE)
        thread = target.scheduler.thread_of(task.id)
        if task.state is State.QUEUED:
            # Someone who pauses and resumes a task that waits on a usage limit wants it tried now.
            tasks.move(
                tx, task.id, Action.PAUSE, quota_waived=task.waiting.reason is QueuedReason.USAGE_LIMIT
            )
        elif not task.progress.pause_requested:
            tasks.update(tx, task.id, pause_requested=True)
            events.append_for(tx, task, "task.pause_requested", {})
    if request.now and thread:
        thread.interrupt.stop(Reason.PAUSED)
        if not target.scheduler.await_stopped(thread, LONGEST_STOP):
            return {"warnings": [f"task {task.id} is still stopping; see `vincent task wait {task.id}`"]}
    return None


def resume(target: Target, request: HandBack) -> Extras:
    """Lets the task go on, and any of its lanes that are paused."""
    handing_back = HandingBack(target, request)
    with target.store.write() as tx:
        added = handing_back.record(tx)
        lanes = (it for it in tasks.descendants(tx, target.task.id) if it.state is State.PAUSED)
        for task in (tasks.get(tx, target.task.id), *lanes):
            if task.pull_request:  # Or its step would wait out a rate limit without asking the forge again.
                target.services.forge_memory.limited_until.clear()
            checking = task.checking
            if checking and checking.returns_to is State.PAUSED:
                checking = replace(checking, returns_to=State.QUEUED)
            tasks.move(tx, task.id, Action.RESUME, checking=checking)
    return added
