"""The ways in which only the stand-in for GitHub is awkward."""

import json
import shutil
import subprocess

import pytest

from tests.forges import calls
from tests.forges.calls import call
from tests.support.forges import GitHub


def test_an_unchanged_reply_is_free(github):
    condition = {"If-None-Match": call(github, "GET", "/issues").headers["ETag"]}
    assert call(github, "GET", "/issues", headers=condition).status_code == 304
    assert github.spent == 1
    github.add_issue("An issue")
    assert call(github, "GET", "/issues", headers=condition).status_code == 200


def test_the_combined_status_is_pending_without_statuses(github):
    github.set_ci(sha := calls.opened(github).head)
    combined = call(github, "GET", f"/commits/{sha}/status").json()
    assert combined["state"] == "pending"
    assert combined["total_count"] == 0


def test_a_reply_goes_to_the_first_comment_of_a_thread(github):
    pull = calls.opened(github)
    first = github.comment(pull, "maintainer", "Why?", "a", 1)
    second = github.comment(pull, "maintainer", "Well?", reply_to=first)
    assert call(github, "POST", f"/pulls/1/comments/{second}/replies", {"body": "So"}).status_code == 422
    assert call(github, "POST", f"/pulls/1/comments/{first}/replies", {"body": "So"}).status_code == 201
    assert github.replies(pull) == [(first, "So")]


@pytest.mark.parametrize(("has_queue", "state"), [(False, "merged"), (True, "open")])
def test_a_merge_in_the_background_only_joins_a_queue_if_there_is_one(github, has_queue, state):
    pull = calls.opened(github)
    github.has_merge_queue = has_queue
    call(github, "PUT", "/pulls/1/merge-async", {"sha": pull.head})
    assert not calls.read(github, pull)["merged"]
    calls.read(github, pull)
    assert pull.state == state
    assert pull.enqueued == has_queue
    assert calls.merge(github, pull).status_code == 405


def test_the_newer_version_of_the_api_has_no_merge_commit(github):
    calls.opened(github)
    reply = call(github, "GET", "/pulls/1", headers={"X-GitHub-Api-Version": "2026-03-10"})
    assert "merge_commit_sha" not in reply.json()
    assert github.api_versions == {"2026-03-10"}


def test_a_self_hosted_server_answers_only_under_its_prefix(site):
    with GitHub() as github:
        github.connect(site, host="git.example.com")
        assert site.config["github"]["api_url"] == f"{github.url}/api/v3"
        assert call(github, "GET", "").json()["ssh_url"] == "git@git.example.com:example/widgets.git"
        assert call(github, "GET", f"{github.url}/repos/{github.repo}").status_code == 404


@pytest.mark.skipif(not shutil.which("gh"), reason="needs gh")
def test_the_real_gh_opens_a_pull_request(github, site):
    github.commit("topic", {"a": "one\n"})
    subprocess.run(
        [shutil.which("gh"), "api", "--input", "-", f"{github.url}/repos/{github.repo}/pulls"],
        input=json.dumps({"title": "By gh", "head": "topic", "base": "main"}).encode(),
        env=site.env | {"GH_NO_UPDATE_NOTIFIER": "1"},
        check=True,
    )
    assert github.pulls[0].title == "By gh"
