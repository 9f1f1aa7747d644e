"""What a squash says, where it lands, and putting tasks away."""

import json

import pytest

from tests.support.landing import main_files, worktree, writes
from tests.support.steps import command, lane, step

COMMIT = step("commit", "save")
GIT = "git -c user.name=Agent -c user.email=agent@example.com"


def commits(name, message):
    return command(name, f"touch {name}; git add {name}; {GIT} commit -q -F - <<'END'\n{message}\nEND")


def message_of(daemon, revision="main"):
    return daemon.repository.git("log", "-1", "--format=%B", revision).strip()


def branch_exists(daemon, task):
    return task["branch_name"] in daemon.repository.branches()


def test_a_squash_keeps_its_subject_and_gains_the_commits_their_trailers_and_the_task(daemon):
    first = commits("one", "Add one\n\nBecause of this.\n\nCo-authored-by: Agent <agent@example.com>")
    second = commits("two", "Add two\n\nFixes: #7\nCo-authored-by: Agent <agent@example.com>")
    task = daemon.after(daemon.run(first, second, writes("three"), COMMIT, title="The subject"), "merge")
    assert message_of(daemon) == (
        "The subject\n\n* Add one\n\nBecause of this.\n\n* Add two\n\n"
        f"Co-authored-by: Agent <agent@example.com>\nFixes: #7\nVincent-Task: {task['id']}"
    )


def test_a_squash_repeats_neither_what_has_landed_nor_what_the_base_dropped(daemon):
    daemon.repository.commit({"secret": ""}, "The password is hunter2")
    task = daemon.run(commits("one", "Add one"), title="The subject")
    daemon.repository.git("reset", "-q", "--hard", "HEAD~")
    daemon.after(task, "merge")
    assert "hunter2" not in message_of(daemon)
    daemon.after(task, "follow_up", run=commits("two", "Add two")["run"])
    daemon.after(task, "merge")
    assert message_of(daemon) == f"The subject\n\n* Add two\n\nVincent-Task: {task['id']}"


def test_into_lands_only_the_tasks_own_change_on_the_other_branch(daemon):
    daemon.repository.git("branch", "release")
    daemon.repository.commit({"only-on-main": ""})
    task = daemon.after(daemon.run(writes("fix"), COMMIT), "merge", into="release")
    assert daemon.repository.git("ls-tree", "--name-only", "release").split() == ["README", "fix"]
    assert "fix" not in main_files(daemon)
    assert task["merged"]["into"] == "release"


@pytest.mark.parametrize("action", ["cancel", "skip"])
def test_a_merge_into_another_branch_that_is_given_up_keeps_the_old_target(daemon, action):
    daemon.repository.git("branch", "release")
    daemon.repository.commit({"README": "newer\n"})
    task = daemon.after(daemon.run(writes("README"), COMMIT), "merge", into="release")
    assert task["block_reason"] == "merge_conflict"
    assert daemon.after(task, action)["merge_into"] == "main"
    assert daemon.after(task, "merge")["outcome"] == "merged"


def test_into_refuses_what_is_no_local_branch(daemon):
    task = daemon.run(writes("fix"))
    assert "--into: " in daemon.cli("task", "merge", task["id"], "--into", "nowhere").stderr


def test_several_merges_are_each_tried_and_reported(daemon):
    ids = [daemon.run(writes(name, text), COMMIT)["id"] for name, text in (("a", 1), ("a", 2), ("b", 3))]
    done = daemon.cli("task", "merge", *ids, 99)
    assert done.returncode == 3
    told = [
        "Task 1: merged.",
        "Task 2: not merged, and needs you.",
        "Task 3: merged.",
        "Task 99: not merged.",
    ]
    assert done.stderr.splitlines()[-4:] == told


def test_a_merge_can_archive_afterwards_even_across_a_kill(daemon, latch):
    held = latch()
    daemon.configure(delete_merged_branch_on_archive=True)
    task = daemon.run(writes("new", check=f"test ! -e newer || {{ {held.hold}; }}"), COMMIT)
    daemon.repository.commit({"newer": ""})
    daemon.act(task["id"], "merge", archive=True)
    held.reached()
    daemon.crash_and_restart()
    held.open()
    task = daemon.until(task["id"], lambda task: "tidied" in task)
    assert (task["state"], task["outcome"]) == ("archived", "merged")
    assert not branch_exists(daemon, task)


def test_a_merge_says_why_it_could_not_archive(daemon):
    daemon.repository.commit({".vincent/project.yaml": "teardown: exit 4"})
    done = daemon.cli("task", "merge", daemon.run(writes("new"))["id"], "--archive")
    assert "is not archived: the teardown of task 1 exited with status 4" in done.stderr
    assert daemon.task(1)["state"] == "done"


