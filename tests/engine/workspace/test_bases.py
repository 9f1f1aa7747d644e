"""Whatever is done to a branch, its merge neither reverts the base nor brings back what that dropped."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.landing import diff_paths, last_summary, main_files, preview, worktree, writes
from tests.support.steps import command, gate, lane, step

GIT = "git -c user.name=Agent -c user.email=agent@example.com"


@pytest.fixture
def red(tmp_path):
    """A file that fails a task's check while it exists."""
    return tmp_path / "red"


def checked(red, name="own"):
    return writes(name, check=f"test ! -e {red}")


def blocked_after_taking_in(daemon, task, red, files):
    daemon.repository.commit(files)
    red.touch()
    task = daemon.after(task, "merge")
    assert task["block_reason"] == "check_failed"
    red.unlink()
    return task


def forget_bases(daemon):
    """Leaves the rows as schema 2 had them."""
    daemon.stop()
    with closing(sqlite3.connect(daemon.data_dir / "vincent.db")) as db, db:
        db.execute("UPDATE tasks SET base = NULL, follow_up = json_remove(follow_up, '$.checkpoint')")
        db.execute("UPDATE checkpoints SET base = NULL, merging = NULL")
    daemon.start()


def test_a_visit_to_a_branch_with_a_newer_base_does_not_take_that_base_in(daemon):
    repository = daemon.repository
    task = daemon.run(
        writes("own", check="true"), gate(), command("stray", "git switch -q wip"), step("merge", "land")
    )
    repository.commit({"users": ""})
    repository.git("switch", "-qc", "wip")
    repository.commit({"unfinished": ""})
    repository.git("switch", "-q", "main")
    assert daemon.after(task, "approve")["block_reason"] == "wrong_branch"
    repository.git("switch", "-q", task["branch_name"], cwd=worktree(task))
    assert daemon.after(task, "retry")["merged"]
    assert main_files(daemon) == ["README", "own", "users"]


def test_a_branch_that_is_reset_to_before_the_base_came_in_reverts_nothing(daemon, red):
    task = blocked_after_taking_in(daemon, daemon.run(checked(red)), red, {"users": ""})
    daemon.repository.git("reset", "-q", "--hard", "HEAD~", cwd=worktree(task))
    assert diff_paths(daemon, task) == ["own"]
    assert daemon.after(task, "retry")["verification"] == "passed"
    assert main_files(daemon) == ["README", "own", "users"]


def test_a_base_that_was_taken_in_counts_again_when_the_branch_returns_to_it(daemon, red):
    task = blocked_after_taking_in(daemon, daemon.run(checked(red)), red, {"secret.env": ""})
    task = daemon.after(task, "skip")
    daemon.repository.git("reset", "-q", "--hard", "HEAD~")
    daemon.after(task, "follow_up", run="git reset -q --hard HEAD~")
    daemon.after(task, "follow_up", run="git reset -q --hard ORIG_HEAD")
    assert (worktree(task) / "secret.env").exists()
    daemon.after(task, "merge")
    assert main_files(daemon) == ["README", "own"]


@pytest.mark.parametrize("reflogs", ["true", "false"])
@pytest.mark.parametrize("then", ["true", f"git add -A; {GIT} commit -qm Squashed"])
@pytest.mark.parametrize("how", ["--soft", "--mixed"])
def test_a_reset_onto_a_newer_base_that_leaves_the_files_reverts_nothing(daemon, how, then, reflogs):
    daemon.repository.git("config", "core.logAllRefUpdates", reflogs)
    task = daemon.run(writes("own"), step("commit", "save"))
    daemon.repository.commit({"users": "", "README": "newer\n"})
    task = daemon.after(task, "follow_up", run=f"git reset -q {how} main; {then}")
    assert diff_paths(daemon, task) == ["own"]
    daemon.after(task, "merge")
    assert main_files(daemon) == ["README", "own", "users"]
    assert daemon.repository.git("show", "main:README") == "newer"


def test_a_lane_s_reset_onto_a_newer_base_reverts_nothing(daemon):
    squash = command("edit", f"touch own; git reset -q --soft main; git add -A; {GIT} commit -qm Squashed")
    task = daemon.run(gate(), step("fan_out", "split", lanes=[lane("only", squash)]))
    daemon.repository.commit({"users": ""})
    daemon.act(task["id"], "approve")
    daemon.after(daemon.wait(task["id"], "done"), "merge")
    assert main_files(daemon) == ["README", "own", "users"]


