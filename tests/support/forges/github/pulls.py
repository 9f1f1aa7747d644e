"""GitHub's routes that open, find, read and change pull requests."""

from tests.support.forges.github import merging, shapes
from tests.support.forges.github.refusals import invalid, limit_sizes, numbered, refusal, require
from tests.support.forges.github.repository import in_state
from tests.support.forges.records import USER, WRITERS
from tests.support.forges.wire import Reply, Routes

routes = Routes()
_TEXTS = {"title": str, "body": str, "base": str, "maintainer_can_modify": bool}


@routes.on("POST", "/repo/pulls", **_TEXTS, head=str, head_repo=str, draft=bool)
def create(forge, request):
    require(request, "PullRequest", "title", "head", "base")
    limit_sizes(request, "Issue")
    project, body = request.project, request.body
    owner, _, branch = body["head"].rpartition(":")
    source = next((it for it in forge.projects if it.owner == (owner or project.owner)), None)
    if not source or branch not in source.git.branches():
        raise invalid("PullRequest", field="head")
    _check_base(forge, project, source, branch, body["base"])
    keys = {key: body[key] for key in ("title", "body", "draft") if key in body}
    pull = forge.add_pull(project, source, branch, body["base"], USER, **keys)
    forge.notify(pull.title)
    forge.notify(pull.body)
    return Reply(201, shapes.full_pull(forge, pull))


@routes.on("GET", "/repo/pulls")
def find(forge, request):
    pulls = in_state(forge, request, forge.pulls_of(request.project))
    if ":" in (head := request.query.get("head", "")):  # Without an owner, the filter is ignored.
        pulls = [it for it in pulls if f"{it.source.owner}:{it.branch}" == head]
    reply = forge.page(request, [it for it in pulls if request.query.get("base", it.base) == it.base])
    for pull in reply.body:
        pull.show()
    reply.body = [shapes.listed_pull(forge, it) for it in reply.body]
    return reply


@routes.on("GET", "/repo/pulls/{pull_number}")
def read(forge, request, number):
    pull = numbered(forge.pulls_of(request.project), number)
    pull.show()
    state = merging.mergeable_state(forge, pull) if pull.state == "open" and pull.compare() else "unknown"
    return Reply(200, shapes.full_pull(forge, pull, state))


@routes.on("PATCH", "/repo/pulls/{pull_number}", **_TEXTS, state=("open", "closed"))
def update(forge, request, number):
    pull, body = numbered(forge.pulls_of(request.project), number), request.body
    limit_sizes(request, "Issue")
    if pull.state == "merged" and "state" in body:
        raise invalid("PullRequest", "custom", field="state", message="A merged pull request stays closed.")
    if body.get("base", pull.base) != pull.base:
        if pull.state != "open":
            message = "Cannot change the base branch of a closed pull request."
            raise invalid("PullRequest", field="base", message=message)
        _check_base(forge, pull.project, pull.source, pull.branch, body["base"])
    for key in body.keys() & {"title", "body", "base", "state"}:
        setattr(pull, key, body[key])
    forge.notify(body.get("title", ""))
    forge.notify(body.get("body", ""))
    forge.notice_pushes()
    return Reply(200, shapes.full_pull(forge, pull))


@routes.on("POST", "/repo/pulls/{pull_number}/requested_reviewers", reviewers=list, team_reviewers=list)
def request_reviewers(forge, request, number):
    pull = numbered(forge.pulls_of(request.project), number)
    if not request.body:
        raise invalid("PullRequest", "missing_field", field="reviewers")
    people = request.body.get("reviewers", [])
    if pull.author in people:
        raise refusal(422, "Review cannot be requested from pull request author.")
    if not WRITERS.issuperset(people):
        raise refusal(422, "Reviews may only be requested from collaborators.")
    pull.reviewers = list(dict.fromkeys(pull.reviewers + people))
    return Reply(201, shapes.listed_pull(forge, pull))


def _check_base(forge, project, source, branch, base):
    if not (base_sha := project.git.branches().get(base)):
        raise invalid("PullRequest", field="base")
    if forge.open_twin(project, source, branch, base):
        message = f"A pull request already exists for {source.owner}:{branch}."
        raise invalid("PullRequest", "custom", message=message)
    head = source.git.branches()[branch]
    if project.git.resolve(head) and not project.git.messages(base_sha, head):
        raise invalid("PullRequest", "custom", message=f"No commits between {base} and {branch}")
