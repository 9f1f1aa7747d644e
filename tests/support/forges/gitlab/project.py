"""GitLab's routes for the project, its people and its issues."""

from tests.support.forges.gitlab import shapes
from tests.support.forges.gitlab.refusals import numbered, refusal
from tests.support.forges.records import USER, USER_IDS, WRITERS
from tests.support.forges.wire import Reply, Routes

routes = Routes()


@routes.on("GET", "/user")
def read_user(forge, request):
    return Reply(200, shapes.user(forge, USER) | {"bot": False})


@routes.on("GET", "/users")
def find_users(forge, request):
    logins = [it for it in USER_IDS if request.query.get("username", it).lower() == it]
    return forge.page(request, [shapes.user(forge, it) for it in logins])


@routes.on("GET", "/project")
def read_project(forge, request):
    shape = shapes.project(forge, request.project)
    if request.project is forge.forked:
        shape["forked_from_project"] = shapes.project(forge, forge.upstream)
    return Reply(200, shape)


@routes.on("GET", "/project/members/all/{user_id}")
def read_member(forge, request, user_id):
    return _member(forge, user_id, WRITERS)


@routes.on("GET", "/project/members/{user_id}")
def read_direct_member(forge, request, user_id):
    """The maintainer is a member through the group."""
    return _member(forge, user_id, {USER})


@routes.on("GET", "/project/issues", state=("opened", "closed", "all"))
def list_issues(forge, request):
    state = request.body.get("state", "all")
    labels = set(filter(None, request.query.get("labels", "").split(",")))
    issues = [shapes.issue(forge, it) for it in forge.issues_of(request.project) if labels <= set(it.labels)]
    return forge.page(request, [it for it in issues if state in ("all", it["state"])])


@routes.on("GET", "/project/issues/{iid}")
def read_issue(forge, request, iid):
    return Reply(200, shapes.issue(forge, numbered(forge.issues_of(request.project), iid)))


@routes.on("GET", "/project/issues/{iid}/resource_label_events")
def list_label_events(forge, request, iid):
    issue = numbered(forge.issues_of(request.project), iid)
    return forge.page(request, [shapes.label_event(forge, issue, it) for it in issue.labellings])


def _member(forge, user_id, members):
    for login in members:
        if USER_IDS[login] == int(user_id):
            return Reply(200, shapes.user(forge, login) | {"access_level": 30 if login == USER else 40})
    raise refusal(404, "404 Not found")
