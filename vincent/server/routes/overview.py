"""The inbox, the merge queue, and usage."""

from typing import get_args

from vincent.engine.reports import inbox, merge_queue, usage
from vincent.engine.workspace import mergeability
from vincent.model.units import moment
from vincent.server.exchange import Reply, Request, Route, document
from vincent.server.routes.resource import Resource
from vincent.store import projects
from vincent.store.spending import Grouping

_GROUPINGS: tuple[Grouping, ...] = get_args(Grouping)


class OverviewRoutes(Resource):
    def routes(self) -> list[Route]:
        return [
            Route("GET", "/inbox", self._inbox),
            Route("GET", "/usage", self._usage),
            Route("GET", "/projects/{id}/merge_queue", self._merge_queue),
        ]

    def _merge_queue(self, request: Request) -> Reply:
        with self.services.store.read() as db:
            return document(merge_queue.of_project(db, projects.get(db, request.id).id))

    def _inbox(self, request: Request) -> Reply:
        mergeability.refresh(self.services)
        project_id, limit = request.number("project_id"), request.number("limit")
        with self.services.store.read() as db:
            return document(inbox.inbox(db, self.services.paths, project_id, limit))

    def _usage(self, request: Request) -> Reply:
        since, by = request.moment("since") or moment("7d"), request.word("by", _GROUPINGS)
        with self.services.store.read() as db:
            return document(usage.usage(db, since, by or "agent", request.number("project_id")))
