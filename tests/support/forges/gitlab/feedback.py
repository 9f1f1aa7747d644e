"""GitLab's routes for discussions, approvals and replies."""

import hashlib

from tests.support.forges.gitlab import quick_actions, shapes
from tests.support.forges.gitlab.refusals import limit_sizes, not_found, numbered, refusal, require
from tests.support.forges.records import USER
from tests.support.forges.text import split_quick_actions
from tests.support.forges.wire import Reply, Routes

routes = Routes()


@routes.on("GET", "/project/merge_requests/{iid}/discussions")
def list_discussions(forge, request, iid):
    pull = numbered(forge.pulls_of(request.project), iid)
    discussions = [
        {
            "id": name,
            "individual_note": not _is_in_thread(pull, comments[0]),
            "notes": [_note(forge, pull, it) for it in comments],
        }
        for name, comments in _discussions(pull).items()
    ]
    return forge.page(request, discussions)


@routes.on("GET", "/project/merge_requests/{iid}/approvals")
def read_approvals(forge, request, iid):
    pull = numbered(forge.pulls_of(request.project), iid)
    approvals = {
        "id": pull.id,
        "iid": pull.number,
        "approved": not forge.approvals_left(pull),
        "approvals_required": forge.required_approvals,
        "approvals_left": forge.approvals_left(pull),
        "approved_by": [{"user": shapes.user(forge, it)} for it in pull.writers_who("approve")],
    }
    return Reply(200, approvals)


@routes.on("POST", "/project/merge_requests/{iid}/notes", body=str)
def add_note(forge, request, iid):
    return _post(forge, request, numbered(forge.pulls_of(request.project), iid), None)


@routes.on("POST", "/project/merge_requests/{iid}/discussions/{discussion}/notes", body=str)
def reply_in_discussion(forge, request, iid, name):
    pull = numbered(forge.pulls_of(request.project), iid)
    if not (comments := _discussions(pull).get(name)):
        raise not_found("Discussion")
    if comments[0].is_system:
        raise refusal(400, "400 Bad request - Replies to system notes are not allowed.")
    return _post(forge, request, pull, comments[0].id)


def _post(forge, request, pull, reply_to):
    require(request, "body")
    limit_sizes(request)
    text, commands = split_quick_actions(request.body["body"])
    comment = text and forge.add_comment(pull, USER, text, reply_to=reply_to, through_api=True)
    quick_actions.run(forge, pull, commands)
    if comment:
        return Reply(201, _note(forge, pull, comment))
    return Reply(202, {"commands_changes": {}, "summary": commands})


def _discussions(pull):
    """A discussion's id is a hash, and not the id of any of its notes."""
    found = {}
    for it in pull.comments:
        found.setdefault(hashlib.sha1(str(it.first or it.id).encode()).hexdigest(), []).append(it)
    return found


def _is_in_thread(pull, comment):
    return bool(comment.path or comment.first) or any(it.first == comment.id for it in pull.comments)


def _note(forge, pull, comment):
    is_in_thread = _is_in_thread(pull, comment)
    note = {
        **shapes.dates(comment.id),
        **({"resolved": False} if is_in_thread else {}),
        "id": comment.id,
        "type": "DiffNote" if comment.path else "DiscussionNote" if is_in_thread else None,
        "body": comment.text,
        "author": shapes.user(forge, comment.author),
        "system": comment.is_system,
        "resolvable": is_in_thread,
        "noteable_type": "MergeRequest",
        "noteable_id": pull.id,
        "noteable_iid": pull.number,
    }
    if comment.path:
        note["position"] = {
            **dict.fromkeys(["base_sha", "start_sha"], pull.base_sha),
            **dict.fromkeys(["old_path", "new_path"], comment.path),
            "head_sha": comment.sha,
            "position_type": "text" if comment.line else "file",
            "old_line": None,
            "new_line": comment.line,
        }
    return note
