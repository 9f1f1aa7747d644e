"""The registered repositories."""

from collections.abc import Mapping

from vincent.model.errors import NotFoundError
from vincent.model.records import Project
from vincent.model.units import timestamp
from vincent.store import events
from vincent.store.database import Reader, Transaction
from vincent.store.table import Table

_TABLE = Table("projects", Project)


def get(db: Reader, project_id: int) -> Project:
    if project := _TABLE.first(db, "WHERE id = ?", project_id):
        return project
    raise NotFoundError(f"project {project_id} not found; `vincent project ls` lists them")


def every(db: Reader) -> list[Project]:
    return _TABLE.all(db, "ORDER BY id")


def insert(tx: Transaction, values: Mapping[str, object]) -> Project:
    now = timestamp()
    project = get(tx, _TABLE.insert(tx, {**values, "created_at": now, "updated_at": now}))
    events.append(tx, "project.created", {"name": project.name}, project.id)
    return project


def update(tx: Transaction, project_id: int, changes: Mapping[str, object]) -> Project:
    _TABLE.update(tx, project_id, {**changes, "updated_at": timestamp()})
    project = get(tx, project_id)
    events.append(tx, "project.updated", {"name": project.name}, project.id)
    return project


def delete(tx: Transaction, project: Project) -> None:
    """Deletes the project, with its tasks and their step runs."""
    tx.execute("DELETE FROM projects WHERE id = ?", (project.id,))
    events.append(tx, "project.deleted", {"name": project.name}, project.id)
