"""What the two stand-ins do alike."""

import pytest

from tests.forges import calls
from tests.forges.calls import call
from tests.support.forges.bare import git


def test_a_wrong_token_is_refused(forge):
    assert call(forge, "GET", "", headers={"Authorization": "Bearer wrong"}).status_code == 401


def test_a_page_is_small_whatever_is_asked_for(forge):
    for number in range(4):
        forge.add_issue(f"Issue {number}")
    first = call(forge, "GET", "/issues?per_page=100")
    second = call(forge, "GET", first.links["next"]["url"])
    assert [it["title"] for it in second.json()] == ["Issue 0"]
    assert "next" not in second.links


def test_a_pull_request_that_cannot_be_opened_is_refused(forge):
    forge.commit("topic", {"a": "one\n"})
    invalid, duplicate = (422, 422) if forge.name == "github" else (400, 409)
    assert calls.create(forge, base="nowhere").status_code == invalid
    assert calls.create(forge, branch="nowhere").status_code == invalid
    assert calls.create(forge, title="x" * 257).status_code == invalid
    assert calls.create(forge, body="x" * (2**20 + 1)).status_code == invalid
    assert calls.create(forge).status_code == 201
    assert calls.create(forge).status_code == duplicate
    assert len(forge.pulls) == 1


def test_mergeability_is_unknown_on_the_first_read_after_a_change(forge):
    pull = calls.opened(forge)
    assert calls.mergeability(forge, pull) in ("unknown", "checking")
    assert calls.mergeability(forge, pull) in ("clean", "mergeable")
    forge.commit("main", {"a": "two\n"})
    assert calls.mergeability(forge, pull) in ("unknown", "checking")
    assert calls.mergeability(forge, pull) in ("dirty", "conflict")
    assert calls.merge(forge, pull).status_code == 405


def test_the_head_lags_behind_a_push(forge, site):
    pull = calls.opened(forge)
    old, forge.head_lag = pull.head, 2
    new = site.repository.commit({"b": "two\n"})
    site.repository.git("push", "-q", "--force", "origin", "HEAD:topic")
    assert pull.head == new
    assert [calls.shown_head(forge, pull) for _ in range(3)] == [old, old, new]


@pytest.mark.parametrize(("method", "commits"), [("squash", 1), ("rebase", 2), ("merge", 3)])
def test_a_merge_lands_in_the_bare_repository(forge, method, commits):
    pull = calls.opened(forge)
    forge.commit("topic", {"b": "two\n"})
    before = forge.commit("main", {"c": "three\n"})
    forge.merge(pull, method)
    assert git(forge.bare, "rev-parse", "main").strip() == pull.merge_sha
    assert git(forge.bare, "ls-tree", "--name-only", "main").split() == ["README", "a", "b", "c"]
    assert int(git(forge.bare, "rev-list", "--count", f"{before}..main")) == commits


def test_a_merge_needs_a_writer_s_approval_and_the_right_head(forge):
    pull = calls.opened(forge)
    forge.required_approvals = 1
    forge.review(pull, "stranger", "approve")
    assert calls.merge(forge, pull).status_code == 405
    forge.review(pull, "maintainer", "approve")
    assert calls.merge(forge, pull, sha="0" * 40).status_code == 409
    assert calls.merge(forge, pull, sha=pull.head).status_code == 200
    assert pull.state == "merged"
    assert calls.merge(forge, pull).status_code == 405


def test_a_draft_is_not_merged(forge):
    pull = calls.opened(forge, draft=True)
    assert pull.title == "A change"
    assert calls.merge(forge, pull).status_code == 405


def test_keywords_close_issues_at_a_merge(forge):
    for _ in range(6):
        forge.add_issue("An issue")
    pull = calls.opened(forge, "Resolves: #3", title="Fix #1", body="closes #2, #4. Implements #5. See #6")
    assert forge.closed_issues == set()
    forge.merge(pull)
    assert forge.closed_issues == ({1, 2, 3} if forge.name == "github" else {1, 2, 3, 4, 5})


def test_keywords_close_nothing_off_the_default_branch(forge):
    forge.add_issue("An issue")
    forge.commit("below", {"b": "two\n"})
    forge.merge(calls.opened(forge, base="below", body="Closes #1"))
    assert forge.closed_issues == set()


def test_mentions_count_outside_code_and_anywhere_in_a_merged_commit(forge):
    pull = calls.opened(forge, "Thank `@ann`", body="@bob, `@code`, a@example.com\n```\n@fenced\n```")
    calls.say(forge, pull, "Ask @cat")
    forge.comment(pull, "maintainer", "Ask @dan")
    assert forge.mentioned == {"bob", "cat"}
    assert forge.replies(pull) == [(None, "Ask @cat")]
    forge.merge(pull)
    assert forge.mentioned == {"ann", "bob", "cat"}


def test_ci_is_asked_once_for_each_head(forge):
    pull, asked = calls.opened(forge), []
    forge.ci = lambda sha, read: asked.append((sha, read("a"), read("missing"))) or {}
    for _ in range(3):
        calls.read(forge, pull)
    assert asked == [(pull.head, "one\n", None)]


def test_a_log_is_on_another_server_that_notices_a_token(forge):
    job_id = forge.set_ci(calls.opened(forge).head, state="failure", log="1 failed")
    location = calls.log(forge, job_id).headers["Location"]
    assert not location.startswith(f"{forge.url}/")
    assert "\x1b[31m1 failed" in call(forge, "GET", location, headers={"Authorization": None}).text
    assert forge.leaked_tokens == []
    call(forge, "GET", location)
    assert forge.leaked_tokens == [f"Bearer {forge.token}"]


def test_a_transferred_repository_redirects(forge):
    old = forge.repo
    forge.add_issue("An issue")
    forge.transfer("other/widgets")
    moved = call(forge, "GET", "/issues?state=closed", repo=old)
    assert moved.status_code == 301
    assert call(forge, "GET", moved.headers["Location"]).json() == []
    posted = call(forge, "POST", calls.pulls_path(forge), {}, repo=old)
    assert posted.status_code == (307 if forge.name == "github" else 405)


def test_a_fork_becomes_the_origin(forge, site):
    forge.fork(site)
    site.repository.git("push", "-q", "origin", "main:topic")
    assert site.repository.git("rev-parse", "--abbrev-ref", "main@{upstream}") == "upstream/main"
    assert "topic" in git(forge.fork_bare, "branch")
    assert "topic" not in git(forge.bare, "branch")


def test_a_fault_comes_before_or_after_the_request_takes_effect(forge):
    forge.commit("topic", {"a": "one\n"})
    forge.fail_next("POST", "(pulls|merge_requests)$", 503)
    forge.fail_next("POST", "(pulls|merge_requests)$", 502, after=True)
    counts = []
    forge.hook = lambda method, path: counts.append(len(forge.pulls))
    assert [calls.create(forge).status_code for _ in range(2)] == [503, 502]
    assert counts == [0, 1]
    forge.failure = (429, {"Retry-After": "7"}, {"message": "Slow down"})
    assert call(forge, "GET", "").headers["Retry-After"] == "7"
    assert [status for _, _, status in forge.requests] == [503, 502, 429]
