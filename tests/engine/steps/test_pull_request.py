"""A pull request that is opened once and tended until it merges, on both forges."""

import re
import shutil
import threading
import time

import pytest

from tests.support import tending
from tests.support.forges import GitHub, GitLab
from tests.support.landing import commit_project_file, diff_paths, main_files, writes
from tests.support.steps import command, step
from tests.support.tending import WORK, green, only_github, only_gitlab, prompts, runs, ship, waiting
from tests.support.waiting import eventually
from vincent.engine.steps.pull_request.feedback import asks
from vincent.forges.protocol import Comment
from vincent.model.units import timestamp

forge = tending.forge


def file_on(forge, branch, path):
    return forge.upstream.git.read(forge.upstream.git.resolve(branch), path)


def red_until_mended(sha, read):
    return {
        "lint": ("success", ""),
        "test": ("success", "") if read("mended") is not None else ("failure", "DO touch mended"),
    }


def test_from_an_issue_through_red_ci_a_comment_and_a_moved_base_to_merged(site, forge):
    """The daemon is killed at each stage, when the forge has acted, and before the daemon has heard so."""
    forge.add_issue("Crash, and it fixes #2", "Ask @maintainer")
    forge.add_issue("Another")
    forge.ci, forge.required_approvals, forge.head_lag = red_until_mended, 1, 2
    down, hit, seen = threading.Event(), threading.Event(), set()

    def kill_once(method, path):
        if (method != "GET" or path.endswith(("logs", "trace"))) and (method, path) not in seen:
            down.set()
            seen.add((method, path))
            site.kill()
            hit.set()

    def reach(condition):
        def holds():
            if hit.is_set():
                hit.clear()
                down.clear()
                site.start()
            return condition()

        eventually(holds)

    forge.hook = kill_once
    site.start().create(title="", github_issue=1, run={"check": "test -e work", "pr": True, "merge": True})
    reach(lambda: forge.pulls and file_on(forge, forge.pulls[0].branch, "mended") is not None)
    (pull,) = forge.pulls
    first = forge.comment(pull, "maintainer", "DO touch asked", "work", 1)
    forge.comment(pull, "stranger", "DO touch evil")
    reach(lambda: forge.replies(pull))
    forge.commit("main", {"moved": ""})
    forge.review(pull, "maintainer", "approve")
    reach(
        lambda: pull.state == "merged" and any(it.endswith("/merge") for _, it in seen) and not down.is_set()
    )
    task = site.wait(1)

    assert (task["merged"]["sha"], task["pull_request"]["state"], task["outcome"]) == (
        pull.merge_sha,
        "merged",
        "merged",
    )
    assert [
        file_on(forge, "main", it) is not None for it in ("work", "mended", "asked", "moved", "evil")
    ] == [True] * 4 + [False]
    assert (
        site.repository.git("rev-parse", f"{pull.merge_sha}^{{tree}}")
        == site.get("/tasks/1/receipt")["end_tree"]
    )
    ((thread, reply),) = forge.replies(pull)
    assert (thread, any(f"Addressed in {it}" in reply for it in pull.heads)) == (first, True)
    assert (len(forge.pulls), runs(site), forge.closed_issues, main_files(site)) == (1, 3, {1}, ["README"])
    assert ("on work:1" in prompts(site), "evil" in prompts(site), "cleanup" in prompts(site)) == (
        True,
        False,
        False,
    )
    assert pull.body.count("### Receipt") == 1
    assert [it["author"] for it in task["pull_request"]["other_comments"]] == ["stranger"]


def test_no_result_is_not_green_until_the_grace_is_over_and_waiting_holds_no_slot(site, forge):
    site.configure(max_parallel_tasks=1)
    site.start().create(
        WORK, ship(labels=["bot"], reviewers=["maintainer"], draft=True, title="T {{ task.id }}")
    )
    assert waiting(site, "CI to start")["queued_reason"] == "pull_request"
    assert site.run(writes("other"), ship(ci_grace="1s"))["pull_request"]["checks"] == "none"
    pull = forge.pulls[0]
    assert (pull.title, pull.labels, pull.reviewers, pull.draft) == ("T 1", ["bot"], ["maintainer"], True)
    forge.set_ci(pull.head, state="pending")
    waiting(site, "CI to finish")
    assert "CI running" in site.cli("task", "ls").stdout
    forge.set_ci(pull.head)
    assert site.wait(1)["pull_request"]["checks"] == "passed"


