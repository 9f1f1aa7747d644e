"""A project's forge: whether it can be used, its issues, and a task's pull request. The paths say GitHub."""

from itertools import islice
from pathlib import Path

from vincent.engine.actions import propose
from vincent.engine.tasks import from_forge, remotes
from vincent.forges import addresses
from vincent.forges.errors import UnavailableError
from vincent.git.command import Git
from vincent.model import shapes
from vincent.model.errors import InvalidError
from vincent.model.records import Issue
from vincent.model.replies import without_empty
from vincent.model.replies.github import GitHubProbe, ListedIssue
from vincent.server.exchange import Reply, Request, Route, document
from vincent.server.routes.resource import Resource
from vincent.settings import project_file
from vincent.workflow.prefill import prefill
from vincent.workflow.schema import Workflow

_USUAL_LIMIT, _MOST_ISSUES = 100, 1000


class GitHubRoutes(Resource):
    def routes(self) -> list[Route]:
        return [
            Route("GET", "/projects/{id}/github", self._probe),
            Route("GET", "/projects/{id}/github/issues", self._issues),
            Route("POST", "/tasks/{id}/github/pull/create", self._pull),
        ]

    def _probe(self, request: Request) -> Reply:
        project, config = self.project(request.id), self.services.config()
        git, remote = Git(Path(project.path)), "origin"
        if git.path.is_dir():
            remote = remotes.of_project(git, project_file.read(project.path), project.default_branch)
        address = addresses.of(config, git, remote)
        enabled = addresses.settings_of(config, address.kind if address else "github").enabled
        found = GitHubProbe(enabled=enabled, repo=address.repo if address else "", via="", available=True)
        try:
            connection = self.services.forge(git, remote)
            found["via"] = connection.via
            connection.forge.require_access()
        except UnavailableError as error:
            found |= {"available": False, "reason": error.reason, "message": error.meaning}
        return document(without_empty(found, "repo", "via"))

    def _issues(self, request: Request) -> Reply:
        project, limit = self.project(request.id), request.number("limit") or _USUAL_LIMIT
        if (state := request.query.get("state") or "open") not in ("open", "closed", "all"):
            raise InvalidError("state: must be open, closed or all")
        if limit > _MOST_ISSUES:
            raise InvalidError(f"limit: must be at most {_MOST_ISSUES}")
        workflow = None
        if name := request.query.get("workflow"):
            parsed = self.services.expander(project).named(name)
            parsed.report.raise_errors(f"workflow {name!r} is invalid")
            workflow = parsed.workflow
        forge = from_forge.connect(self.services, project, project_file.read(project.path)).forge
        return document([_listed(issue, workflow) for issue in islice(forge.issues(state), limit)])

    def _pull(self, request: Request) -> Reply:
        proposal = request.body(propose.Proposal)
        with self.turn(request.id) as target:
            return document(propose.propose(target, proposal))


def _listed(issue: Issue, workflow: Workflow | None) -> ListedIssue:
    shown: ListedIssue = shapes.to_data(issue)
    if workflow:
        shown["prefill"] = shapes.to_data(prefill(issue, workflow))
    return shown