@pytest.mark.parametrize("how", ["merge --no-edit", "rebase"])
def test_a_change_to_what_an_agent_has_just_brought_in_is_the_task_s_own(daemon, how):
    task = daemon.run(writes("own"), step("commit", "save"))
    daemon.repository.commit({"obsolete": "", "README": "newer\n"})
    daemon.after(task, "follow_up", run=f"{GIT} {how} main; rm obsolete; echo newest > README")
    daemon.after(task, "merge")
    assert main_files(daemon) == ["README", "own"]
    assert daemon.repository.git("show", "main:README") == "newest"


def test_a_hard_reset_onto_a_newer_base_takes_it_in(daemon):
    task = daemon.run(writes("abandoned"), step("commit", "save"))
    daemon.repository.commit({"users": ""})
    task = daemon.after(task, "follow_up", run="git reset -q --hard main; touch own")
    assert diff_paths(daemon, task) == ["own"]


def test_work_that_the_user_merged_by_hand_makes_no_conflict_with_its_follow_up(daemon):
    task = daemon.run(writes("own"), step("commit", "save"))
    daemon.repository.git("merge", "-q", task["branch_name"])
    daemon.after(task, "follow_up", run="echo better > own")
    assert daemon.after(task, "merge")["merged"]
    assert daemon.repository.git("show", "main:own") == "better"


@pytest.mark.parametrize("takes_it_in", [False, True])
@pytest.mark.parametrize("method", ["squash", "merge", "ff_only"])
def test_a_landing_that_the_user_has_dropped_is_made_again_whole(daemon, method, takes_it_in):
    before = daemon.repository.git("rev-parse", "main")
    task = daemon.after(daemon.run(writes("own")), "merge", method=method)
    script = (
        f"{GIT} merge -q --no-edit main; " * takes_it_in + f"touch more; git add -A; {GIT} commit -qm More"
    )
    daemon.after(task, "follow_up", run=script)
    daemon.repository.git("reset", "-q", "--hard", before)
    daemon.after(task, "merge")
    assert main_files(daemon) == ["README", "more", "own"]


def test_a_task_that_landed_with_another_does_not_bring_back_what_it_took_in_later(daemon, red):
    below = daemon.run(checked(red, "one"))
    above = daemon.run(writes("two"), after=[below["id"]], stack=True)
    below = blocked_after_taking_in(daemon, below, red, {"secret.env": ""})
    daemon.repository.git("reset", "-q", "--hard", "HEAD~")
    assert daemon.after(above, "merge")["merged"]
    assert daemon.after(below, "retry")["state"] == "done"
    assert main_files(daemon) == ["README", "one", "two"]


def test_a_stacked_task_carries_what_an_earlier_landing_of_the_one_below_lacked(daemon):
    below = daemon.run(writes("one"))
    early = daemon.run(writes("two"), after=[below["id"]], stack=True)
    daemon.after(below, "follow_up", run="touch more")
    late = daemon.run(writes("three"), after=[below["id"]], stack=True)
    daemon.after(early, "merge")
    assert preview(daemon, late)["paths"] == ["more", "three"]
    assert f"with task {below['id']}" in last_summary(daemon.after(late, "merge"))
    assert main_files(daemon) == ["README", "more", "one", "three", "two"]
    assert daemon.task(below["id"])["has_unmerged_work"] is False


@pytest.mark.parametrize("forgets_after_the_first_merge", [False, True])
def test_a_stack_from_before_bases_were_recorded_reverts_nothing(daemon, forgets_after_the_first_merge):
    below = daemon.run(writes("one", check="true"))
    above = daemon.run(writes("two", check="true"), after=[below["id"]], stack=True)
    daemon.repository.commit({"users": ""})
    forget_bases(daemon)
    daemon.after(below, "merge")
    if forgets_after_the_first_merge:
        forget_bases(daemon)
    assert preview(daemon, above)["with_tasks"] == []
    daemon.after(above, "merge")
    assert main_files(daemon) == ["README", "one", "two", "users"]


def test_an_undo_to_a_checkpoint_from_before_bases_were_recorded_reverts_nothing(daemon, red):
    task = daemon.run(checked(red))
    old = daemon.get(f"/tasks/{task['id']}/checkpoints")[-1]["sha"]
    forget_bases(daemon)
    task = blocked_after_taking_in(daemon, task, red, {"users": ""})
    daemon.act(task["id"], "undo", checkpoint=old)
    assert daemon.after(task, "retry")["merged"]
    assert main_files(daemon) == ["README", "own", "users"]


def test_a_base_that_came_in_before_bases_were_recorded_does_not_come_back(daemon, red):
    task = blocked_after_taking_in(daemon, daemon.run(checked(red)), red, {"secret.env": ""})
    forget_bases(daemon)
    daemon.repository.git("reset", "-q", "--hard", "HEAD~")
    assert daemon.after(task, "retry")["merged"]
    assert main_files(daemon) == ["README", "own"]


