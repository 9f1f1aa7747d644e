"""Finds the tasks whose work lands with a task."""

from vincent.model.task import Task
from vincent.store import comparisons, queue, tasks
from vincent.store.database import Reader


def contributors(db: Reader, task: Task) -> list[Task]:
    """The task and those whose work would land with it: lanes, and unmerged tasks that it is stacked on."""
    carries = task.branch.base.current.carries if task.branch.base else ()
    carried = [tasks.get(db, it.task_id) for it in carries]
    below = (it for it in (*queue.stacked_on(db, task), *carried) if _may_land_with(it, task))
    taken = {it.id: it for it in (task, *below)}
    for lane in [lane for owner in taken for lane in tasks.joined_descendants(db, owner)]:
        if lane.parent_task_id in taken and lane.succeeded:
            winners = {it.winner for it in comparisons.of_task(db, lane.parent_task_id).values()}
            if not (lane.lane and lane.lane.expendable) or lane.id in winners:
                taken[lane.id] = lane
    return list(taken.values())


def _may_land_with(below: Task, task: Task) -> bool:
    """Whether `below` has work that the target of `task` lacks.

    One that landed with `task` counts too, since `task` lands it again if that landing is dropped.
    """
    landed = below.merge.landed
    elsewhere = landed is not None and task.branch.merge_into not in (None, landed.into)
    return not landed or elsewhere or below.merge.has_unmerged_work or landed.carried_by == task.id
