"""Merges a finished lane into its parent, or into a lane that needs it."""

from collections.abc import Sequence

from vincent.engine.attempts.attempt import Attempt
from vincent.engine.attempts.job import Job
from vincent.engine.steps.conflicts import Merger
from vincent.engine.tasks import position
from vincent.engine.workspace import bases, building, unlanded
from vincent.engine.workspace.merging import Other
from vincent.git import branches, submodules
from vincent.git.command import GitError
from vincent.model.states import State
from vincent.model.task import Task
from vincent.store import queue, step_runs


def in_order(job: Job, lanes: Sequence[Task]) -> list[Task]:
    """The lanes that are joined, in lane order.

    One comes before those that it needs, since it holds their work with their conflicts resolved.
    """
    left, ordered = [lane for lane in lanes if lane.lands_with_parent], []
    with job.store.read() as db:
        needs = {lane.id: queue.dependencies(db, lane.id) for lane in left}
    while left:
        ordered.append(next(lane for lane in left if not any(lane.id in needs[it.id] for it in left)))
        left.remove(ordered[-1])
    return ordered


def tip_of(job: Job, lane: Task) -> str | None:
    """Commits a lane's work, and gives its tip. None for an archived lane whose empty branch has gone."""
    building.commit_leftovers(job.workspace, lane)
    tip = branches.tip(job.worktree, lane.branch.name)
    if tip is None and lane.state is not State.ARCHIVED:
        raise GitError(f"the branch {lane.branch.name} of lane {lane.lane_id!r} no longer exists")
    return tip


def merge(attempt: Attempt, merger: Merger, lane: Task, tip: str | None) -> None:
    """Merges the lane, unless the task has it already."""
    job = attempt.job
    if tip and not branches.is_ancestor(job.worktree, tip, "HEAD"):
        change = _change_of(job, lane, tip)
        submodules.copy_conflicting(job.worktree, change.start, tip)
        merger.merge(change, f"Merge lane '{lane.lane_id}' of task {lane.id}")
    attempt.say(f"merged lane {lane.lane_id} (task {lane.id})")


def _change_of(job: Job, lane: Task, tip: str) -> Other:
    """The lane's change, without any part that the task has from an earlier attempt or from another lane."""
    git = job.worktree
    start = unlanded.of(job.store, git, lane, bases.at(job.store, git, lane, tip).current).start
    with job.store.read() as db:
        took_in = [it for it in step_runs.of_task(db, lane.id) if it.step_id == position.NEEDS and it.result]
    if took_in:
        own_start, *needed = took_in[-1].result.split()
        is_after = branches.contains(git, own_start, start) and branches.contains(git, tip, own_start)
        if is_after and all(branches.contains(git, "HEAD", it) for it in needed):
            start = own_start
    return Other(f"lane {lane.lane_id!r}", bases.step_forward(git, start, "HEAD", tip), tip)
