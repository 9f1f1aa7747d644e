"""GitHub's routes for its three lists of feedback, and for replies."""

from tests.support.forges.github import shapes
from tests.support.forges.github.refusals import invalid, limit_sizes, not_found, numbered, require
from tests.support.forges.records import USER, moment
from tests.support.forges.wire import Reply, Routes

routes = Routes()
_STATES = {"approve": "APPROVED", "request_changes": "CHANGES_REQUESTED", "comment": "COMMENTED"}


@routes.on("GET", "/repo/pulls/{pull_number}/reviews")
def list_reviews(forge, request, number):
    pull = numbered(forge.pulls_of(request.project), number)
    return forge.page(request, [_review(forge, pull, it) for it in pull.reviews])


@routes.on("GET", "/repo/pulls/{pull_number}/comments")
def list_inline_comments(forge, request, number):
    pull = numbered(forge.pulls_of(request.project), number)
    return forge.page(request, [_inline(forge, pull, it) for it in pull.comments if it.path])


@routes.on("GET", "/repo/issues/{issue_number}/comments")
def list_general_comments(forge, request, number):
    record = numbered(forge.pulls_of(request.project) + forge.issues_of(request.project), number)
    comments = getattr(record, "comments", [])
    return forge.page(request, [_general(forge, record, it) for it in comments if not it.path])


@routes.on("POST", "/repo/issues/{issue_number}/comments", body=str)
def add_general_comment(forge, request, number):
    pull = numbered(forge.pulls_of(request.project), number)
    return Reply(201, _general(forge, pull, _post(forge, request, pull, None)))


@routes.on("POST", "/repo/pulls/{pull_number}/comments/{comment_id}/replies", body=str)
def reply_in_thread(forge, request, number, comment_id):
    pull = numbered(forge.pulls_of(request.project), number)
    if not (parent := next((it for it in pull.comments if it.path and it.id == int(comment_id)), None)):
        raise not_found()
    if parent.first:
        message = "Replies to replies are not supported."
        raise invalid("PullRequestReviewComment", field="in_reply_to", message=message)
    return Reply(201, _inline(forge, pull, _post(forge, request, pull, parent.id)))


def _post(forge, request, pull, reply_to):
    require(request, "Comment", "body")
    limit_sizes(request, "Comment")
    return forge.add_comment(pull, USER, request.body["body"], reply_to=reply_to, through_api=True)


def _said(forge, pull, record, anchor):
    return {
        **shapes.identity(record.id),
        "user": shapes.user(forge, record.author),
        "author_association": shapes.association(record.author),
        "body": record.text,
        "html_url": f"{shapes.web(forge, pull.project)}/pull/{pull.number}#{anchor}{record.id}",
    }


def _review(forge, pull, review):
    shape = _said(forge, pull, review, "pullrequestreview-")
    pull_url = f"{shapes.api(forge, pull.project)}/pulls/{pull.number}"
    return shape | {
        "state": _STATES[review.verdict],
        "commit_id": review.sha,
        "submitted_at": moment(review.id),
        "pull_request_url": pull_url,
        "_links": {"html": {"href": shape["html_url"]}, "pull_request": {"href": pull_url}},
    }


def _general(forge, pull, comment):
    issues = f"{shapes.api(forge, pull.project)}/issues"
    addresses = {"url": f"{issues}/comments/{comment.id}", "issue_url": f"{issues}/{pull.number}"}
    return _said(forge, pull, comment, "issuecomment-") | shapes.dates(comment.id) | addresses


def _inline(forge, pull, comment):
    shape = _said(forge, pull, comment, "discussion_r") | shapes.dates(comment.id)
    pulls = f"{shapes.api(forge, pull.project)}/pulls"
    hrefs = {
        "self": f"{pulls}/comments/{comment.id}",
        "html": shape["html_url"],
        "pull_request": f"{pulls}/{pull.number}",
    }
    lines = {"line": comment.line, "original_line": comment.line, "side": "RIGHT"} if comment.line else {}
    return shape | {
        **lines,
        **({"in_reply_to_id": comment.first} if comment.first else {}),
        "path": comment.path,
        "subject_type": "line" if comment.line else "file",
        "diff_hunk": "@@ -0,0 +1 @@",
        "commit_id": comment.sha,
        "original_commit_id": comment.sha,
        "pull_request_review_id": comment.review_id,
        "url": hrefs["self"],
        "pull_request_url": hrefs["pull_request"],
        "_links": {name: {"href": url} for name, url in hrefs.items()},
    }
