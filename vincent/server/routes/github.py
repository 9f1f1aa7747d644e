"""GitHub: whether a project can use it, its issues, and a task's pull request."""

from dataclasses import dataclass

from vincent.engine.actions import Actions
from vincent.engine.reports.receipt import receipt
from vincent.engine.services import Services
from vincent.engine.workspace import building
from vincent.model import shapes
from vincent.model.errors import InvalidError
from vincent.model.records import Issue, Project
from vincent.model.replies.github import ListedIssue
from vincent.ops.github import issues, pulls, remote
from vincent.server.exchange import Reply, Request, Route, document
from vincent.store import projects
from vincent.workflow.prefill import prefill
from vincent.workflow.schema import Workflow

_USUAL_LIMIT, _MOST_ISSUES = 100, 1000


@dataclass(frozen=True)
class GitHubRoutes:
    services: Services
    actions: Actions

    def routes(self) -> list[Route]:
        return [
            Route("GET", "/projects/{id}/github", self._probe),
            Route("GET", "/projects/{id}/github/issues", self._issues),
            Route("POST", "/tasks/{id}/github/pull/create", self._pull),
        ]

    def _probe(self, request: Request) -> Reply:
        return document(remote.probe(self.services.config().github, self._project(request.id)))

    def _issues(self, request: Request) -> Reply:
        project, limit = self._project(request.id), request.number("limit") or _USUAL_LIMIT
        if (state := request.query.get("state") or "open") not in ("open", "closed", "all"):
            raise InvalidError("state: must be open, closed or all")
        if limit > _MOST_ISSUES:
            raise InvalidError(f"limit: must be at most {_MOST_ISSUES}")
        workflow = None
        if name := request.query.get("workflow"):
            parsed = self.services.expander(project).named(name)
            parsed.report.raise_errors(f"workflow {name!r} is invalid")
            workflow = parsed.workflow
        found = issues.newest(remote.Remote(self.services.config().github, project), state, limit)
        return document([_listed(issue, workflow) for issue in found])

    def _pull(self, request: Request) -> Reply:
        proposal = request.body(pulls.Proposal)
        with self.actions.turn(request.id):
            target = self.actions.target(request.id)
            origin = remote.Remote(self.services.config().github, target.project())
            pull = pulls.propose(
                origin,
                target.checkout(),
                target.task,
                proposal,
                lambda: building.commit_work(target.workspace),
                lambda: receipt(self.services, target.task)["text"],
            )
        return document(pull)

    def _project(self, project_id: int) -> Project:
        with self.services.store.read() as db:
            return projects.get(db, project_id)


def _listed(issue: Issue, workflow: Workflow | None) -> ListedIssue:
    shown: ListedIssue = shapes.to_data(issue)
    if workflow:
        shown["prefill"] = shapes.to_data(prefill(issue, workflow))
    return shown
