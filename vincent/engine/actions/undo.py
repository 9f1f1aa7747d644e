"""Puts a task's files and branch back to a checkpoint. One is taken first, so an undo can be undone."""

from dataclasses import dataclass
from typing import Annotated

from vincent.engine.actions.target import Target
from vincent.engine.evidence import marks
from vincent.engine.workspace import left_out, restoring
from vincent.engine.workspace.files import Workspace
from vincent.engine.workspace.transactions import settle, transaction
from vincent.git import branches, merges, trees
from vincent.git.command import command_line
from vincent.model.errors import ConflictError, InvalidError, ReasonedError
from vincent.model.evidence import Checkpoint
from vincent.model.reasons import Reason
from vincent.model.records import StepRun
from vincent.model.replies.actions import Undone
from vincent.model.rules import matching
from vincent.model.states import SETTLED
from vincent.model.workspace import IntentKind
from vincent.store import checkpoints as rows
from vincent.store import events, queue, tasks


@dataclass(frozen=True)
class Undo:
    run_id: int | None = None
    checkpoint: Annotated[str, matching(r"[0-9a-f]{7,64}", "must be a checkpoint's sha")] | None = None


def undo(target: Target, request: Undo) -> Undone:
    task, workspace = target.task, target.workspace
    if request.run_id is not None and request.checkpoint:
        raise InvalidError("checkpoint: give run_id or checkpoint, not both")
    target.require_still("undo")
    with workspace.exclusive():
        settle(workspace)
        _require_whole(workspace)
        wanted = find(target, request.checkpoint or attempt_start(target, request.run_id)[1])
        _require_after_landing(target, wanted)
        saved, git = workspace.checkpoint("before_undo"), workspace.steady
        differences = trees.differences(git, saved.tree, wanted.tree)
        try:
            left_out.require_no_ignored_file_in_the_way(workspace, differences)
        except left_out.IgnoredFileError as error:
            raise ConflictError(str(error), reason="ignored_file") from error
        told: Undone = {"restored": wanted.sha, "checkpoint": saved.sha}
        with transaction(workspace, IntentKind.REWRITE, saved, wanted.tree) as change:
            restoring.go_back(workspace, change.git, saved, wanted)
            columns = marks.of(workspace, wanted)
            with workspace.store.write() as tx:
                change.finish(tx)
                tasks.update(tx, task.id, **columns)
                rows.repeat(tx, wanted)
                events.append_for(tx, task, "task.undone", dict(told))
    return told


def warnings(target: Target) -> list[str]:
    """Names the lanes that have started from this one's work, and so would bring it back."""
    if (lane := target.task.lane) is None:
        return []
    with target.store.read() as db:
        return [
            f"task {it.id} has started from the work of this lane, and still has what is undone here"
            for it in tasks.lanes(db, lane.parent_task_id, lane.origin)
            if it.worktree.made and target.task.id in queue.dependencies(db, it.id)
        ]


def attempt_start(target: Target, run_id: int | None) -> tuple[StepRun, str]:
    """An attempt, by default the last agent's or the last sync, and the checkpoint from just before it."""
    runs, task_id = target.runs(), target.task.id
    if run_id is None:
        chosen = [run for run in runs if run.step_type in ("agent", "sync") and run.checkpoint_before]
        if chosen and chosen[-1].step_type == "sync":  # A later attempt began in the middle of its merge.
            sync = chosen[-1].step_index, chosen[-1].step_id
            chosen = [it for it in chosen if (it.step_index, it.step_id) == sync][:1]
    elif not (chosen := [run for run in runs if run.id == run_id]):
        raise InvalidError(
            f"run_id: task {task_id} has no step run {run_id}; see `vincent task show {task_id}`"
        )
    if not chosen or (sha := chosen[-1].checkpoint_before) is None:
        what = f"step run {run_id} has no checkpoint" if chosen else f"no agent has run in task {task_id}"
        raise ConflictError(f"{what}; see `vincent task checkpoints {task_id}`", reason="no_checkpoint")
    return chosen[-1], sha


def find(target: Target, sha: str) -> Checkpoint:
    with target.store.read() as db:
        found = {it.sha: it for it in rows.of_task(db, target.task.id) if it.kept and it.sha.startswith(sha)}
    if len(found) != 1:
        raise InvalidError(
            f"checkpoint: {sha} names {len(found)} of the checkpoints that task {target.task.id} keeps"
        )
    return found.popitem()[1]


def _require_after_landing(target: Target, wanted: Checkpoint) -> None:
    task = target.task
    if task.merge.landed and not branches.contains(target.checkout(), wanted.head, task.merge.landed.tip):
        raise ConflictError(
            f"that is from before task {task.id} merged. `vincent task checkpoints {task.id}` lists later "
            f"checkpoints, and `vincent task receipt {task.id}` says how to revert what has landed",
            reason="merged",
        )


def _require_whole(workspace: Workspace) -> None:
    if not workspace.exists():
        raise ReasonedError(Reason.WORKTREE_MISSING, f"task {workspace.id} has no worktree")
    if merges.in_progress(workspace.steady) or merges.unmerged(workspace.steady):
        abort = command_line(workspace.path, "reset", "--merge")
        way_out = f"drop it with `{abort}`" if workspace.task().state in SETTLED else "skip it"
        raise ReasonedError(
            Reason.MERGE_CONFLICT, f"task {workspace.id} has an open conflict; resolve or {way_out} first"
        )
