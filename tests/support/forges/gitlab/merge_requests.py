"""GitLab's routes that open, find, read and change merge requests."""

import re

from tests.support.forges.gitlab import merging, quick_actions, shapes
from tests.support.forges.gitlab.refusals import (
    bad_parameter,
    limit_sizes,
    not_found,
    numbered,
    refusal,
    require,
)
from tests.support.forges.records import USER, USER_IDS
from tests.support.forges.text import split_quick_actions
from tests.support.forges.wire import Reply, Routes

routes = Routes()
_FIELDS = {"title": str, "description": str, "target_branch": str, "labels": str | list, "reviewer_ids": list}
_CHANGES = {"state_event": ("close", "reopen"), "add_labels": str | list, "remove_labels": str | list}
_DRAFT = re.compile(r"\s*(?:(?:draft:|\[draft\]|\(draft\))\s*)+", re.IGNORECASE)


@routes.on("POST", "/project/merge_requests", **_FIELDS, source_branch=str, target_project_id=int | str)
def create(forge, request):
    """It is posted to the project that has the branch. Without a target, it opens there."""
    require(request, "source_branch", "target_branch", "title")
    limit_sizes(request)
    source, body = request.project, request.body
    target_id = str(body.get("target_project_id", source.id))
    if not (target := next((it for it in forge.projects if str(it.id) == target_id), None)):
        raise not_found("Project")
    if body["source_branch"] not in source.git.branches():
        raise refusal(400, {"source_branch": ["does not exist"]})
    _check_target(forge, target, source, body["source_branch"], body["target_branch"])
    pull = forge.add_pull(target, source, body["source_branch"], body["target_branch"], USER)
    _change(forge, pull, body)
    return Reply(201, merging.in_full(forge, pull, "preparing"))


@routes.on("GET", "/project/merge_requests", state=("opened", "closed", "merged", "locked", "all"))
def find(forge, request):
    def is_wanted(pull):
        facts = {"source_branch": pull.branch, "target_branch": pull.base}
        in_state = request.body.get("state", "all") in ("all", shapes.STATES[pull.state])
        return in_state and all(request.query.get(key, value) == value for key, value in facts.items())

    reply = forge.page(request, list(filter(is_wanted, forge.pulls_of(request.project))))
    for pull in reply.body:
        pull.show()
    reply.body = [shapes.merge_request(forge, it, merging.status_so_far(forge, it)) for it in reply.body]
    return reply


@routes.on("GET", "/project/merge_requests/{iid}")
def read(forge, request, iid):
    pull = numbered(forge.pulls_of(request.project), iid)
    pull.show()
    status = merging.status(forge, pull) if pull.state != "open" or pull.compare() else "checking"
    return Reply(200, merging.in_full(forge, pull, status))


@routes.on("PUT", "/project/merge_requests/{iid}", **_FIELDS, **_CHANGES)
def update(forge, request, iid):
    pull, body = numbered(forge.pulls_of(request.project), iid), request.body
    if not body:
        raise bad_parameter("at least one parameter must be provided")
    limit_sizes(request)
    if (base := body.get("target_branch", pull.base)) != pull.base and pull.state == "open":
        _check_target(forge, pull.project, pull.source, pull.branch, base)
        forge.announce(pull, USER, f"changed target branch from `{pull.base}` to `{base}`")
        pull.base = base
    if "state_event" in body and pull.state != "merged":
        pull.state = "closed" if body["state_event"] == "close" else "open"
    if "description" in body:
        forge.announce(pull, USER, "changed the description")
    forge.notice_pushes()
    _change(forge, pull, body)
    return Reply(200, merging.in_full(forge, pull, merging.status_so_far(forge, pull)))


def _check_target(forge, target, source, branch, base):
    if base not in target.git.branches():
        raise refusal(400, {"target_branch": ["does not exist"]})
    if (target, base) == (source, branch):
        raise refusal(400, ["You can't use same project/branch for source and target"])
    if twin := forge.open_twin(target, source, branch, base):
        raise refusal(
            409, [f"Another open merge request already exists for this source branch: !{twin.number}"]
        )


def _change(forge, pull, body):
    if "title" in body:
        prefix = _DRAFT.match(body["title"])
        pull.draft, pull.title = bool(prefix), body["title"][prefix.end() if prefix else 0 :]
        forge.notify(pull.title)
    labels = _names(body.get("labels", pull.labels)) + _names(body.get("add_labels", []))
    pull.labels = [it for it in dict.fromkeys(labels) if it not in _names(body.get("remove_labels", []))]
    if "reviewer_ids" in body:  # An id that is no one's is dropped without a word.
        pull.reviewers = [login for login, number in USER_IDS.items() if number in body["reviewer_ids"]]
        for login in pull.reviewers:
            forge.announce(pull, USER, f"requested review from @{login}")
    if "description" in body:
        pull.body, commands = split_quick_actions(body["description"])
        forge.notify(pull.body)
        quick_actions.run(forge, pull, commands)


def _names(labels):
    joined = labels if isinstance(labels, str) else ",".join(labels)
    return [it.strip() for it in joined.split(",") if it.strip()]