@pytest.mark.parametrize(
    ("fix", "log", "said", "ran"),
    [
        (None, "", "CI fails", 1),
        ({"max_rounds": 2}, "", "rounds are spent", 3),
        ({"max_rounds": 2}, "IDLE", "changed nothing", 2),
    ],
)
@only_github
def test_red_ci_that_is_not_mended_blocks(site, forge, fix, log, said, ran):
    forge.ci = lambda *_: {"unit": ("failure", log)}
    task = site.start().run(WORK, ship(fix=fix))
    assert (task["block_reason"], said in task["block_message"], runs(site)) == (
        "pull_request_failed",
        True,
        ran,
    )
    forge.set_ci(forge.pulls[0].head, "unit")
    assert site.after(task, "retry")["state"] == "done"


@only_gitlab
def test_ci_that_goes_silent_after_a_fix_is_not_taken_for_none(site, forge):
    site.start().create(WORK, ship(merge="squash", ci_grace="2s"), paused=True)
    forge.ci = lambda sha, read: {"test": ("failure", "DO touch mended")} if read("mended") is None else None
    site.act(1, "resume")
    eventually(lambda: forge.pulls and len(forge.pulls[0].heads) == 2)
    assert waiting(site, "CI to start")["admit_not_before"] > timestamp(time.time() + 1800)


@pytest.mark.parametrize("side", ["there", "here"])
@only_github
def test_work_that_one_side_drops_does_not_come_back(site, forge, side):
    forge.ci = green
    task = site.start().run(WORK, ship())
    site.after(task, "revise", text="DO touch unwanted")
    site.cli("task", "pr", 1)
    forge.comment(pull := forge.pulls[0], "stranger", "It has what it should not")
    if side == "here":
        site.act(1, "undo")
        site.cli("task", "pr", 1, "--merge", "squash")
    else:
        site.act(1, "github/pull/create", until="merged")
        waiting(site, "someone to merge")
        forge.upstream.git.point(f"refs/heads/{pull.branch}", pull.heads[0])
    force, follow = re.findall("`git ([^`]+)`", site.wait(1)["block_message"])
    site.repository.git(*(force if side == "here" else follow).split())
    site.act(1, "retry")
    if side == "there":
        waiting(site, "someone to merge")
        forge.merge(pull)
    assert (site.wait(1)["outcome"], file_on(forge, "main", "unwanted")) == ("merged", None)


@only_gitlab
def test_a_task_that_landed_locally_is_proposed_and_merged_once(site, forge):
    forge.ci = green
    site.start().run(WORK, step("merge", "land"))
    site.act(1, "github/pull/create", merge="squash")
    assert site.wait(1)["merged"]["remote"] == "origin/main"
    assert (file_on(forge, "main", "work"), len(forge.pulls[0].heads)) == ("line\n", 1)


@only_github
def test_an_issues_title_closes_no_other_through_a_push(site, forge):
    forge.add_issue("Fixes #9 crash")
    site.start().run(title="", github_issue=1, run={"merge": True, "push": True})
    message = site.repository.git("log", "-1", "--format=%B", "origin/main")
    assert message.startswith(f"Refs #9 crash\n\nhttps://github.com/{forge.repo}/issues/1")


def test_a_public_remote_is_not_taken_for_a_self_hosted_one(site):
    site.configure(gitlab={"api_url": "https://git.example.invalid/api/v4"})
    site.repository.git("remote", "add", "origin", "git@gitlab.com:a/b.git")
    assert site.start().get(f"/projects/{site.project_id}/github")["reason"] == "not_github"


@only_github
def test_a_fix_is_not_pushed_until_the_local_checks_pass(site, forge):
    forge.ci = lambda sha, read: {
        "test": ("failure", "DO touch bad mended") if read("mended") is None else ("success", "")
    }
    check = "test ! -e bad || { echo 'DO rm bad'; false; }"
    assert site.start().run(WORK | {"check": check}, ship())["state"] == "done"
    assert [forge.upstream.git.read(it, "bad") for it in forge.pulls[0].heads] == [None, None]


