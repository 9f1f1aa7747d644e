"""Reviewing a task: its change, the files that have been viewed, and its findings."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, TypeVar

from vincent.engine.actions import Actions
from vincent.engine.actions.triage import Addition, FindingRequest, Reopening, Resolving, Triage
from vincent.engine.reports import change, review
from vincent.engine.services import Services
from vincent.engine.workspace.content import end_tree
from vincent.engine.workspace.files import Workspace
from vincent.model.errors import ConflictError
from vincent.model.rules import Text, max_bytes
from vincent.model.states import State
from vincent.model.units import KIB
from vincent.server.exchange import Reply, Request, Route, document
from vincent.store import tasks, viewed_files
from vincent.store.reviews import FindingAction

_ONE = "/tasks/{id}/findings/{finding_id}"
_Body = TypeVar("_Body", bound=FindingRequest)


@dataclass(frozen=True)
class _Viewed:
    path: Annotated[Text, max_bytes(4 * KIB)]
    digest: Annotated[Text, max_bytes(255)] | None = None


@dataclass(frozen=True)
class FindingRoutes:
    services: Services
    actions: Actions

    def routes(self) -> list[Route]:
        resolve = partial(self._act, Resolving, lambda it, body: it.resolve(body.resolution))
        reopen = partial(self._act, Reopening, lambda it, body: it.reopen(body.reason))
        return [
            Route("GET", "/tasks/{id}/change", self._change),
            Route("POST", "/tasks/{id}/viewed", self._mark_viewed),
            Route("GET", "/tasks/{id}/findings", self._list),
            Route("POST", "/tasks/{id}/findings", partial(self._act, Addition, Triage.add)),
            Route("POST", f"{_ONE}/resolve", resolve),
            Route("POST", f"{_ONE}/reopen", reopen),
            Route("POST", f"{_ONE}/fix", partial(self._act, FindingRequest, lambda it, _: it.fix())),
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
        task = self.actions.target(request.id).task
        tree = end_tree(workspace := Workspace(self.services, task))
        with self.services.store.read() as db:
            return document(review.overview(db, workspace.checkout(), task, tree))

    def _act(
        self, shape: type[_Body], act: Callable[[Triage, _Body], FindingAction], request: Request
    ) -> Reply:
        body, finding_id = request.body(shape), int(request.parts.get("finding_id", 0))
        with self.actions.turn(request.id):
            target = self.actions.target(request.id)
            if target.task.state is State.ARCHIVED:
                raise ConflictError(
                    f"task {request.id} is archived; `vincent task reopen {request.id}` brings it back",
                    state=State.ARCHIVED,
                )
            result = Triage(target, body, finding_id).once(lambda triage: act(triage, body))
        return document(result, 200 if finding_id else 201)