def test_cancelling_a_conflict_from_before_bases_were_recorded_leaves_no_markers(daemon):
    task = daemon.run(writes("README"))
    daemon.repository.commit({"README": "theirs\n"})
    assert daemon.after(task, "merge")["block_reason"] == "merge_conflict"
    forget_bases(daemon)
    assert daemon.after(task, "cancel")["state"] == "done"
    assert (worktree(task) / "README").read_text() == "work\n"


@pytest.mark.parametrize("how", ["reworded", "rebased", "amended"])
def test_a_landing_that_the_user_has_rewritten_is_not_made_again(daemon, how):
    repository = daemon.repository
    task = daemon.after(
        daemon.run(command("edit", "echo one > own; echo two > old; echo 3 > secret")), "merge"
    )
    if how == "reworded":
        repository.git("commit", "-q", "--amend", "-m", "Better words")
    elif how == "amended":
        repository.git("rm", "-q", "secret")
        repository.git("commit", "-q", "--amend", "--no-edit")
    else:
        repository.git("reset", "-q", "--hard", "HEAD~")
        repository.commit({"upstream": ""})
        repository.git("cherry-pick", task["merged"]["sha"])
    repository.commit({"old": "two\nmore\n"})
    assert "nothing to merge" in last_summary(daemon.after(task, "merge"))
    daemon.after(task, "follow_up", run="echo better > own; rm README")
    assert daemon.after(task, "merge")["state"] == "done"
    assert main_files(daemon) == [
        "old",
        "own",
        *["secret"] * (how != "amended"),
        *["upstream"] * (how == "rebased"),
    ]
    assert repository.git("show", "main:own") == "better"


@pytest.mark.parametrize("how", [f"{GIT} rebase -q --onto main HEAD~", "git reset -q --hard main; touch two"])
def test_a_stacked_task_that_has_dropped_the_one_below_does_not_merge_it(daemon, how):
    below = daemon.run(writes("one"))
    above = daemon.run(writes("two"), step("commit", "save"), after=[below["id"]], stack=True)
    daemon.after(above, "follow_up", run=how)
    assert preview(daemon, above)["with_tasks"] == []
    daemon.after(above, "merge")
    assert main_files(daemon) == ["README", "two"]
    assert daemon.task(below["id"])["merged"] is None
    daemon.after(below, "merge")
    assert main_files(daemon) == ["README", "one", "two"]


@pytest.mark.parametrize(
    "how", [f"{GIT} rebase -q main", f"git reset -q --soft HEAD~2; {GIT} commit -qm Both"]
)
def test_a_stacked_task_that_has_rewritten_the_one_below_still_merges_it(daemon, how):
    below = daemon.run(writes("one"))
    above = daemon.run(writes("two"), step("commit", "save"), after=[below["id"]], stack=True)
    daemon.repository.commit({"users": ""})
    daemon.after(daemon.after(above, "follow_up", run=how), "merge")
    assert daemon.task(below["id"])["merged"]["carried_by"] == above["id"]
    assert main_files(daemon) == ["README", "one", "two", "users"]


def test_a_dropped_stack_does_not_land_again_past_a_finding_on_the_task_below(daemon):
    below = daemon.run(writes("one"))
    above = daemon.after(daemon.run(writes("two"), after=[below["id"]], stack=True), "merge")
    daemon.repository.git("reset", "-q", "--hard", "HEAD~")
    daemon.post("/tasks/1/findings", title="Wrong", location={"path": "one"}, severity="block")
    assert (
        daemon.request("POST", f"/tasks/{above['id']}/merge").error["details"]["reason"] == "review_blocked"
    )


def test_a_base_that_is_another_name_for_the_checked_out_branch_moves_the_checkout(daemon):
    daemon.repository.git("symbolic-ref", "refs/heads/master", "refs/heads/main")
    assert daemon.run(writes("new"), step("merge", "land"), base_branch="master")["merged"]
    assert (daemon.repository.path / "new").exists()
    assert daemon.repository.git("status", "--porcelain") == ""


@pytest.mark.parametrize("store", ["store.git", "store/.git"])
def test_a_landing_writes_the_checkout_whose_git_directory_is_elsewhere(daemon, store):
    (daemon.home / store).parent.mkdir(exist_ok=True)
    daemon.repository.git("init", "-q", "--separate-git-dir", str(daemon.home / store))
    assert daemon.run(writes("new"), step("merge", "land"))["merged"]
    assert (daemon.repository.path / "new").exists()
    assert daemon.repository.git("status", "--porcelain") == ""
