"""A stand-in for GitLab's REST API: who may ask, where a path leads, and the notes that it writes itself."""

import re
from urllib.parse import parse_qsl, unquote

from tests.support.forges import text as texts
from tests.support.forges.forge import Forge
from tests.support.forges.gitlab import ci, feedback, merge_requests, merging, project
from tests.support.forges.gitlab.refusals import bad_parameter, not_found, refusal
from tests.support.forges.service import json_object
from tests.support.forges.wire import RefusedError, fits

_VERDICTS = {"approve": "approved this merge request", "request_changes": "requested changes"}


class GitLab(Forge):
    name = "gitlab"
    prefix = "/api/v4"
    pull_refs = "merge-requests"
    default_per_page = 20
    routes = (*project.routes, *merge_requests.routes, *ci.routes, *feedback.routes, *merging.routes)

    def __init__(self):
        super().__init__("example/group/widgets")
        self.pipelines = {}

    def next_number(self, project, is_pull):
        return len(self.pulls_of(project) if is_pull else self.issues) + 1

    def closed_by(self, text):
        return texts.closed_by(text, texts.GITLAB_KEYWORDS, self.repo, takes_lists=True)

    def announce(self, pull, author, text):
        self.add_comment(pull, author, text, is_system=True)

    def add_review(self, pull, author, verdict, text):
        """GitLab has no record of a review to show: only its text as a note, and a system note."""
        if text:
            self.add_comment(pull, author, text)
        self.announce(pull, author, _VERDICTS[verdict])
        return super().add_review(pull, author, verdict, text)

    def page_headers(self, number, size, last, total):
        return {
            "X-Page": number,
            "X-Per-Page": size,
            "X-Prev-Page": number - 1 or "",
            "X-Next-Page": number + 1 if number < last else "",
            "X-Total": total,
            "X-Total-Pages": last,
        }

    def perform(self, request):
        headers = request.headers
        if headers["Authorization"] != f"Bearer {self.token}" and headers["PRIVATE-TOKEN"] != self.token:
            raise refusal(401, "401 Unauthorized")
        self.notice_pushes()
        route, values = self.route(request, self._within_project(request))
        if not route:
            raise RefusedError(404, {"error": "404 Not Found"})
        request.body = _parameters(request, route.fields)
        return route.answer(self, request, *values)

    def _within_project(self, request):
        """Sets the request's project, and gives the path with `/project` in place of the project's part."""
        if not (found := re.fullmatch(rf"{self.prefix}/projects/([^/]+)(.*)", request.path)):
            return {f"{self.prefix}{it}": it for it in ("/user", "/users")}.get(request.path, "")
        named, rest = unquote(found[1]).lower(), found[2]
        for it in self.projects:
            if named in (it.path.lower(), str(it.id)):
                request.project = it
                return f"/project{rest}"
            if named in it.old_paths:
                if request.method != "GET":
                    raise refusal(405, "Non GET methods are not allowed for moved projects")
                url = self.moved_to(request, f"/projects/{it.id}{rest}")
                words = f"This resource has been moved permanently to {url}".encode()
                raise RefusedError(301, words, {"Location": url, "Content-Type": "text/plain"})
        raise not_found("Project")


def _parameters(request, fields):
    """From the query and the body, which is JSON only if it is labelled so. Unknown keys are ignored."""
    if "json" in request.headers.get("Content-Type", ""):
        if (body := json_object(request.data)) is None:
            raise RefusedError(400, {"error": "The body is not a JSON object"})
    else:
        body = dict(parse_qsl(request.data.decode()))
    known = {
        key: value for key, value in (request.query | body).items() if key in fields and value is not None
    }
    for key, value in known.items():
        if fields[key] is bool and str(value).lower() in ("true", "false"):
            known[key] = str(value).lower() == "true"
        elif not fits(value, fields[key]):
            raise bad_parameter(f"{key} is invalid")
    return known
