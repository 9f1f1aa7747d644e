"""The registered repositories."""

from vincent.engine.actions import remove_project
from vincent.engine.tasks import registration
from vincent.server.exchange import Reply, Request, Route, document
from vincent.server.routes.resource import Resource
from vincent.store import projects


class ProjectRoutes(Resource):
    def routes(self) -> list[Route]:
        return [
            Route("GET", "/projects", self._list),
            Route("POST", "/projects", self._add),
            Route("GET", "/projects/{id}", lambda request: document(vars(self.project(request.id)))),
            Route("PATCH", "/projects/{id}", self._change),
            Route("DELETE", "/projects/{id}", self._remove),
        ]

    def _list(self, _: Request) -> Reply:
        with self.services.store.read() as db:
            return document([vars(project) for project in projects.every(db)])

    def _add(self, request: Request) -> Reply:
        return document(vars(registration.add(self.services, request.body(registration.Settings))), 201)

    def _change(self, request: Request) -> Reply:
        project, settings = self.project(request.id), request.body(registration.Settings)
        return document(vars(registration.change(self.services, project, settings, request.data)))

    def _remove(self, request: Request) -> Reply:
        remove_project.remove(self.services, self.actions, self.project(request.id), request.flag("force"))
        return Reply(status=204)
