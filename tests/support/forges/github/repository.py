"""GitHub's routes for the repository, its people and its issues."""

from tests.support.forges.github import shapes
from tests.support.forges.github.refusals import invalid, numbered, refusal
from tests.support.forges.records import USER, USER_IDS, WRITERS
from tests.support.forges.wire import Reply, Routes

routes = Routes()


@routes.on("GET", "/user")
def read_user(forge, request):
    blank = dict.fromkeys(["name", "company", "blog", "location", "email", "hireable", "bio"])
    counts = dict.fromkeys(["public_repos", "public_gists", "followers", "following"], 0)
    return Reply(200, shapes.user(forge, USER) | shapes.dates(0) | blank | counts)


@routes.on("GET", "/repo")
def read_repository(forge, request):
    shape = shapes.repository(forge, request.project) | {"network_count": 0, "subscribers_count": 0}
    if request.project is forge.forked:
        shape |= dict.fromkeys(["parent", "source"], shapes.repository(forge, forge.upstream))
    return Reply(200, shape | {"permissions": {"admin": False, "push": forge.may_merge, "pull": True}})


@routes.on("GET", "/repo/collaborators/{username}/permission")
def read_permission(forge, request, login):
    if login not in USER_IDS:
        raise refusal(404, f"{login} is not a user")
    # Every person may read a public repository.
    permission = "write" if login in WRITERS else "none" if login.endswith("[bot]") else "read"
    role = {"role_name": "maintain" if login == "maintainer" else permission}
    return Reply(200, {"permission": permission, "user": shapes.user(forge, login) | role, **role})


@routes.on("GET", "/repo/issues")
def list_issues(forge, request):
    labels = set(filter(None, request.query.get("labels", "").split(",")))
    records = [it for it in in_state(forge, request, _topics(forge, request)) if labels <= set(it.labels)]
    return forge.page(request, [shapes.issue(forge, request.project, it) for it in records])


@routes.on("GET", "/repo/issues/{issue_number}")
def read_issue(forge, request, number):
    return Reply(200, shapes.issue(forge, request.project, numbered(_topics(forge, request), number)))


@routes.on("GET", "/repo/issues/{issue_number}/events")
def list_issue_events(forge, request, number):
    issue = numbered(forge.issues_of(request.project), number)
    return forge.page(request, [shapes.label_event(forge, request.project, it) for it in issue.labellings])


@routes.on("POST", "/repo/issues/{issue_number}/labels", labels=list)
def add_labels(forge, request, number):
    record = numbered(_topics(forge, request), number)
    if not request.body.get("labels"):
        raise invalid("Label", "missing_field", field="labels")
    record.labels = list(dict.fromkeys(record.labels + request.body["labels"]))
    return Reply(200, shapes.labels(forge, request.project, record.labels))


def in_state(forge, request, records):
    """Those in the state that the request asks for."""
    if (state := request.query.get("state", "open")) not in ("open", "closed", "all"):
        raise invalid("Issue", field="state")
    return [it for it in records if state == "all" or shapes.is_open(forge, it) == (state == "open")]


def _topics(forge, request):
    records = forge.issues_of(request.project) + forge.pulls_of(request.project)
    return sorted(records, key=lambda it: -it.number)
