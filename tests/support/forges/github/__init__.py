"""A stand-in for GitHub's REST API: who may ask, where a path leads, and what is free to ask again."""

import hashlib
import re
import time

from tests.support.forges import text as texts
from tests.support.forges.forge import Forge
from tests.support.forges.github import ci, feedback, merging, pulls, repository
from tests.support.forges.github.refusals import invalid, not_found, refusal
from tests.support.forges.service import json_object
from tests.support.forges.wire import RefusedError, Reply, fits

VERSIONS = ("2022-11-28", "2026-03-10")
_GONE_IN_2026 = {"merge_commit_sha", "assignee", "has_downloads"}


class GitHub(Forge):
    name = "github"
    pull_refs = "pull"
    default_per_page = 30
    routes = (*repository.routes, *pulls.routes, *ci.routes, *feedback.routes, *merging.routes)

    def __init__(self):
        super().__init__("example/widgets")
        self.async_merges = {}

    @property
    def prefix(self):
        return "" if self.host == "github.com" else "/api/v3"

    def next_number(self, project, is_pull):
        return len(self.issues_of(project)) + len(self.pulls_of(project)) + 1

    def closed_by(self, text):
        return texts.closed_by(text, texts.GITHUB_KEYWORDS, self.repo, takes_lists=False)

    def add_comment(self, pull, author, *arguments, **keys):
        comment = super().add_comment(pull, author, *arguments, **keys)
        if comment.path:  # Each inline comment comes in a review, which says nothing itself.
            comment.review_id = self.add_review(pull, author, "comment", "").id
        return comment

    def perform(self, request):
        self._admit(request)
        self.notice_pushes()
        merging.work_in_background(self)
        if not request.path.startswith(f"{self.prefix}/"):
            raise not_found()
        route, values = self.route(request, self._within_repository(request))
        if not route:
            raise not_found()
        request.body = _body(request, route.fields)
        reply = route.answer(self, request, *values)
        if request.headers["X-GitHub-Api-Version"] == "2026-03-10":
            reply.body = _without(_GONE_IN_2026, reply.body)
        if request.method == "GET" and reply.status == 200:
            reply = _unless_unchanged(request, reply)
        reply.headers |= {
            "X-RateLimit-Limit": 5000,
            "X-RateLimit-Remaining": max(1, 5000 - self.spent - (reply.status != 304)),
            "X-RateLimit-Reset": int(time.time()) + 3600,
        }
        return reply

    def _admit(self, request):
        if not (agent := request.headers["User-Agent"]):
            raise refusal(403, "Please make sure your request has a User-Agent header")
        given = request.headers["Authorization"]
        # gh sends its github.com token to no other host, this one included.
        if given not in (f"Bearer {self.token}", f"token {self.token}") and "GitHub CLI" not in agent:
            raise refusal(401, "Bad credentials" if given else "Requires authentication")
        if (version := request.headers.get("X-GitHub-Api-Version", VERSIONS[0])) not in VERSIONS:
            raise refusal(400, f"The API version {version} is not supported")

    def _within_repository(self, request):
        """Sets the request's project, and gives the path with `/repo` in place of the project's part."""
        path = request.path.removeprefix(self.prefix)
        if not (found := re.fullmatch(r"/(?:repos/([^/]+/[^/]+)|repositories/(\d+))(.*)", path)):
            return path if path == "/user" else ""
        named, rest = (found[1] or found[2]).lower(), found[3]
        for project in self.projects:
            if named in (project.path.lower(), str(project.id)):
                request.project = project
                return f"/repo{rest}"
            if named in project.old_paths:
                url = self.moved_to(request, f"/repositories/{project.id}{rest}")
                status = 301 if request.method == "GET" else 307
                raise RefusedError(status, {"message": "Moved Permanently", "url": url}, {"Location": url})
        raise not_found()


def _body(request, fields):
    """Stricter than GitHub, which ignores a key that it does not know."""
    if (body := json_object(request.data)) is None:
        raise refusal(400, "Problems parsing JSON")
    for key, value in body.items():
        if key not in fields or not fits(value, fields[key]):
            raise invalid("Request", field=key)
        if isinstance(value, list) and not all(isinstance(it, str) for it in value):
            raise invalid("Request", field=key)
    return body


def _without(keys, value):
    if isinstance(value, dict):
        return {key: _without(keys, it) for key, it in value.items() if key not in keys}
    return [_without(keys, it) for it in value] if isinstance(value, list) else value


def _unless_unchanged(request, reply):
    tag = f'"{hashlib.sha256(reply.data + reply.headers.get("Link", "").encode()).hexdigest()}"'
    if request.headers.get("If-None-Match", "").removeprefix("W/") == tag:
        reply = Reply(304)
    reply.headers["ETag"] = f"W/{tag}"
    return reply