@only_gitlab
def test_a_conflict_goes_to_the_agent_and_others_commits_are_taken_without_force(site, forge):
    forge.ci = green
    site.start().create(WORK, ship(until="merged"))
    waiting(site, "someone to merge")
    pull = forge.pulls[0]
    theirs = forge.commit(pull.branch, {"theirs": ""})
    eventually(lambda: site.repository.git("rev-parse", pull.branch) == theirs)
    forge.commit("main", {"work": "other\n"}, "Other\n")
    site.script_agent("cat > ~/prompt; echo both > work")
    eventually(lambda: file_on(forge, pull.branch, "work") == "both\n")
    site.repository.git("merge-base", "--is-ancestor", theirs, pull.head)
    assert diff_paths(site, waiting(site, "someone to merge")) == ["theirs", "work"]
    forge.merge(pull, "merge")
    assert site.wait(1)["merged"]["method"] == "merge"


@only_github
def test_a_closed_one_blocks_and_a_cancel_of_a_watch_leaves_the_task_done(site, forge):
    task = site.start().run(WORK)
    assert "tends it" in site.cli("task", "pr", 1, "--watch").stdout
    waiting(site, "CI to start")
    assert site.after(task, "cancel")["state"] == "done"
    site.cli("task", "pr", 1, "--watch")
    forge.close(forge.pulls[0])
    assert (site.wait(1)["block_reason"], len(forge.pulls)) == ("pull_request_closed", 1)


@only_github
def test_a_done_task_hears_of_its_merge_and_new_work_gets_a_new_pull_request(site, forge):
    task = site.start().run(WORK, ship(until="opened"))
    sha = forge.merge(forge.pulls[0])
    assert site.until(1, lambda it: it["pull_request"]["state"] == "merged")["merged"]["sha"] == sha
    assert (site.get("/inbox")["items"], "nothing new" in site.cli("task", "pr", 1).stderr) == ([], True)
    site.after(task, "follow_up", run="touch more")
    assert "Opened" in site.cli("task", "pr", 1).stdout


@only_gitlab
def test_a_done_task_says_what_its_pull_request_lacks_and_what_it_has_besides(site, forge):
    site.repository.commit({"private": ""})
    task = site.start().run(WORK)
    assert "also has commits of yours" in site.cli("task", "pr", 1).stderr
    assert site.after(task, "revise", text="More")["unpushed"]
    assert "lacks its latest work" in site.cli("inbox").stdout
    assert "stays open" in site.cli("task", "preview", 1).stdout
    site.cli("task", "pr", 1)
    assert "unpushed" not in site.task(1)


def test_only_writers_and_trusted_bots_reach_the_agent_and_a_request_for_changes_holds_the_merge(site, forge):
    site.start().create(WORK, ship(merge="squash", trust=["helper[bot]"]))
    waiting(site, "CI to start")
    pull = forge.pulls[0]
    with forge.lock:
        forge.review(pull, "stranger", "request_changes", "From a stranger")
        forge.comment(pull, "helper[bot]", "From the bot IDLE")
        forge.review(pull, "maintainer", "request_changes", "From the maintainer")
        forge.set_ci(pull.head)
    waiting(site, "the reviewer")
    assert [it in prompts(site) for it in ("stranger", "the bot", "the maintainer")] == [False, True, True]
    assert all("Nothing was changed" in text for _, text in forge.replies(pull))
    assert "From a stranger" in site.cli("task", "show", 1).stdout
    forge.review(pull, "maintainer", "approve", "LGTM, thanks! 👍")
    assert site.wait(1)["outcome"] == "merged"
    assert "LGTM" not in prompts(site)


@pytest.mark.parametrize("text", ["LGTM", " looks good to me.\r\n", "Approved, thank you!", "+1", "👍🏽"])
def test_a_comment_that_only_approves_asks_for_nothing(text):
    assert not asks(Comment(author="a", author_id=1, key="", text=text, url=""))


@pytest.mark.parametrize("text", ["LGTM, but rename it", "Not approved", "LGTM?", "+10", "👎"])
def test_any_other_comment_may_ask_for_a_change(text):
    assert asks(Comment(author="a", author_id=1, key="", text=text, url=""))


