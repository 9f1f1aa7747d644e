"""Users, projects, issues and merge requests as GitLab writes them."""

from tests.support.forges.records import USER_IDS, moment

STATES = {"open": "opened", "closed": "closed", "merged": "merged"}


def time(tick):
    return moment(tick).replace("Z", ".000Z")


def dates(tick):
    return {"created_at": time(tick), "updated_at": time(tick)}


def web(forge, project):
    return f"https://{forge.host}/{project.path}"


def user(forge, login):
    return {
        "id": USER_IDS[login],
        "username": login,
        "name": login.title(),
        "state": "active",
        "avatar_url": None,
        "web_url": f"https://{forge.host}/{login}",
    }


def project(forge, record):
    return {
        "id": record.id,
        "name": record.name,
        "path": record.name,
        "path_with_namespace": record.path,
        "namespace": {"full_path": record.owner, "kind": "user" if record is forge.forked else "group"},
        "default_branch": "main",
        "web_url": web(forge, record),
        "ssh_url_to_repo": f"git@{forge.host}:{record.path}.git",
        "http_url_to_repo": f"{web(forge, record)}.git",
    }


def label_event(forge, issue, record):
    return {
        "id": record.id,
        "user": user(forge, record.author),
        "created_at": time(record.id),
        "resource_type": "Issue",
        "resource_id": issue.id,
        "label": {"id": 1, "name": record.label},
        "action": "add" if record.added else "remove",
    }


def issue(forge, record):
    return _topic(forge, forge.upstream, record, "maintainer") | {
        "state": "closed" if record.number in forge.closed_issues else "opened",
        "web_url": f"{web(forge, forge.upstream)}/-/issues/{record.number}",
    }


def merge_request(forge, pull, status):
    """As a list gives it, without `head_pipeline`. Each method has its own key for the merged commit."""
    is_known = status not in ("unchecked", "checking", "preparing", "not_open")
    has_conflicts = is_known and pull.has_conflict()
    coarse = "cannot_be_merged" if has_conflicts else "can_be_merged" if is_known else "unchecked"
    return _topic(forge, pull.project, pull, pull.author) | {
        "title": f"Draft: {pull.title}" if pull.draft else pull.title,
        "draft": pull.draft,
        "state": STATES[pull.state],
        "source_branch": pull.branch,
        "target_branch": pull.base,
        "source_project_id": pull.source.id,
        "target_project_id": pull.project.id,
        "reviewers": [user(forge, it) for it in pull.reviewers],
        "sha": pull.merge_sha if pull.merge_method == "rebase" else pull.shown_head,
        "merge_commit_sha": pull.merge_sha if pull.merge_method == "merge" else None,
        "squash_commit_sha": pull.merge_sha if pull.merge_method == "squash" else None,
        "merged_at": time(pull.id + 1) if pull.state == "merged" else None,
        "merge_status": coarse,
        "detailed_merge_status": status,
        "has_conflicts": has_conflicts,
        "user_notes_count": sum(not it.is_system for it in pull.comments),
        "web_url": f"{web(forge, pull.project)}/-/merge_requests/{pull.number}",
    }


def _topic(forge, project, record, author):
    return {
        **dates(record.id),
        "id": record.id,
        "iid": record.number,
        "project_id": project.id,
        "title": record.title,
        "description": record.body or None,
        "labels": record.labels,
        "author": user(forge, author),
        "assignee": None,
        "assignees": [],
        "milestone": None,
    }
