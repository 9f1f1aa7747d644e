"""python-gitlab, a client written for the real GitLab, can use every route of the stand-in."""

import pytest
from gitlab import Gitlab, GitlabError

from tests.forges import calls
from tests.support.forges.bare import git

BRANCHES = {"source_branch": "topic", "target_branch": "main"}


@pytest.fixture
def client(gitlab):
    with Gitlab(gitlab.url, oauth_token=gitlab.token, session=calls.session()) as made:
        yield made


@pytest.fixture
def project(gitlab, client):
    return client.projects.get(gitlab.repo)


@pytest.fixture
def change(gitlab, project):
    gitlab.commit("topic", {"a": "one\n"})
    return project.mergerequests.create(BRANCHES | {"title": "A change"})


def status_of_refusal(action, *arguments, **keys):
    with pytest.raises(GitlabError) as caught:
        action(*arguments, **keys)
    return caught.value.response_code


@pytest.mark.filterwarnings("ignore:The base URL")  # Web pages are named by the host, and not by loopback.
def test_people_are_found_and_a_group_s_members_are_not_direct_ones(client, project):
    client.auth()
    assert client.user.username == "owner"
    (maintainer,) = client.users.list(username="maintainer")
    (stranger,) = client.users.list(username="stranger")
    assert project.members_all.get(maintainer.id).access_level == 40
    assert status_of_refusal(project.members.get, maintainer.id) == 404
    assert status_of_refusal(project.members_all.get, stranger.id) == 404


def test_issues_come_in_pages_and_are_known_by_iid(gitlab, project):
    for number in range(7):
        gitlab.add_issue(f"Issue {number}", "Words")
    issues = project.issues.list(state="opened", iterator=True)
    assert issues.total_pages == 3
    assert [it.iid for it in issues] == [7, 6, 5, 4, 3, 2, 1]
    assert project.issues.get(2).description == "Words"
    assert status_of_refusal(project.issues.get, project.issues.get(2).id) == 404
    assert "ETag" not in calls.call(gitlab, "GET", "/issues").headers
    gitlab.label_issue(2, "bug")
    (event,) = project.issues.get(2).resourcelabelevents.list()
    assert (event.action, event.label["name"], event.user["username"]) == ("add", "bug", "maintainer")


def test_a_merge_request_is_found_and_changed(gitlab, client, project, change):
    gitlab.commit("below", {"b": "two\n"})
    (found,) = project.mergerequests.list(source_branch="topic")
    assert found.iid == change.iid
    found.title, found.description, found.target_branch = "Draft: Better", "Words", "below"
    found.labels, found.reviewer_ids = ["bug", "small"], [client.users.list(username="maintainer")[0].id]
    found.save()
    (pull,) = gitlab.pulls
    assert pull.draft
    assert pull.body == "Words"
    assert pull.base == "below"
    assert pull.labels == ["bug", "small"]
    assert pull.reviewers == ["maintainer"]


def test_a_merge_request_from_a_fork_is_posted_there_and_has_its_pipeline_there(
    gitlab, site, client, project
):
    gitlab.fork(site)
    job_id = gitlab.set_ci(gitlab.commit("topic", {"a": "one\n"}, in_fork=True))
    fork = client.projects.get("me/widgets")
    keys = BRANCHES | {"title": "A change", "target_project_id": fork.forked_from_project["id"]}
    assert status_of_refusal(project.mergerequests.create, keys) == 400
    pipeline = fork.mergerequests.create(keys).head_pipeline
    assert pipeline["project_id"] == fork.id
    assert status_of_refusal(project.pipelines.get(pipeline["id"], lazy=True).jobs.list) == 404
    assert [it.id for it in fork.pipelines.get(pipeline["id"], lazy=True).jobs.list()] == [job_id]
    project.mergerequests.get(1).merge()
    assert git(gitlab.bare, "show", "main:a") == "one\n"


def test_a_failure_is_followed_into_a_child_pipeline_and_its_log(gitlab, project, change):
    gitlab.set_ci(change.sha, "style", "failure", kind="optional")
    assert change.pipelines.list()[0].status == "success"
    gitlab.set_ci(change.sha, "deep", "failure", "1 failed", kind="child")
    head = project.mergerequests.get(change.iid).head_pipeline
    assert head["status"] == "failed"
    pipeline = project.pipelines.get(head["id"], lazy=True)
    assert [it.allow_failure for it in pipeline.jobs.list()] == [True]
    (bridge,) = pipeline.bridges.list()
    (job,) = project.pipelines.get(bridge.downstream_pipeline["id"], lazy=True).jobs.list(scope="failed")
    assert b"1 failed" in project.jobs.get(job.id, lazy=True).trace()
    assert gitlab.leaked_tokens == []


def test_the_head_pipeline_is_the_old_one_until_a_new_one_starts(gitlab, project, change):
    gitlab.set_ci(change.sha)
    new = gitlab.commit("topic", {"a": "two\n"})
    assert project.mergerequests.get(change.iid).head_pipeline["sha"] == change.sha
    gitlab.set_ci(new, state="pending")
    assert project.mergerequests.get(change.iid).head_pipeline["sha"] == new


def test_discussions_mix_threads_with_system_notes(gitlab, change):
    (pull,) = gitlab.pulls
    first = gitlab.comment(pull, "maintainer", "Why?", "a", 1)
    gitlab.review(pull, "maintainer", "approve")
    thread, system = change.discussions.list(get_all=True)
    assert thread.attributes["notes"][0]["position"]["new_line"] == 1
    assert system.attributes["notes"][0]["system"]
    assert status_of_refusal(system.notes.create, {"body": "Thanks"}) == 400
    thread.notes.create({"body": "Because"})
    change.notes.create({"body": "Done"})
    assert gitlab.replies(pull) == [(first, "Because"), (None, "Done")]
    assert change.approvals.get().approved_by[0]["user"]["username"] == "maintainer"


def test_quick_actions_run_from_notes_and_descriptions(gitlab, project, change):
    (pull,) = gitlab.pulls
    change.notes.create({"body": "```\n/merge\n```\n\\/merge\n/usr/bin is a folder"})
    assert gitlab.quick_actions == []
    assert calls.say(gitlab, pull, "/approve").status_code == 202
    project.mergerequests.update(change.iid, {"description": "Words\n/close"})
    assert gitlab.quick_actions == ["/approve", "/close"]
    assert pull.body == "Words"
    assert pull.state == "closed"


def test_a_merge_is_refused_with_401_to_one_who_may_not_merge(gitlab, change):
    gitlab.may_merge = False
    assert status_of_refusal(change.merge) == 401


def test_a_squash_names_its_commit_and_can_remove_the_branch(gitlab, change):
    change.merge(sha=change.sha, squash=True, should_remove_source_branch=True)
    assert change.state == "merged"
    assert change.squash_commit_sha == git(gitlab.bare, "rev-parse", "main").strip()
    assert "topic" not in git(gitlab.bare, "branch")
