"""Reviewing a task: its change, the files that have been viewed, and its findings."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

from vincent.engine.actions.triage import Addition, FindingRequest, Reopening, Resolving, Triage
from vincent.engine.reports import change, review
from vincent.engine.workspace.content import end_tree
from vincent.engine.workspace.files import Workspace
from vincent.model.rules import Text, max_bytes
from vincent.model.units import KIB
from vincent.server.exchange import Reply, Request, Route, document
from vincent.server.routes.resource import Resource
from vincent.store import tasks, viewed_files

_ONE = "/tasks/{id}/findings/{finding_id}"


@dataclass(frozen=True)
class _Viewed:
    path: Annotated[Text, max_bytes(4 * KIB)]
    digest: Annotated[Text, max_bytes(255)] | None = None


class FindingRoutes(Resource):
    def routes(self) -> list[Route]:
        return [
            Route("GET", "/tasks/{id}/change", self._change),
            Route("POST", "/tasks/{id}/viewed", self._mark_viewed),
            Route("GET", "/tasks/{id}/findings", self._list),
            Route("POST", "/tasks/{id}/findings", partial(self._triage, Addition)),
            Route("POST", f"{_ONE}/resolve", partial(self._triage, Resolving)),
            Route("POST", f"{_ONE}/reopen", partial(self._triage, Reopening)),
            Route("POST", f"{_ONE}/fix", partial(self._triage, FindingRequest)),
        ]

    def _change(self, request: Request) -> Reply:
        workspace = self.actions.target(request.id).workspace
        since_review, known = request.flag("since_review"), request.query.get("known", "")
        return document(change.change(workspace, since_review=since_review, known=known))

    def _mark_viewed(self, request: Request) -> Reply:
        viewed = request.body(_Viewed)
        with self.services.store.write() as tx:
            viewed_files.mark(tx, tasks.get(tx, request.id), viewed.path, viewed.digest)
        return Reply(status=204)

    def _list(self, request: Request) -> Reply:
        task = self.task(request.id)
        tree = end_tree(workspace := Workspace(self.services, task))
        with self.services.store.read() as db:
            return document(review.overview(db, workspace.checkout(), task, tree))

    def _triage(self, shape: type[FindingRequest], request: Request) -> Reply:
        body, finding_id = request.body(shape), int(request.parts.get("finding_id", 0))
        with self.turn(request.id) as target:
            return document(Triage(target, body, finding_id).once(), 200 if finding_id else 201)
