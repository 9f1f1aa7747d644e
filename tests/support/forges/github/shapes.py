"""Users, repositories, issues and pull requests as GitHub writes them, with every key that it promises."""

import zlib

from tests.support.forges.records import USER_IDS, Pull, moment

_USER_LINKS = (
    "avatar events followers following gists organizations received_events repos starred subscriptions"
)
_REPOSITORY_LINKS = """archive assignees blobs branches collaborators comments commits compare contents
    contributors deployments downloads events forks git_commits git_refs git_tags hooks issue_comment
    issue_events issues keys labels languages merges milestones notifications pulls releases stargazers
    statuses subscribers subscription tags teams trees"""
_REPOSITORY_COUNTS = (
    "forks forks_count open_issues open_issues_count size stargazers_count watchers watchers_count"
)
_REPOSITORY_FLAGS = "archived disabled has_discussions has_downloads has_pages has_projects has_wiki private"


def identity(number):
    return {"id": number, "node_id": f"N_{number}"}


def dates(tick):
    return {"created_at": moment(tick), "updated_at": moment(tick)}


def links(url, names):
    return {f"{name}_url": f"{url}/{name}" for name in names.split()}


def api(forge, project):
    return f"{forge.api_url}/repos/{project.path}"


def web(forge, project):
    return f"https://{forge.host}/{project.path}"


def association(login):
    """It says nothing of what they may do: the stranger once had a patch merged."""
    return {"owner": "MEMBER", "maintainer": "CONTRIBUTOR", "stranger": "CONTRIBUTOR"}.get(login, "NONE")


def user(forge, login):
    number = USER_IDS.get(login, 10)
    url = f"{forge.api_url}/users/{number}"
    return {
        **identity(number),
        **links(url, _USER_LINKS),
        "login": login,
        "type": "Bot" if login.endswith("[bot]") else "User" if login in USER_IDS else "Organization",
        "url": url,
        "html_url": f"https://{forge.host}/{login.removesuffix('[bot]')}",
        "gravatar_id": "",
        "site_admin": False,
    }


def repository(forge, project):
    return {
        **identity(project.id),
        **dates(project.id),
        **links(api(forge, project), _REPOSITORY_LINKS),
        **dict.fromkeys(_REPOSITORY_COUNTS.split(), 0),
        **dict.fromkeys(_REPOSITORY_FLAGS.split(), False),
        **dict.fromkeys(["description", "homepage", "language", "license", "mirror_url"]),
        "name": project.name,
        "full_name": project.path,
        "owner": user(forge, project.owner),
        "fork": project is forge.forked,
        "default_branch": "main",
        "has_issues": project is forge.upstream,
        "pushed_at": moment(project.id),
        "url": api(forge, project),
        "html_url": web(forge, project),
        "svn_url": web(forge, project),
        "clone_url": f"{web(forge, project)}.git",
        "git_url": f"git://{forge.host}/{project.path}.git",
        "ssh_url": f"git@{forge.host}:{project.path}.git",
    }


def labels(forge, project, names):
    plain = {
        "description": "",
        "color": "ededed",
        "default": False,
        "archived_at": None,
        "archived_by": None,
    }
    return [
        {
            **identity(zlib.crc32(it.encode())),
            **plain,
            "name": it,
            "url": f"{api(forge, project)}/labels/{it}",
        }
        for it in names
    ]


def is_open(forge, record):
    return record.state == "open" if isinstance(record, Pull) else record.number not in forge.closed_issues


def label_event(forge, project, record):
    return {
        **identity(record.id),
        **dict.fromkeys(["commit_id", "commit_url", "performed_via_github_app"]),
        "url": f"{api(forge, project)}/issues/events/{record.id}",
        "actor": user(forge, record.author),
        "event": "labeled" if record.added else "unlabeled",
        "created_at": moment(record.id),
        "label": {"name": record.label, "color": "ededed"},
    }


def issue(forge, project, record):
    """A pull request is an issue too."""
    url = f"{api(forge, project)}/issues/{record.number}"
    shape = _topic(forge, project, record) | links(url, "comments events labels")
    shape |= {"url": url, "repository_url": api(forge, project), "comments": 0}
    if isinstance(record, Pull):
        shape["pull_request"] = _pull_links(forge, record)
        return shape | {"html_url": shape["pull_request"]["html_url"]}
    return shape | {"html_url": f"{web(forge, project)}/issues/{record.number}"}


def listed_pull(forge, pull):
    """As a list gives it, with nothing about whether it is merged or can be, except `merged_at`."""
    addresses = _pull_links(forge, pull)
    related = links(addresses["url"], "comments commits issue review_comment review_comments statuses")
    hrefs = related | {"self": addresses["url"], "html": addresses["html_url"]}
    return {
        **_topic(forge, pull.project, pull),
        **addresses,
        **related,
        "_links": {name.removesuffix("_url"): {"href": url} for name, url in hrefs.items()},
        "head": _end(forge, pull.source, pull.branch, pull.shown_head),
        "base": _end(forge, pull.project, pull.base, pull.base_sha),
        "draft": pull.draft,
        "requested_reviewers": [user(forge, it) for it in pull.reviewers],
        "merged_at": moment(pull.id + 1) if pull.state == "merged" else None,
        "auto_merge": None,
        # Until the merge, it names a trial merge that is on no branch.
        "merge_commit_sha": pull.merge_sha or (pull.shown_head[::-1] if pull.compared else None),
    }


def full_pull(forge, pull, mergeable_state="unknown"):
    return listed_pull(forge, pull) | {
        **dict.fromkeys(["additions", "deletions", "changed_files", "commits"], 1),
        "comments": sum(not it.path for it in pull.comments),
        "review_comments": sum(bool(it.path) for it in pull.comments),
        "maintainer_can_modify": False,
        "merged": pull.state == "merged",
        "merged_by": user(forge, "maintainer") if pull.state == "merged" else None,
        "mergeable": None if mergeable_state == "unknown" else mergeable_state != "dirty",
        "mergeable_state": mergeable_state,
    }


def _topic(forge, project, record):
    author = getattr(record, "author", "maintainer")
    return {
        **identity(record.id),
        **dates(record.id),
        "number": record.number,
        "title": record.title,
        "body": record.body or None,
        "state": "open" if is_open(forge, record) else "closed",
        "closed_at": None if is_open(forge, record) else moment(record.id + 1),
        "labels": labels(forge, project, record.labels),
        "user": user(forge, author),
        "author_association": association(author),
        "assignee": None,
        "assignees": [],
        "milestone": None,
        "locked": False,
    }


def _pull_links(forge, pull):
    page = f"{web(forge, pull.project)}/pull/{pull.number}"
    url = f"{api(forge, pull.project)}/pulls/{pull.number}"
    return {"url": url, "html_url": page, "diff_url": f"{page}.diff", "patch_url": f"{page}.patch"}


def _end(forge, project, branch, sha):
    return {
        "label": f"{project.owner}:{branch}",
        "ref": branch,
        "sha": sha,
        "user": user(forge, project.owner),
        "repo": repository(forge, project),
    }
