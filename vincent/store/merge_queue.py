"""The merges that wait for each base, in order. Only the first of a line may move its base."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from vincent.model.delivery import EntryState, QueuedChange, QueueEntry
from vincent.model.task import Task
from vincent.store import events
from vincent.store.database import Reader, Transaction
from vincent.store.table import Table, encode

_TABLE = Table("merge_queue", QueueEntry)
_IN_ORDER = "ORDER BY project_id, target, state != 'merging', position"


def get(db: Reader, task_id: int) -> QueueEntry | None:
    return _TABLE.first(db, "WHERE task_id = ?", task_id)


def of_project(db: Reader, project_id: int) -> list[QueueEntry]:
    return _TABLE.all(db, f"WHERE project_id = ? {_IN_ORDER}", project_id)


def for_same_base(db: Reader, entry: QueueEntry) -> list[QueueEntry]:
    return _TABLE.all(db, f"WHERE project_id = ? AND target = ? {_IN_ORDER}", entry.project_id, entry.target)


def around(db: Reader, entry: QueueEntry) -> tuple[list[QueueEntry], list[QueueEntry]]:
    """The entries in line ahead of this one, and those behind it."""
    line = [it for it in for_same_base(db, entry) if it.is_in_line or it.task_id == entry.task_id]
    index = [it.task_id for it in line].index(entry.task_id)
    return line[:index], line[index + 1 :]


def join(tx: Transaction, task: Task, change: QueuedChange | None) -> bool:
    """Puts the task in line, or back at its place. Gives whether it is the first."""
    if (entry := get(tx, task.id)) is None:
        position = _position(tx, task)
        row = {"task_id": task.id, "project_id": task.project_id, "target": task.branch.merge_into}
        _TABLE.insert(tx, {**row, "position": position, "state": EntryState.WAITING, "change": change})
    elif entry.change != change or not entry.is_in_line:
        update(tx, task.id, state=EntryState.WAITING, change=change)
    else:
        return not around(tx, entry)[0]
    entry = get(tx, task.id)
    assert entry
    _release_held(tx, entry)
    ahead, behind = around(tx, entry)
    check_again(tx, task, behind)
    return not ahead


def update(tx: Transaction, task_id: int, **changes: object) -> None:
    columns = ", ".join(f"{it} = ?" for it in changes)
    tx.execute(
        f"UPDATE merge_queue SET {columns} WHERE task_id = ?", [*map(encode, changes.values()), task_id]
    )


def step_aside(tx: Transaction, task: Task, state: EntryState) -> None:
    """Gives an entry a state in which those behind it no longer count on it."""
    if entry := get(tx, task.id):
        update(tx, task.id, state=state)
        if entry.is_in_line and entry.state is not EntryState.FAILING:
            check_again(tx, task, around(tx, entry)[1])
        _announce(tx, task)


def leave(tx: Transaction, task: Task, *, landed: bool = False) -> None:
    if (entry := get(tx, task.id)) is None:
        return
    behind = around(tx, entry)[1]
    tx.execute("DELETE FROM merge_queue WHERE task_id = ?", (task.id,))
    _release_held(tx, entry)
    if not landed and entry.is_in_line and entry.state is not EntryState.FAILING:
        check_again(tx, task, behind)
    if for_same_base(tx, entry):
        _announce(tx, task)


def check_again(tx: Transaction, cause: Task, entries: Iterable[QueueEntry]) -> None:
    """Drops what these entries expected of their base."""
    if stale := [it for it in entries if it.state not in (EntryState.WAITING, EntryState.MERGING)]:
        for entry in stale:
            update(tx, entry.task_id, state=EntryState.WAITING, rests_on=None)
        _announce(tx, cause)


def held_back(db: Reader, window: int) -> Iterator[int]:
    """The tasks that have nothing to do until their turn, or that must let one ahead of them start first."""
    query = "SELECT task_id FROM merge_queue JOIN tasks ON id = task_id WHERE tasks.state = 'queued'"
    if not (queued := {task_id for (task_id,) in db.execute(query)}):
        return
    for _, entries in groupby(_TABLE.all(db, _IN_ORDER), lambda it: (it.project_id, it.target)):
        place, one_is_due = 0, False
        for entry in entries:
            due = entry.is_in_line and not one_is_due and entry.has_work(place, window)
            if not due and entry.state is not EntryState.FIXING:
                yield entry.task_id
            one_is_due |= due and entry.task_id in queued
            place += entry.is_in_line


def waiting(db: Reader) -> list[int]:
    return [task_id for (task_id,) in db.execute("SELECT task_id FROM merge_queue WHERE state = 'waiting'")]


def _position(db: Reader, task: Task) -> float:
    """The end of the line, or just before the first entry that is stacked on this task."""
    line = [it for it in of_project(db, task.project_id) if it.target == task.branch.merge_into]
    above = (it for it in line if it.change and any(below.task_id == task.id for below in it.change.carries))
    if (first := min((it.position for it in above), default=None)) is None:
        return max((it.position for it in line), default=0) + 1
    return (first + max((it.position for it in line if it.position < first), default=first - 1)) / 2


def _release_held(tx: Transaction, entry: QueueEntry) -> None:
    others = for_same_base(tx, entry)
    if not any(it.state is EntryState.FIXING for it in others):
        for held in (it for it in others if it.state is EntryState.HELD):
            update(tx, held.task_id, state=EntryState.FAILING)


def _announce(tx: Transaction, task: Task) -> None:
    events.append_for(tx, task, "merge_queue.changed", {"into": task.branch.merge_into})