def test_creating_and_merging_warn_of_a_base_that_is_behind_its_upstream(daemon):
    git = daemon.repository.git
    git("remote", "add", "origin", str(daemon.repository.path))
    daemon.repository.commit({"theirs": ""})
    git("fetch", "-q", "origin")
    git("branch", "--set-upstream-to=origin/main")
    git("reset", "-q", "--hard", "HEAD~")
    assert "main is 1 commit behind origin/main" in daemon.cli("run", "--command", "touch new").stderr
    assert "main is 1 commit behind origin/main" in daemon.cli("task", "merge", 1).stderr


def test_archiving_by_outcome_and_project_has_a_dry_run_and_marks_what_never_merged(daemon):
    merged = daemon.after(daemon.run(writes("a"), COMMIT), "merge")
    unmerged = daemon.run(writes("b"), COMMIT)
    said = daemon.cli(
        "task", "archive", "--project", "repo", "--delete-branch", "--dry-run"
    ).stdout.splitlines()
    assert said == [
        "Would archive task 1 (A task), and delete its branch.",
        "Would archive task 2 (A task). It was never merged.",
        "Would archive 2 tasks. Never merged: 2.",
    ]
    assert len(daemon.get("/tasks")) == 2
    assert daemon.cli("task", "archive", "--merged", "--delete-branch").returncode == 0
    assert [it["id"] for it in daemon.get("/tasks")] == [unmerged["id"]]
    assert not branch_exists(daemon, merged)
    assert "archived (never merged)" in daemon.cli("task", "archive", 2, "--delete-branch").stdout
    assert branch_exists(daemon, unmerged)


@pytest.mark.parametrize("since", ["more work", "a reset base"])
def test_a_branch_stays_unless_all_of_its_work_has_landed(daemon, since):
    task = daemon.after(daemon.run(writes("a"), COMMIT), "merge")
    if since == "more work":
        daemon.after(task, "follow_up", run=commits("more", "More")["run"])
    else:
        daemon.repository.git("reset", "-q", "--hard", "HEAD~")
    daemon.act(task["id"], "archive", delete_branch=True)
    assert branch_exists(daemon, task)


def test_a_branch_that_someone_squashed_by_hand_is_deleted(daemon):
    task = daemon.run(writes("a"), COMMIT)
    daemon.repository.commit({"a": "work\n", "other": ""})
    assert daemon.act(task["id"], "archive", delete_branch=True)["branch"]["result"] == "deleted"


def test_rm_deletes_an_archived_task_with_its_lanes_and_leaves_its_branch(daemon):
    task = daemon.wait(
        daemon.create(
            step("fan_out", "all", lanes=[lane("one", writes("zebra", check="true"))]), title="Zebra"
        ),
        "done",
    )
    assert "vincent task archive 1" in daemon.cli("task", "rm", 1).stderr
    daemon.act(1, "archive")
    assert json.loads(daemon.cli("task", "rm", 1, "--json").stdout) == {
        "id": 1,
        "branch": task["branch_name"],
    }
    assert daemon.get("/tasks?archived=all&include_children=true") == []
    assert daemon.get("/tasks?q=zebra") == []
    assert daemon.repository.git("for-each-ref", "refs/vincent") == ""
    assert list((daemon.data_dir / "transcripts").iterdir()) == []


def test_rm_refuses_the_only_copy_of_work_unless_forced(daemon):
    task = daemon.run(writes("unsaved"))
    daemon.act(task["id"], "archive", force=True)
    assert "vincent task reopen 1" in daemon.cli("task", "rm", 1).stderr
    assert daemon.cli("task", "rm", 1, "--force").returncode == 0


def test_rm_refuses_a_task_that_another_is_stacked_on_and_frees_one_that_only_waited(daemon):
    below = daemon.run(writes("below"), COMMIT)
    above = daemon.run(writes("above"), after=[below["id"]], stack=True)
    waiting = daemon.run(writes("later"), after=[below["id"]], paused=True)
    daemon.act(below["id"], "archive")
    assert f"vincent task rm {above['id']}" in daemon.cli("task", "rm", below["id"]).stderr
    daemon.act(above["id"], "archive", force=True)
    assert daemon.cli("task", "rm", above["id"], below["id"], "--force").returncode == 0
    assert (worktree(daemon.after(waiting, "resume")) / "later").exists()


def files_on(daemon, branch):
    return set(daemon.repository.git("ls-tree", "--name-only", branch).split()) - {"README"}


