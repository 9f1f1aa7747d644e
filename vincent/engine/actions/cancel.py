"""Ends a task and its lanes, or takes back a merge that was asked for."""

from vincent.engine.actions.target import Extras, Nothing, Target
from vincent.engine.evidence import marks
from vincent.engine.scheduler.recovery import close_open_runs
from vincent.engine.tasks import revisions
from vincent.engine.workspace import merging
from vincent.engine.workspace.files import Workspace
from vincent.engine.workspace.transactions import try_to_settle
from vincent.git import trees
from vincent.git.command import GitError
from vincent.model.evidence import Checkpoint
from vincent.model.reasons import Reason
from vincent.model.states import SETTLED, Action, State
from vincent.model.task import Task
from vincent.model.workspace import IntentKind
from vincent.process.process_tree import new_marker
from vincent.store import checkpoints, intents, tasks, waits
from vincent.store.database import Transaction

_CANCEL_WAIT = 1.0  # Most processes end at once, and the reply can then show it.
_UNMERGE_WAIT = 15.0


def cancel(target: Target, _: Nothing) -> Extras:
    with target.store.write() as tx:
        lanes = [lane for lane in tasks.descendants(tx, target.task.id) if lane.state not in SETTLED]
        family = [tasks.get(tx, target.task.id), *lanes]
        warnings = [line for task in family for line in revisions.give_up(tx, task)]
        for task in family:
            _record_cancel(tx, task)
    for task in family:
        if thread := target.scheduler.thread_of(task.id):
            thread.interrupt.stop(Reason.CANCELED)
    merging_tasks = (it for it in family if it.follow_up and it.follow_up.merges)
    warnings += filter(None, (_put_files_back(target, it) for it in merging_tasks))
    target.scheduler.await_quiet(target.task.id, _CANCEL_WAIT)
    return {"warnings": warnings} if warnings else None


def _put_files_back(target: Target, task: Task) -> str | None:
    """Undoes what a cancelled merge did to the worktree. Gives what the person should know of that."""
    assert task.follow_up
    later = f"the files of task {task.id} are not back as they were yet, and vincent keeps trying"
    if not target.scheduler.await_quiet(task.id, _UNMERGE_WAIT):
        return f"{later}: its merge is still stopping"
    workspace = Workspace(target.services, task)
    if task.block_reason is Reason.MERGE_CONFLICT and not task.follow_up.checkpoint:
        merging.abandon(workspace)  # A release that took no checkpoint began this merge.
    error = try_to_settle(workspace)
    marks.store(workspace)
    if error:
        return f"{later}: {error}"
    with workspace.store.read() as db:
        start = checkpoints.get(db, task.follow_up.checkpoint) if task.follow_up.checkpoint else None
        since = [it for it in checkpoints.of_task(db, task.id) if it.id > (start.id if start else 0)]
    # While the merge was blocked or paused, a person or an agent may have worked on it.
    was_at_rest = task.state in (State.BLOCKED, State.PAUSED)
    worked_on = was_at_rest or any(it.reason == "after_attempt" for it in since)
    kept = [it for it in since if it.reason == "before_rollback"]
    if worked_on and kept and not (start and _has_only_the_merge(workspace, start, kept[-1])):
        back = f"the files of task {task.id} are back as they were before the merge"
        undo = f"vincent task undo {task.id} --checkpoint {kept[-1].sha[:12]}"
        markers = ", with its open conflict" * bool(kept[-1].merging)
        return f"{back}. To get back what was done to them since{markers}, run `{undo}`"
    return None


def _has_only_the_merge(workspace: Workspace, start: Checkpoint, end: Checkpoint) -> bool:
    """Whether the files of `end` are those of `start`, with at most the base merged into them."""
    if end.tree == start.tree:
        return True
    if not (start.base and end.base):
        return False
    had, theirs = start.base.current.commit, end.merging or end.base.current.commit
    try:
        return (
            trees.merge(workspace.checkout(), had, start.sha, theirs, ("this-task", "base")).tree == end.tree
        )
    except GitError:
        return False


def _record_cancel(tx: Transaction, task: Task) -> None:
    """Aborts the task. One that was done before its merge, its check or its watch began is done again."""
    if task.state is State.AWAITING_GATE:
        close_open_runs(tx, task, Reason.CANCELED)
    waits.update(tx, task.id, next_poll=None)
    tasks.give_up_round(tx, task)
    if (back := task.follow_up) and (back.merges or (back.tends and back.returns_to is State.DONE)):
        tasks.move(tx, task.id, Action.CANCEL, State.DONE, current_step=back.returns_to_step, step_name="")
        if back.merges and back.checkpoint:
            intents.add(tx, task.id, IntentKind.UNMERGE, new_marker(), back.checkpoint)
    elif task.checking and task.checking.returns_to is State.DONE:
        tasks.move(tx, task.id, Action.CANCEL, State.DONE, finished_at=task.checking.finished_at)
    else:
        step = back.returns_to_step if back else task.progress.current_step
        tasks.move(tx, task.id, Action.CANCEL, awaits_dependencies=False, current_step=step)
        if task.ask:
            tasks.move(tx, task.id, Action.ARCHIVE)
