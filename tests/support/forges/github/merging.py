"""GitHub's rules for a merge, and its routes that merge at once or in the background."""

from dataclasses import dataclass
from uuid import UUID

from tests.support.forges.bare import GitError
from tests.support.forges.github.refusals import not_found, numbered, refusal
from tests.support.forges.records import Pull
from tests.support.forges.wire import RefusedError, Reply, Routes

routes = Routes()
_OPTIONS = {
    "sha": str,
    "merge_method": ("merge", "squash", "rebase"),
    "commit_title": str,
    "commit_message": str,
}
_ACTIONS = ("default", "direct_merge", "merge_queue")
_MERGED = "Pull Request successfully merged"
_ENQUEUED = {"status": "enqueued", "details": {"message": "The pull request is in the merge queue."}}


@dataclass
class _AsyncMerge:
    uuid: str
    pull: Pull
    options: dict
    requests_since: int = 0
    result: dict | None = None

    def report(self):
        details = {
            "message": "The merge is pending.",
            "uuid": self.uuid,
            "merge_method": self.options.get("merge_method", "default"),
            "merge_action": self.options["merge_action"],
            "expected_head_sha": self.options["sha"],
        }
        return self.result or {"status": "pending", "details": details}


def mergeable_state(forge, pull):
    if pull.has_conflict():
        return "dirty"
    if pull.draft:
        return "draft"
    if _lacks_approval(forge, pull):
        return "blocked"
    jobs = [it for it in forge.jobs_at(pull.heads[-1]) if it.kind != "optional"]
    return "clean" if all(it.state == "success" for it in jobs) else "unstable"


@routes.on("GET", "/repo/rules/branches/{branch}")
def list_rules(forge, request, branch):
    rules = {}
    if forge.required_approvals and branch == "main":
        unused = """dismiss_stale_reviews_on_push require_code_owner_review require_last_push_approval
            required_review_thread_resolution"""
        count = {"required_approving_review_count": forge.required_approvals}
        rules["pull_request"] = dict.fromkeys(unused.split(), False) | count
    if _has_queue(forge, branch):
        amounts = """check_response_timeout_minutes max_entries_to_build max_entries_to_merge
            min_entries_to_merge min_entries_to_merge_wait_minutes"""
        how = {"grouping_strategy": "ALLGREEN", "merge_method": "SQUASH"}
        rules["merge_queue"] = dict.fromkeys(amounts.split(), 1) | how
    source = {"ruleset_source_type": "Repository", "ruleset_source": request.project.path, "ruleset_id": 1}
    return forge.page(request, [{"type": kind, "parameters": it, **source} for kind, it in rules.items()])


@routes.on("PUT", "/repo/pulls/{pull_number}/merge", **_OPTIONS)
def merge(forge, request, number):
    sha = _merge(forge, _permitted(forge, request, number), request.body)
    return Reply(200, {"sha": sha, "merged": True, "message": _MERGED})


@routes.on(
    "PUT", "/repo/pulls/{pull_number}/merge-async", **_OPTIONS, merge_action=_ACTIONS, bypass_rules=bool
)
def merge_async(forge, request, number):
    pull = _permitted(forge, request, number)
    if pull.state == "merged" or pull.enqueued:
        return Reply(200, _ENQUEUED if pull.enqueued else _merged(pull))
    if pull.state == "closed" or pull.draft:
        return Reply(400, _failed("The pull request is closed or is a draft."))
    for earlier in forge.async_merges.values():
        if earlier.pull is pull and not earlier.result:
            return Reply(409, earlier.report())
    uuid = str(UUID(int=forge.new_id()))
    options = {"sha": pull.heads[-1], "merge_action": "default"} | request.body
    forge.async_merges[uuid] = _AsyncMerge(uuid, pull, options)
    return Reply(202, forge.async_merges[uuid].report())


@routes.on("GET", "/repo/pulls/{pull_number}/merge-async/{uuid}")
def read_async_merge(forge, request, number, uuid):
    pull = numbered(forge.pulls_of(request.project), number)
    if not (found := forge.async_merges.get(uuid)) or found.pull is not pull:
        raise not_found()
    return Reply(200, found.report())


def work_in_background(forge):
    """A merge is still pending for the request that follows it, and is done before the one after."""
    for it in forge.async_merges.values():
        it.requests_since += 1
        if it.requests_since == 2:
            try:
                it.result = _merge_or_enqueue(forge, it.pull, it.options)
            except RefusedError as refused:
                it.result = _failed(refused.reply.body["message"])
            forge.notice_pushes()


def _merge_or_enqueue(forge, pull, options):
    action, has_queue = options["merge_action"], _has_queue(forge, pull.base)
    if action == "merge_queue" and not has_queue:
        return _failed("The base branch has no merge queue.")
    if has_queue and action != "direct_merge":
        _check(forge, pull, options)
        pull.enqueued = True
        return _ENQUEUED
    _merge(forge, pull, options)
    return _merged(pull)


def _merge(forge, pull, options):
    _check(forge, pull, options)
    if _has_queue(forge, pull.base):
        raise refusal(405, "Changes must be made through the merge queue")
    method = options.get("merge_method", "merge")
    try:
        return forge.land(pull, method, options.get("commit_title"), options.get("commit_message"))
    except GitError:
        why = "This branch can't be rebased" if method == "rebase" else "Base branch was modified."
        raise refusal(405, why) from None


def _check(forge, pull, options):
    """CI is not among the rules, as for a token that passes branch protection."""
    if pull.state == "open" and options.get("sha", pull.heads[-1]) != pull.heads[-1]:
        raise refusal(409, "Head branch was modified. Review and try the merge again.")
    if pull.state != "open" or pull.has_conflict():
        raise refusal(405, "Pull Request is not mergeable")
    if pull.draft:
        raise refusal(405, "Pull Request is still a draft")
    if _lacks_approval(forge, pull):
        count = forge.required_approvals
        raise refusal(405, f"At least {count} approving review is required by reviewers with write access.")


def _permitted(forge, request, number):
    pull = numbered(forge.pulls_of(request.project), number)
    if not forge.may_merge:
        raise refusal(403, "Resource not accessible by personal access token")
    return pull


def _lacks_approval(forge, pull):
    return forge.required_approvals and (forge.approvals_left(pull) or pull.writers_who("request_changes"))


def _has_queue(forge, branch):
    return forge.has_merge_queue and branch == "main"


def _merged(pull):
    return {"status": "merged", "details": {"message": _MERGED, "sha": pull.merge_sha}}


def _failed(message):
    return {"status": "failed", "details": {"message": message}}