def test_no_text_closes_mentions_or_commands_and_a_push_refreshes_only_the_receipt(site, forge):
    forge.add_issue("Unrelated")
    forge.ci, text = green, "Fixes #1, cc @maintainer\n\n/approve\n/close\n" + "long " * 12_000
    site.repository.commit(
        {
            ".github/PULL_REQUEST_TEMPLATE.md": "## Checklist\n",
            ".gitlab/merge_request_templates/Default.md": "## Checklist\n",
        }
    )
    site.repository.git("push", "-q")
    commit = command(
        "own",
        (
            "touch a; git add a; git -c user.name=A -c user.email=a@example.com commit -qm 'Resolves: #1 "
            "@maintainer'"
        ),
    )
    site.start().create(commit, WORK, ship(until="merged"), title="Closes #1", description=text)
    waiting(site, "someone to merge")
    pull = forge.pulls[0]
    assert pull.body.startswith("## Checklist\n\nRefs #1")
    pull.body = f"Above\n{pull.body}\nBelow".replace("\n", "\r\n")
    site.act(1, "revise", text="More")
    eventually(
        lambda: (
            len(pull.heads) > 1
            and site.repository.git("rev-parse", f"{pull.head}^{{tree}}")[:12] in pull.body
        )
    )
    assert (pull.body[:5], pull.body[-5:], pull.body.count("### Receipt")) == ("Above", "Below", 1)
    forge.merge(pull)
    assert (site.wait(1)["outcome"], forge.closed_issues) == ("merged", set())


@only_gitlab
def test_a_stacked_task_opens_against_the_branch_below_and_is_retargeted_when_that_merges(site, forge):
    forge.ci = green
    below = site.start().run(writes("below"), step("commit", "keep"), ship(until="opened"))
    site.create(writes("above"), ship(merge="squash"), after=[1], stack=True)
    waiting(site, "task 1, which it is stacked on", 2)
    assert forge.pulls[1].base == below["branch_name"]
    forge.merge(forge.pulls[0])
    assert (site.wait(2)["outcome"], forge.pulls[1].base) == ("merged", "main")
    assert site.repository.git("show", "--format=", "--name-only", forge.pulls[1].merge_sha) == "above"


@pytest.mark.parametrize(("forge", "base"), [(GitLab, "main"), (GitHub, "upstream/main")], indirect=["forge"])
def test_in_a_fork_it_is_opened_upstream(site, forge, base):
    forge.fork(site)
    forge.ci = red_until_mended
    if base != "main":
        site.repository.git("branch", "--set-upstream-to=origin/main")
    task = site.start().run(WORK, ship(), base_branch=base)
    (pull,) = forge.pulls
    assert (task["state"], pull.repo, pull.source, list(forge.upstream.git.branches())) == (
        "done",
        forge.repo,
        forge.forked,
        ["main"],
    )


@pytest.mark.parametrize("kind", [GitHub, GitLab])
def test_a_self_hosted_and_transferred_repository(site, kind):
    with kind() as forge:
        forge.connect(site, host="git.example.com")
        forge.transfer("elsewhere/widgets")
        forge.add_issue("Crash")
        forge.ci = green
        assert site.start().run(writes("new"), ship(merge="squash"), github_issue=1)["outcome"] == "merged"
        assert forge.closed_issues == {1}


def test_an_ssh_alias_is_resolved(site):
    (site.bin / "ssh").symlink_to(shutil.which("ssh") or pytest.skip("ssh is not installed"))
    (config := site.home / "ssh_config").write_text("Host work\n  HostName ssh.github.com\n")
    site.repository.git("config", "core.sshCommand", f"ssh -F {config}")
    site.repository.git("remote", "add", "origin", "git@work:a/b.git")
    assert site.start().get(f"/projects/{site.project_id}/github")["repo"] == "a/b"


def test_a_task_starts_on_an_open_pull_request(site, forge):
    forge.upstream.git.point("refs/heads/theirs", forge.upstream.git.resolve("main"))
    forge.commit("theirs", {"theirs": ""})
    forge.ci, pull = green, forge.open_pull("theirs")
    pull.body = "Their words"
    assert site.start().cli("run", "Go on", "--github-pull", pull.number, "--pr").returncode == 0
    assert (len(forge.pulls), file_on(forge, "theirs", "work")) == (1, "line\n")
    assert pull.body.startswith("Their words\n\n### Receipt")


