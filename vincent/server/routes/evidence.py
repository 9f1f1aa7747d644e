"""A task's checkpoints, receipt, proof and journal, and the preview of its merge."""

from vincent.engine.reports import journal, preview, proof, receipt
from vincent.model.errors import NotFoundError
from vincent.model.evidence import Checkpoint
from vincent.model.replies.checkpoints import CheckpointReply
from vincent.server.exchange import Reply, Request, Route, document
from vincent.server.routes.resource import Resource
from vincent.store import checkpoints, tasks


class EvidenceRoutes(Resource):
    def routes(self) -> list[Route]:
        return [
            Route("GET", "/tasks/{id}/checkpoints", self._checkpoints),
            Route("GET", "/tasks/{id}/receipt", self._receipt),
            Route("GET", "/tasks/{id}/proof", self._proof),
            Route("GET", "/tasks/{id}/journal", self._journal),
            Route("GET", "/tasks/{id}/merge", self._preview),
        ]

    def _checkpoints(self, request: Request) -> Reply:
        with self.services.store.read() as db:
            found = checkpoints.of_task(db, tasks.get(db, request.id).id)
        return document([_listed(it) for it in found if it.kept and it.listed])

    def _receipt(self, request: Request) -> Reply:
        return document(receipt.receipt(self.services, self.task(request.id)))

    def _proof(self, request: Request) -> Reply:
        if (shown := proof.latest(self.actions.target(request.id).workspace)) is None:
            raise NotFoundError(
                f"task {request.id} has no proof; `vincent task prove {request.id}` makes one"
            )
        return document(shown)

    def _preview(self, request: Request) -> Reply:
        return document(preview.preview(self.services, self.task(request.id)))

    def _journal(self, request: Request) -> Reply:
        lines = journal.journal(self.services, self.task(request.id))
        return Reply(lines, content_type="application/x-ndjson")


def _listed(it: Checkpoint) -> CheckpointReply:
    return {
        "sha": it.sha,
        "tree": it.tree,
        "run_id": it.run_id,
        "reason": it.reason,
        "created_at": it.created_at,
    }
