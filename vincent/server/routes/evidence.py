"""A task's checkpoints, receipt and journal; undoing, and the preview of its merge."""

from collections.abc import Generator
from dataclasses import dataclass

from vincent.engine.actions import Actions, undo
from vincent.engine.reports import journal, preview, receipt
from vincent.engine.services import Services
from vincent.server.exchange import Reply, Request, Route, document
from vincent.server.replies import task_document
from vincent.store import checkpoints, tasks

_LISTED = ("sha", "tree", "run_id", "reason", "created_at")


@dataclass(frozen=True)
class EvidenceRoutes:
    services: Services
    actions: Actions

    def routes(self) -> list[Route]:
        return [
            Route("GET", "/tasks/{id}/checkpoints", self._checkpoints),
            Route("GET", "/tasks/{id}/receipt", self._receipt),
            Route("GET", "/tasks/{id}/journal", self._journal),
            Route("GET", "/tasks/{id}/merge", self._preview),
            Route("POST", "/tasks/{id}/undo", self._undo),
        ]

    def _checkpoints(self, request: Request) -> Reply:
        with self.services.store.read() as db:
            found = checkpoints.of_task(db, tasks.get(db, request.id).id)
        return document([{key: getattr(it, key) for key in _LISTED} for it in found if it.kept and it.listed])

    def _receipt(self, request: Request) -> Reply:
        return document(receipt.receipt(self.services, self.actions.target(request.id).task))

    def _preview(self, request: Request) -> Reply:
        return document(preview.preview(self.services, self.actions.target(request.id).task))

    def _journal(self, request: Request) -> Reply:
        task = self.actions.target(request.id).task

        def lines() -> Generator[bytes, None, None]:
            yield from journal.journal(self.services, task)

        return Reply(lines(), content_type="application/x-ndjson")

    def _undo(self, request: Request) -> Reply:
        with self.actions.turn(request.id):
            extras = undo.undo(self.actions.target(request.id), request.body(undo.Undo))
        with self.services.store.read() as db:
            return document(task_document(db, self.services.paths, tasks.get(db, request.id)) | extras)
