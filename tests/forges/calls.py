"""Plain calls to a stand-in, in the words of whichever forge it is."""

from urllib.parse import quote

import requests


def session():
    """One that ignores the machine's proxies and its .netrc."""
    made = requests.Session()
    made.trust_env = False
    return made


def call(forge, method, path, body=None, repo=None, headers=None):
    """The path is within the repository, unless it is a whole URL. No redirect is followed."""
    repo = repo or forge.repo
    root = f"/repos/{repo}" if forge.name == "github" else f"/projects/{quote(repo, safe='')}"
    url = path if path.startswith("http") else f"{forge.api_url}{root}{path}"
    headers = {"Authorization": f"Bearer {forge.token}"} | (headers or {})
    with session() as http:
        return http.request(method, url, json=body, headers=headers, allow_redirects=False)


def pulls_path(forge):
    return "/pulls" if forge.name == "github" else "/merge_requests"


def create(forge, branch="topic", base="main", title="A change", body="", draft=False):
    if forge.name == "github":
        keys = {"head": branch, "base": base, "title": title, "body": body, "draft": draft}
    else:
        title = f"Draft: {title}" if draft else title
        keys = {"source_branch": branch, "target_branch": base, "title": title, "description": body}
    return call(forge, "POST", pulls_path(forge), keys)


def opened(forge, message="Change files", **keys):
    """Commits to a branch, and opens a pull request for it through the API."""
    forge.commit("topic", {"a": "one\n"}, message)
    assert create(forge, **keys).status_code == 201
    return forge.pulls[-1]


def read(forge, pull):
    return call(forge, "GET", f"{pulls_path(forge)}/{pull.number}").json()


def shown_head(forge, pull):
    shape = read(forge, pull)
    return shape.get("head", shape)["sha"]


def mergeability(forge, pull):
    return read(forge, pull)["mergeable_state" if forge.name == "github" else "detailed_merge_status"]


def merge(forge, pull, **keys):
    return call(forge, "PUT", f"{pulls_path(forge)}/{pull.number}/merge", keys)


def say(forge, pull, text):
    path = (
        f"/issues/{pull.number}/comments"
        if forge.name == "github"
        else f"/merge_requests/{pull.number}/notes"
    )
    return call(forge, "POST", path, {"body": text})


def log(forge, job_id):
    path = f"/actions/jobs/{job_id}/logs" if forge.name == "github" else f"/jobs/{job_id}/trace"
    return call(forge, "GET", path)
