"""What the routes about tasks and projects share: finding the one that a request names."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from vincent.engine.actions import Actions
from vincent.engine.actions.target import Target
from vincent.engine.services import Services
from vincent.model.records import Project
from vincent.model.task import Task
from vincent.server.exchange import Request
from vincent.store import projects


@dataclass(frozen=True)
class Resource:
    """Each lookup raises NotFoundError if there is no such task or project."""

    services: Services
    actions: Actions

    def project(self, project_id: int) -> Project:
        with self.services.store.read() as db:
            return projects.get(db, project_id)

    def project_in_query(self, request: Request) -> Project | None:
        project_id = request.number("project_id")
        return None if project_id is None else self.project(project_id)

    def task(self, task_id: int) -> Task:
        return self.actions.target(task_id).task

    @contextmanager
    def turn(self, task_id: int) -> Iterator[Target]:
        """Locks the task for one action, and gives it as it is by then."""
        with self.actions.turn(task_id):
            yield self.actions.target(task_id)
