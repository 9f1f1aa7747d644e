"""Triggers: listing, adding, reading, changing, firing and removing them."""

from dataclasses import dataclass

from vincent.engine.actions.target import Nothing
from vincent.engine.reports import triggers as reports
from vincent.engine.scheduler.triggers import Triggers
from vincent.engine.services import Services
from vincent.engine.tasks import triggers as editing
from vincent.model.replies.triggers import Fired, TriggerDetail, WrittenTrigger
from vincent.server.exchange import LARGE_BODY, Reply, Request, Route, document
from vincent.store import triggers


@dataclass(frozen=True)
class TriggerRoutes:
    services: Services
    triggers: Triggers

    def routes(self) -> list[Route]:
        return [
            Route("GET", "/triggers", self._list),
            Route("POST", "/triggers", self._add, LARGE_BODY),
            Route("GET", "/triggers/{id}", lambda request: document(self._detail(request.id))),
            Route("PATCH", "/triggers/{id}", self._change, LARGE_BODY),
            Route("DELETE", "/triggers/{id}", self._remove),
            Route("POST", "/triggers/{id}/fire", self._fire),
        ]

    def _list(self, request: Request) -> Reply:
        with self.services.store.read() as db:
            return document(
                [reports.summary(db, it) for it in triggers.every(db, request.number("project_id"))]
            )

    def _add(self, request: Request) -> Reply:
        trigger_id, warnings = editing.add(self.services, request.data)
        return document(self._written(trigger_id, warnings), 201)

    def _change(self, request: Request) -> Reply:
        warnings = editing.change(self.services, request.id, request.data)
        return document(self._written(request.id, warnings))

    def _remove(self, request: Request) -> Reply:
        editing.remove(self.services, request.id)
        return Reply(status=204)

    def _fire(self, request: Request) -> Reply:
        request.body(Nothing)
        recorded = set(self.triggers.fire(request.id))
        with self.services.store.read() as db:
            firings = [reports.firing(db, it) for it in triggers.firings(db, request.id) if it.id in recorded]
        return document(Fired(trigger_id=request.id, firings=firings[::-1]))

    def _written(self, trigger_id: int, warnings: list[str]) -> WrittenTrigger:
        return {**self._detail(trigger_id), "warnings": warnings}

    def _detail(self, trigger_id: int) -> TriggerDetail:
        with self.services.store.read() as db:
            return reports.detail(db, triggers.get(db, trigger_id))
