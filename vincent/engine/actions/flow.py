"""Actions that hold a task, let it go on, or end it."""

from vincent.engine.actions.subject import Extras, Nothing, Subject
from vincent.engine.recovery import close_open_runs
from vincent.model.reasons import QueuedReason, Reason
from vincent.model.states import SETTLED, Action, State
from vincent.store import events, tasks

_CANCEL_PATIENCE = 1.0  # Most processes end at once, and the reply can then show it.


def cancel(subject: Subject, _: Nothing) -> Extras:
    with subject.services.store.write() as tx:
        lanes = [lane for lane in tasks.descendants(tx, subject.task.id) if lane.state not in SETTLED]
        doomed = [tasks.get(tx, subject.task.id), *lanes]
        for task in doomed:
            if task.state is State.AWAITING_GATE:
                close_open_runs(tx, task, Reason.CANCELED)
            back = {"current_step": task.follow_up.returns_to_step} if task.follow_up else {}
            tasks.move(tx, task.id, Action.CANCEL, awaits_dependencies=False, **back)
    for task in doomed:
        if runner := subject.scheduler.runner(task.id):
            runner.interrupt.stop(Reason.CANCELED)
    subject.scheduler.await_quiet(subject.task.id, _CANCEL_PATIENCE)
    return None


def pause(subject: Subject, _: Nothing) -> Extras:
    with subject.services.store.write() as tx:
        task = tasks.allowing(tx, subject.task.id, Action.PAUSE)
        if task.state is State.QUEUED:
            # Someone who pauses and resumes a task that waits on a usage limit wants it tried now.
            tasks.move(tx, task.id, Action.PAUSE, quota_waived=task.queued_reason is QueuedReason.USAGE_LIMIT)
        elif not task.pause_requested:
            tasks.update(tx, task.id, pause_requested=True)
            events.append_for(tx, task, "task.pause_requested", {})
    return None


def resume(subject: Subject, _: Nothing) -> Extras:
    with subject.services.store.write() as tx:
        tasks.move(tx, subject.task.id, Action.RESUME)
    return None