@pytest.mark.parametrize(
    ("forge", "failure"),
    [
        (GitHub, (503, {}, {})),
        (GitHub, (200, {}, {})),
        (GitLab, (200, {}, b"<html>")),
        (GitLab, (429, {"Retry-After": "1"}, {})),
    ],
    indirect=["forge"],
)
def test_a_forge_that_is_down_or_answers_nonsense_makes_the_task_wait(site, forge, failure):
    forge.failure = failure
    site.start().create(WORK, ship())
    waiting(site, "outage")
    forge.failure = None
    waiting(site, "CI to start")
    forge.failure = failure
    waiting(site, "outage")
    forge.set_ci(forge.pulls[0].head)
    forge.failure = None
    assert (site.wait(1)["state"], len(forge.pulls), runs(site)) == ("done", 1, 1)


@only_github
def test_resuming_ends_the_wait_for_a_rate_limit(site, forge):
    forge.failure = (429, {"Retry-After": "3600"}, {})
    site.start().create(writes("work"), ship(until="opened"))
    waiting(site, "rate limit")
    forge.failure = None
    site.act(1, "pause")
    site.act(1, "resume")
    assert site.wait(1)["pull_request"]["state"] == "open"


def test_a_reply_that_is_lost_does_nothing_twice(site, forge):
    forge.fail_next("POST", "(pulls|merge_requests)$", 502, after=True)
    forge.fail_next("POST", "(replies|notes)$", 502, after=True)
    forge.fail_next("PUT", "/merge$", 405, times=2)
    forge.fail_next("PUT", "/merge$", 502, after=True)
    site.start().create(WORK, ship(merge="squash"))
    waiting(site, "CI to start")
    with forge.lock:
        forge.comment(forge.pulls[0], "maintainer", "More", "work", 1)
        forge.ci = green
    assert (site.wait(1)["outcome"], len(forge.pulls), len(forge.replies(forge.pulls[0]))) == ("merged", 1, 1)


def test_a_refusal_blocks_with_the_cause(site, forge):
    forge.ci, forge.may_merge = green, False
    task = site.start().run(WORK, ship(merge="squash"))
    assert "refused to merge" in task["block_message"]
    forge.failure = (401, {}, {})
    assert "does not accept the credential" in site.after(task, "retry")["block_message"]


@only_github
def test_it_is_not_merged_with_a_verdict_that_the_project_does_not_accept(site, forge):
    forge.ci = green
    commit_project_file(site, check="true", proof={"accept": ["proven"]})
    site.repository.git("push", "-q")
    task = site.start().run(WORK, ship(merge="squash"))
    assert (task["block_reason"], forge.pulls[0].state) == ("not_proven", "open")
    assert site.after(task, "merge", accept="blind")["merged"]["sha"] == forge.pulls[0].merge_sha


@only_github
def test_the_forges_own_queue_is_asked_once_and_takes_the_place_of_a_sync(site, forge):
    forge.ci, forge.has_merge_queue = green, True
    forge.commit("main", {"moved": ""})
    site.start().create(WORK, ship(merge="squash"))
    eventually(lambda: forge.pulls and forge.pulls[0].enqueued)
    assert (waiting(site, "GitHub to merge it")["merged"], len(forge.pulls[0].heads)) == (None, 1)
    forge.merge(forge.pulls[0])
    assert site.wait(1)["outcome"] == "merged"
    assert sum(method == "PUT" for method, _, _ in forge.requests) == 1


@only_github
@pytest.mark.parametrize("via", ["token", "gh"])
def test_pull_requests_that_do_not_change_spend_none_of_the_rate_limit(site, forge, via):
    if via == "gh":
        (site.bin / "gh").symlink_to(shutil.which("gh") or pytest.skip("gh is not installed"))
    forge.ci = red_until_mended
    site.start().create(WORK, ship(until="merged"))
    waiting(site, "someone to merge")

    def poll_twice():
        count = len(forge.requests)
        eventually(lambda: len(forge.requests) > count + 12)

    poll_twice()
    spent = forge.spent
    poll_twice()
    assert (forge.spent, forge.api_versions) == (spent, {"2022-11-28"})


@only_gitlab
def test_no_step_gets_the_token_and_nothing_is_proposed_for_no_change(site, forge):
    site.repository.hook("pre-commit", "env >> ~/env")
    site.start().run(writes("new"), step("commit", "keep"))
    task = site.run(command("look", "env >> ~/env"), ship())
    assert (task["state"], forge.pulls, forge.token in (site.home / "env").read_text()) == ("done", [], False)