def test_a_task_that_was_carried_to_another_branch_still_lands_whole_on_its_own(daemon):
    daemon.repository.git("branch", "release")
    below = daemon.run(writes("below"), COMMIT)
    above = daemon.run(writes("above"), after=[below["id"]], stack=True)
    daemon.after(above, "merge", into="release")
    assert files_on(daemon, "release") == {"below", "above"}
    assert daemon.task(below["id"])["outcome"] == "unmerged"
    assert daemon.after(below, "merge")["merged"]["into"] == "main"
    assert files_on(daemon, "main") == {"below"}


@pytest.mark.parametrize("started", ["before", "after"])
def test_a_stacked_task_takes_along_the_work_that_landed_elsewhere_and_runs_its_check(daemon, started):
    daemon.repository.git("branch", "release")
    below = daemon.run(writes("below", check="test ! -e newer"), COMMIT)
    above = daemon.run(writes("above"), after=[below["id"]], stack=True, paused=started == "after")
    daemon.after(below, "merge", into="release")
    if started == "after":
        daemon.after(above, "resume")
    daemon.repository.commit({"newer": ""})
    assert daemon.after(above, "merge")["block_reason"] == "check_failed"
    daemon.repository.git("reset", "-q", "--hard", "HEAD~")
    daemon.after(above, "retry")
    assert files_on(daemon, "main") == {"below", "above"}
    assert daemon.task(below["id"])["merged"]["into"] == "release"


def test_a_stacked_task_takes_the_merged_work_below_it_to_a_branch_that_lacks_it(daemon):
    daemon.repository.git("branch", "release")
    below = daemon.run(writes("below"), COMMIT)
    above = daemon.run(writes("above"), after=[below["id"]], stack=True)
    daemon.after(below, "merge")
    daemon.after(above, "merge", into="release")
    assert files_on(daemon, "release") == {"below", "above"}


def test_a_task_whose_landing_has_gone_with_its_branch_can_land_elsewhere(daemon):
    daemon.repository.git("branch", "spike")
    task = daemon.after(daemon.run(writes("fix"), COMMIT), "merge", into="spike")
    assert "has landed on spike already" in daemon.cli("task", "merge", 1, "--into", "main").stderr
    daemon.repository.git("branch", "-D", "spike")
    assert daemon.after(task, "merge", into="main")["merged"]["into"] == "main"
    assert files_on(daemon, "main") == {"fix"}


def test_a_merge_of_real_work_is_not_blocked_by_a_stash_beside_it(daemon):
    task = daemon.run(command("aside", "echo x > aside; git stash -uq"), writes("fix"), COMMIT)
    assert daemon.after(task, "merge")["state"] == "done"


def test_the_inbox_does_not_offer_a_merge_that_a_finding_blocks(daemon):
    daemon.run(writes("fix"), COMMIT)
    daemon.cli("finding", "add", 1, "fix:1", "No", "--severity", "block")
    assert daemon.get("/inbox")["items"][0]["command"] == "vincent task revise 1 --all"


@pytest.mark.parametrize(
    ("script", "way_back"),
    [
        ("echo x > aside; git stash -uq", "git stash apply"),
        (
            f"git checkout -q --detach; {GIT} commit -q --allow-empty -m x; git checkout -q -",
            "git branch NAME",
        ),
    ],
)
def test_rm_refuses_work_that_only_the_tasks_refs_keep(daemon, script, way_back):
    task = daemon.run(writes("fix"), COMMIT, command("aside", script))
    daemon.act(task["id"], "archive", force=True)
    assert way_back in daemon.cli("task", "rm", 1).stderr
    assert daemon.cli("task", "rm", 1, "--force").returncode == 0


def test_a_merge_can_delete_the_branch_afterwards(daemon):
    task = daemon.run(writes("new"))
    assert "is deleted" in daemon.cli("task", "merge", task["id"], "--delete-branch").stderr
    assert daemon.task(task["id"])["state"] == "archived"
    assert not branch_exists(daemon, task)


def test_a_comment_in_no_place_says_why_and_several_are_resolved_at_once(daemon):
    daemon.run(command("write", "mkdir src; echo one > src/fix"), COMMIT)
    assert "did you mean src/fix?" in daemon.cli("finding", "add", 1, "fix:1", "No").stderr
    assert "ends at line 1" in daemon.cli("finding", "add", 1, "src/fix:9", "No").stderr
    for title in ("This", "That"):
        daemon.cli("finding", "add", 1, "src/fix:1", title)
    assert daemon.cli("finding", "resolve", 1, 1, 2).returncode == 0
    assert [it["status"] for it in daemon.get("/tasks/1/findings")["findings"]] == ["resolved"] * 2


def test_task_add_takes_its_text_as_run_does(daemon):
    task = json.loads(daemon.cli("task", "add", "The title\nThe rest", "--paused", "--json").stdout)
    assert (task["title"], task["description"]) == ("The title", "The rest")
