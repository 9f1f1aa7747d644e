"""A task's checkpoints, receipt, proof and journal; undoing, and the preview of its merge."""

from collections.abc import Generator
from dataclasses import dataclass

from vincent.engine.actions import Actions, undo
from vincent.engine.reports import journal, preview, proof, receipt
from vincent.engine.services import Services
from vincent.model.errors import NotFoundError
from vincent.model.evidence import Checkpoint
from vincent.model.replies.actions import UndoReply
from vincent.model.replies.checkpoints import CheckpointReply
from vincent.server.exchange import Reply, Request, Route, document
from vincent.store import checkpoints, documents, tasks


@dataclass(frozen=True)
class EvidenceRoutes:
    services: Services
    actions: Actions

    def routes(self) -> list[Route]:
        return [
            Route("GET", "/tasks/{id}/checkpoints", self._checkpoints),
            Route("GET", "/tasks/{id}/receipt", self._receipt),
            Route("GET", "/tasks/{id}/proof", self._proof),
            Route("GET", "/tasks/{id}/journal", self._journal),
            Route("GET", "/tasks/{id}/merge", self._preview),
            Route("POST", "/tasks/{id}/undo", self._undo),
        ]

    def _checkpoints(self, request: Request) -> Reply:
        with self.services.store.read() as db:
            found = checkpoints.of_task(db, tasks.get(db, request.id).id)
        return document([_listed(it) for it in found if it.kept and it.listed])

    def _receipt(self, request: Request) -> Reply:
        return document(receipt.receipt(self.services, self.actions.target(request.id).task))

    def _proof(self, request: Request) -> Reply:
        if (shown := proof.latest(self.actions.target(request.id).workspace)) is None:
            raise NotFoundError(
                f"task {request.id} has no proof; `vincent task prove {request.id}` makes one"
            )
        return document(shown)

    def _preview(self, request: Request) -> Reply:
        return document(preview.preview(self.services, self.actions.target(request.id).task))

    def _journal(self, request: Request) -> Reply:
        task = self.actions.target(request.id).task

        def lines() -> Generator[bytes, None, None]:
            yield from journal.journal(self.services, task)

        return Reply(lines(), content_type="application/x-ndjson")

    def _undo(self, request: Request) -> Reply:
        with self.actions.turn(request.id):
            undone = undo.undo(self.actions.target(request.id), request.body(undo.Undo))
        with self.services.store.read() as db:
            task = documents.task(db, self.services.paths, request.id)
        reply: UndoReply = {
            **task,
            "undo": undone,
            "warnings": undo.warnings(self.actions.target(request.id)),
        }
        return document(reply)


def _listed(it: Checkpoint) -> CheckpointReply:
    return {
        "sha": it.sha,
        "tree": it.tree,
        "run_id": it.run_id,
        "reason": it.reason,
        "created_at": it.created_at,
    }
