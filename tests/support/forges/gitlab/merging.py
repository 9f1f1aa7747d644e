"""GitLab's rules for a merge, and its route that merges."""

from tests.support.forges.bare import GitError
from tests.support.forges.gitlab import ci, shapes
from tests.support.forges.gitlab.refusals import numbered, refusal
from tests.support.forges.wire import Reply, Routes

routes = Routes()
_MESSAGES = {"merge_commit_message": str, "squash_commit_message": str}


def status(forge, pull):
    """The `detailed_merge_status`. The project does not insist on a green pipeline."""
    if pull.state != "open":
        return "not_open"
    obstacles = {
        "draft_status": pull.draft,
        "conflict": pull.has_conflict(),
        "requested_changes": pull.writers_who("request_changes"),
        "not_approved": forge.approvals_left(pull),
    }
    return next((name for name, applies in obstacles.items() if applies), "mergeable")


def status_so_far(forge, pull):
    """For the replies that do not start a comparison."""
    is_known = pull.state != "open" or pull.compared == (pull.base_sha, pull.heads[-1])
    return status(forge, pull) if is_known else "unchecked"


def in_full(forge, pull, detailed_status):
    return shapes.merge_request(forge, pull, detailed_status) | {
        "head_pipeline": next(iter(ci.pipelines_of(forge, pull)), None),
        "diff_refs": {"base_sha": pull.base_sha, "start_sha": pull.base_sha, "head_sha": pull.shown_head},
        "user": {"can_merge": forge.may_merge},
        "merge_error": None,
    }


@routes.on(
    "PUT",
    "/project/merge_requests/{iid}/merge",
    sha=str,
    squash=bool,
    should_remove_source_branch=bool,
    **_MESSAGES,
)
def merge(forge, request, iid):
    pull = numbered(forge.pulls_of(request.project), iid)
    accept(forge, pull, request.body)
    pull.show()
    return Reply(200, in_full(forge, pull, "not_open"))


def accept(forge, pull, options):
    if not forge.may_merge:
        raise refusal(401, "401 Unauthorized")
    if status(forge, pull) != "mergeable":
        raise refusal(405, "405 Method Not Allowed")
    if options.get("sha", pull.heads[-1]) != pull.heads[-1]:
        raise refusal(409, f"SHA does not match HEAD of source branch: {pull.heads[-1]}")
    method = "squash" if options.get("squash") else "merge"
    message = options.get(f"{method}_commit_message")
    try:
        forge.land(pull, method, message, "" if message else None)
    except GitError:
        raise refusal(422, "Branch cannot be merged") from None
    if options.get("should_remove_source_branch"):
        pull.source.git.delete(pull.branch)
