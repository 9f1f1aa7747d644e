"""The stand-in for GitHub keeps to GitHub's published description, on every route that it serves."""

import pytest

from tests.forges import calls, description
from tests.support.forges import GitHub

pytestmark = pytest.mark.real_agents  # It needs a download, which ./build.sh test-forges makes.

TYPES = {str: "string", bool: "boolean", list: "array"}


def name_of(route):
    return f"{route.method} {route.template}"


class Checked:
    """Makes calls, and holds each request and reply against the description."""

    def __init__(self, forge):
        self.forge, self.succeeded = forge, set()

    def __call__(self, method, path, status=200, **body):
        template = path if path == "/user" else f"/repo{path.partition('?')[0]}"
        (route,) = [it for it in GitHub.routes if it.match(method, template) is not None]
        reply = calls.call(
            self.forge, method, self.forge.url + path if path == "/user" else path, body or None
        )
        assert reply.status_code == status, reply.text
        if status < 400:
            self.succeeded.add(name_of(route))
            assert description.faults(body, description.request_schema(route)) == []
        if schema := description.reply_schema(route, status):
            assert description.faults(reply.json(), schema) == []
            return reply.json()
        return None


@pytest.fixture
def ask(github):
    return Checked(github)


def test_every_route_answers_as_described(github, site, ask):
    github.fork(site)
    for tour in (tour_pulls, tour_repository, tour_ci, tour_feedback, tour_merges):
        tour(github, ask)
    assert ask.succeeded == set(map(name_of, GitHub.routes))


def tour_pulls(github, ask):
    github.commit("topic", {"a": "one\n"})
    github.commit("theirs", {"b": "two\n"}, in_fork=True)
    ask("POST", "/pulls", 201, title="Ours", head="topic", base="main", body="Words", draft=False)
    ask("POST", "/pulls", 201, title="Theirs", head="me:theirs", base="topic")
    ask("PATCH", "/pulls/2", base="main", body="More words")
    ask("POST", "/issues/1/labels", labels=["bug"])
    ask("POST", "/pulls/1/requested_reviewers", 201, reviewers=["maintainer"])
    assert len(ask("GET", "/pulls?head=me:theirs&state=all")) == 1
    assert [ask("GET", "/pulls/1")["mergeable"] for _ in range(2)] == [None, True]


def tour_repository(github, ask):
    ask("GET", "/user")
    ask("GET", "")
    ask("GET", f"/issues/{github.add_issue('An issue', labels=['bug'])}")
    assert len(ask("GET", "/issues")) == 3
    github.label_issue(3, "bug", added=False)
    github.label_issue(3, "bug")
    assert [it["event"] for it in ask("GET", "/issues/3/events")] == ["unlabeled", "labeled"]
    for login in ("maintainer", "stranger", "helper[bot]"):
        ask("GET", f"/collaborators/{login}/permission")


def tour_ci(github, ask):
    sha = github.pulls[0].head
    ask("GET", f"/commits/{sha}/status")
    for state in ("pending", "success", "failure"):
        github.set_ci(sha, state, state, kind="status")
        job_id = github.set_ci(sha, state, state)
    assert len(ask("GET", f"/commits/{sha}/status")["statuses"]) == 3
    assert len(ask("GET", f"/commits/{sha}/check-runs")["check_runs"]) == 3
    ask("GET", f"/actions/jobs/{job_id}/logs", 302)


def tour_feedback(github, ask):
    pull = github.pulls[0]
    github.review(pull, "maintainer", "request_changes", "Not yet")
    github.review(pull, "maintainer", "approve")
    first = github.comment(pull, "helper[bot]", "Why?", "a", 1)
    github.comment(pull, "stranger", "About the file", "a")
    ask("POST", f"/pulls/1/comments/{first}/replies", 201, body="Because")
    ask("POST", "/issues/1/comments", 201, body="Done")
    for path in ("/pulls/1/reviews", "/pulls/1/comments", "/issues/1/comments"):
        assert ask("GET", path)


def tour_merges(github, ask):
    ask("PUT", "/pulls/1/merge", sha=github.pulls[0].head, merge_method="squash", commit_title="Land it")
    assert ask("GET", "/pulls/1")["merged"]
    assert ask("PUT", "/pulls/1/merge-async")["status"] == "merged"
    github.required_approvals, github.has_merge_queue = 1, True
    assert len(ask("GET", "/rules/branches/main")) == 2
    for result in ("failed", "enqueued"):
        uuid = ask("PUT", "/pulls/2/merge-async", 202, merge_action="default")["details"]["uuid"]
        statuses = [ask("GET", f"/pulls/2/merge-async/{uuid}")["status"] for _ in range(2)]
        assert statuses == ["pending", result]
        github.review(github.pulls[1], "maintainer", "approve")


def test_refusals_are_as_described(github, ask):
    pull = calls.opened(github)
    ask("POST", "/pulls", 422, title="Again", head="topic", base="main")
    ask("POST", "/pulls", 422, title="No head", base="main")
    ask("PATCH", "/pulls/1", 422, base="nowhere")
    ask("PATCH", "/pulls/1", 422, draft=False)
    ask("POST", "/issues/1/comments", 422, body="x" * 65537)
    ask("POST", "/issues/1/labels", 422, labels=[])
    ask("POST", "/pulls/1/requested_reviewers", 422, reviewers=["stranger"])
    ask("POST", "/pulls/1/comments/1/replies", 404, body="To no one")
    ask("GET", "/pulls/9", 404)
    ask("GET", "/collaborators/nobody/permission", 404)
    ask("PUT", "/pulls/1/merge", 409, sha="0" * 40)
    ask("PUT", "/pulls/1/merge", 422, merge_method="octopus")
    ask("PUT", "/pulls/1/merge-async", 202)
    ask("PUT", "/pulls/1/merge-async", 409)
    github.close(pull)
    ask("PUT", "/pulls/1/merge", 405)
    ask("PUT", "/pulls/1/merge-async", 400)
    github.may_merge = False
    ask("PUT", "/pulls/1/merge", 403)


@pytest.mark.parametrize("route", [it for it in GitHub.routes if it.method != "GET"], ids=name_of)
def test_a_body_may_hold_only_what_is_described(route):
    schema = description.request_schema(route)
    assert set(schema.get("required", [])) <= set(route.fields)
    for key, kind in route.fields.items():
        described = schema["properties"][key]
        if "enum" in described:
            assert set(kind) == set(described["enum"])
        else:
            assert TYPES[kind] == described["type"]


def test_a_key_that_is_missing_or_wrong_or_invented_is_noticed(github):
    shape, schema = calls.read(github, calls.opened(github)), description.component("pull-request")
    assert description.faults(shape, schema) == []
    assert description.faults({key: it for key, it in shape.items() if key != "merged"}, schema)
    assert description.faults(shape | {"number": None}, schema)
    assert description.faults(shape | {"invented": 1}, schema)
