"""Tasks' pull requests, and the comments and failures that each has dealt with."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from vincent.model.delivery import NoteState, PullNote, PullRequest
from vincent.store import events, tasks
from vincent.store.database import Reader, Transaction
from vincent.store.table import Table

_NOTES = Table("pull_notes", PullNote)
# Word for word the condition of the index tasks_with_open_pulls. A stored record leaves out its defaults.
_OPEN = """json_extract(pull_request, '$.number') AND json_extract(pull_request, '$.state') IS NULL
    AND state != 'archived'"""


def with_open_ones(db: Reader) -> list[int]:
    query = f"SELECT id FROM tasks INDEXED BY tasks_with_open_pulls WHERE {_OPEN}"
    return [task_id for (task_id,) in db.execute(query)]


def update(tx: Transaction, task_id: int, **changes: Any) -> PullRequest:
    """Changes the record. If that changes what a list shows, there is an event too."""
    task = tasks.get(tx, task_id)
    assert task.pull_request
    if (new := replace(task.pull_request, **changes)) != task.pull_request:
        tasks.update(tx, task_id, pull_request=new)
        shown = _shown(new)
        if shown != _shown(task.pull_request) or new.other_comments != task.pull_request.other_comments:
            events.append_for(tx, task, "task.pull_request_changed", shown)
    return new


def start_anew(tx: Transaction, task_id: int, record: PullRequest) -> None:
    tx.execute("DELETE FROM pull_notes WHERE task_id = ?", (task_id,))
    tasks.update(tx, task_id, pull_request=record)


def notes(db: Reader, task_id: int) -> list[PullNote]:
    return _NOTES.all(db, "WHERE task_id = ? ORDER BY rowid", task_id)


def add_note(tx: Transaction, task_id: int, note: PullNote) -> None:
    tx.execute("DELETE FROM pull_notes WHERE task_id = ? AND key = ?", (task_id, note.key))
    _NOTES.insert(tx, {"task_id": task_id, **vars(note)})


def advance_notes(tx: Transaction, task_id: int, advanced: Iterable[PullNote], state: NoteState) -> None:
    rows = [(state, task_id, it.key) for it in advanced]
    tx.executemany("UPDATE pull_notes SET state = ? WHERE task_id = ? AND key = ?", rows)


def _shown(it: PullRequest) -> dict[str, object]:
    return {"number": it.number, "url": it.url, "state": it.state, "checks": it.checks, "review": it.review}
