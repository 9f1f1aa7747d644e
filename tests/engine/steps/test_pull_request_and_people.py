"""What a task makes of the things that people do to its pull request, and what it tells them."""

from tests.support import tending
from tests.support.landing import writes
from tests.support.steps import agent, step
from tests.support.tending import WORK, green, only_github, only_gitlab, ship, waiting
from tests.support.waiting import eventually

forge = tending.forge
OPEN = ship(until="opened")


def stack(site, upper):
    """Task 2 on task 1, whose pull request is open."""
    site.start().run(writes("below"), step("commit", "keep"), OPEN)
    site.create(writes("above"), upper, after=[1], stack=True)


def on_main(forge, path):
    return forge.upstream.git.read("main", path) is not None


def once_it_is(site, task_id, state):
    return site.until(task_id, lambda it: it["pull_request"]["state"] == state)


@only_github
def test_a_merge_of_other_work_in_its_place_is_not_its_landing_and_a_retry_opens_another(site, forge):
    forge.ci = green
    task = site.start().run(WORK)
    site.act(1, "github/pull/create", until="merged")
    waiting(site, "someone to merge")
    with forge.lock:
        forge.upstream.git.point(f"refs/heads/{task['branch_name']}", forge.commit("other", {"other": ""}))
        forge.merge(forge.pulls[0])
    task = site.wait(1)
    assert task["merged"] is None
    assert "other work in place of the task's" in task["block_message"]
    site.act(1, "retry")
    waiting(site, "someone to merge")
    assert forge.pulls[1].branch == f"{task['branch_name']}-after-1"
    forge.merge(forge.pulls[1])
    assert site.wait(1)["outcome"] == "merged"
    assert on_main(forge, "work")


@only_gitlab
def test_a_merge_with_a_reviewers_change_to_its_lines_is_its_landing(site, forge):
    site.start().run(WORK, OPEN)
    with forge.lock:
        forge.commit(forge.pulls[0].branch, {"work": "as suggested\n"})
        sha = forge.merge(forge.pulls[0])
        forge.upstream.git.delete(forge.pulls[0].branch)
    assert once_it_is(site, 1, "merged")["merged"]["sha"] == sha


@only_github
def test_one_that_is_merged_into_the_branch_below_has_landed_only_once_that_has(site, forge):
    forge.ci = green
    stack(site, ship(until="merged"))
    waiting(site, "someone to merge", 2)
    forge.merge(forge.pulls[1])
    assert waiting(site, "into which it was merged", 2)["merged"] is None
    sha = forge.merge(forge.pulls[0])
    landed = site.wait(2)["merged"]
    assert (landed["sha"], landed["remote"]) == (sha, "origin/main")


@only_gitlab
def test_one_that_is_merged_into_a_branch_that_has_merged_already_has_not_landed(site, forge):
    stack(site, OPEN)
    site.wait(2)
    with forge.lock:
        forge.merge(forge.pulls[0])
        forge.merge(forge.pulls[1])
    assert once_it_is(site, 2, "merged")["merged"] is None
    assert site.after({"id": 2}, "merge", push=True)["outcome"] == "merged"
    assert on_main(forge, "above")


@only_github
def test_a_closed_one_below_blocks_it_and_task_pr_retargets_it_once_that_task_has_landed(site, forge):
    forge.ci = green
    stack(site, ship(merge="squash"))
    waiting(site, "which it is stacked on", 2)
    assert "its pull request is open already" in site.cli("task", "pr", 2, "--watch").stderr
    forge.close(forge.pulls[0])
    assert "has had its pull request closed" in site.wait(2)["block_message"]
    site.after({"id": 1}, "merge", push=True)
    site.act(2, "github/pull/create", draft=True)
    assert forge.pulls[1].base == "main"


@only_gitlab
def test_a_reply_claims_a_commit_only_for_a_thread_that_had_the_round_to_itself(site, forge):
    site.start().create(WORK, ship())
    waiting(site, "CI to start")
    with forge.lock:
        forge.comment(pull := forge.pulls[0], "maintainer", "Change it", "work", 1)
        forge.comment(pull, "maintainer", "Why is it so?", "README", 1)
    eventually(lambda: len(forge.replies(pull)) == 2)
    for _, text in forge.replies(pull):
        assert "Addressed" not in text
        assert pull.head in text
        assert "The agent says:\n```\nDone" in text


@only_github
def test_task_pr_says_what_it_has_not_done_and_a_watch_takes_others_commits_and_checks_first(site, forge):
    check = "test ! -e bad || { echo 'DO rm bad'; false; }"
    site.repository.git("remote", "add", "upstream", "git@github.com:other/widgets.git")
    task = site.start().run(agent("work", "DO git stash -u; touch kept", check=check))
    warnings = site.cli("task", "pr", 1).stderr
    assert "`remote: upstream`" in warnings
    assert "not pushed, since it is in the stash" in warnings
    assert "open already: title, draft" in site.cli("task", "pr", 1, "--title", "New", "--draft").stderr
    forge.commit(forge.pulls[0].branch, {"theirs": ""})
    site.after(task, "follow_up", run="touch ours bad")
    assert "`vincent task pr 1 --until opened` takes them" in site.cli("task", "pr", 1).stderr
    assert site.cli("task", "pr", 1, "--until", "opened").stdout.startswith("Found")
    assert site.wait(1)["state"] == "done"
    assert None not in [forge.upstream.git.read(forge.pulls[0].head, it) for it in ("theirs", "ours")]
    site.after(task, "follow_up", run="touch bad")
    assert site.after(task, "github/pull/create", until="opened")["state"] == "done"
    assert {forge.upstream.git.read(it, "bad") for it in forge.pulls[0].heads} == {None}


@only_github
def test_a_status_that_passes_at_once_is_not_green_before_the_next_poll(site, forge):
    site.configure(github={"api_url": forge.api_url, "poll_interval": "1m"})
    forge.ci = green
    site.start().create(WORK, ship())
    assert waiting(site, "any more CI")["pull_request"]["checks"] == "passed"


@only_gitlab
def test_a_reopened_task_learns_that_its_pull_request_merged_while_it_was_archived(site, forge):
    site.act(site.start().run(writes("work"), OPEN)["id"], "archive")
    site.crash_and_restart()
    forge.merge(forge.pulls[0])
    site.act(1, "reopen")
    assert once_it_is(site, 1, "merged")["outcome"] == "merged"
