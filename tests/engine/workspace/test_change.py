"""A task's change is the difference between the base that it took in and its content. Only that lands."""

import re
import shutil
from pathlib import Path

import pytest

from tests.support.landing import (
    commit_project_file,
    diff_paths,
    last_summary,
    main_files,
    preview,
    receipt,
    worktree,
    writes,
)
from tests.support.steps import command, gate, lane, step
from tests.support.waiting import eventually

GIT = "git -c user.name=Agent -c user.email=agent@example.com"


@pytest.fixture
def over_a_secret(daemon):
    """A done task, whose base has dropped the commit that it started from."""
    daemon.repository.commit({"secret.env": "hunter2"}, "Add the secret")
    task = daemon.run(writes("own"))
    daemon.repository.git("reset", "-q", "--hard", "HEAD~")
    return task


@pytest.mark.parametrize("moves_on", [False, True])
def test_a_commit_that_the_base_has_dropped_does_not_come_back(daemon, over_a_secret, moves_on):
    if moves_on:
        daemon.repository.commit({"later": ""})
    assert diff_paths(daemon, over_a_secret) == preview(daemon, over_a_secret)["paths"] == ["own"]
    task = daemon.after(over_a_secret, "merge")
    assert main_files(daemon) == ["README", *["later"] * moves_on, "own"]
    assert "Add the secret" not in daemon.repository.git("log", "--format=%s", "main")
    assert diff_paths(daemon, task) == ["own"]


@pytest.mark.parametrize("method", ["merge", "ff_only"])
def test_a_method_that_would_bring_dropped_commits_back_blocks_and_names_them(daemon, over_a_secret, method):
    task = daemon.after(over_a_secret, "merge", method=method)
    assert task["block_reason"] == "base_rewritten"
    assert "(Add the secret)" in task["block_message"]
    assert "shallow" not in task["block_message"]
    daemon.after(daemon.after(task, "skip"), "merge")
    assert main_files(daemon) == ["README", "own"]


def test_what_needs_history_that_a_shallow_clone_lacks_says_how_to_get_it(daemon, tmp_path):
    repository, origin = daemon.repository, tmp_path / "origin.git"
    task = daemon.run(writes("own"))
    repository.commit({"later": ""})
    repository.git("clone", "-q", "--bare", ".", str(origin))
    repository.git("remote", "add", "origin", origin.as_uri())
    repository.git("fetch", "-q", "--depth=1", "origin", "main")
    comparison = f"/projects/{daemon.project_id}/git/compare?base=main~1&head=main"

    task = daemon.after(task, "merge", method="merge")
    assert task["block_reason"] == "base_rewritten"
    assert "This clone is shallow" in task["block_message"]
    assert "`git fetch --unshallow`" in task["block_message"]
    assert b"`git fetch --unshallow`" in daemon.request("GET", comparison).body

    repository.git("fetch", "-q", "--unshallow")
    assert daemon.after(task, "retry")["merged"]
    assert main_files(daemon) == ["README", "later", "own"]
    assert [it["path"] for it in daemon.get(comparison)["files"]] == ["own"]


@pytest.mark.parametrize("method", ["squash", "ff_only"])
def test_every_landing_that_the_base_has_dropped_is_made_again(daemon, method):
    task = daemon.after(daemon.run(writes("kept")), "merge", method=method)
    for name in ("one", "two"):
        daemon.repository.commit({f"before-{name}": ""})
        task = daemon.after(daemon.after(task, "follow_up", run=f"touch {name}"), "merge", method=method)
    daemon.repository.git("reset", "-q", "--hard", "main@{4}")
    assert main_files(daemon) == ["README", "kept"]
    daemon.after(task, "merge")
    assert main_files(daemon) == ["README", "kept", "one", "two"]


def test_an_amended_base_makes_no_conflict_in_a_file_that_the_task_left_alone(daemon):
    daemon.repository.commit({"theirs": "first\n"})
    task = daemon.run(writes("own"))
    daemon.repository.write({"theirs": "amended\n"})
    daemon.repository.git("commit", "-q", "--all", "--amend", "--no-edit")
    assert daemon.after(task, "merge")["merged"]
    assert daemon.repository.git("show", "main:theirs") == "amended"


@pytest.mark.parametrize("how", ["merge --no-edit", "rebase"])
def test_a_base_that_an_agent_brings_in_is_no_part_of_the_change(daemon, how):
    task = daemon.run(writes("own"), step("commit", "save"))
    daemon.repository.commit({"secret.env": ""})
    task = daemon.after(task, "follow_up", run=f"{GIT} {how} main")
    daemon.repository.git("reset", "-q", "--hard", "HEAD~")
    assert diff_paths(daemon, task) == ["own"]
    daemon.after(task, "merge")
    assert main_files(daemon) == ["README", "own"]


@pytest.mark.parametrize(("method", "landed"), [("squash", []), ("ff_only", ["upstream"])])
def test_commits_of_a_remote_base_land_only_with_their_history(daemon, method, landed):
    daemon.repository.git(
        "update-ref", "refs/remotes/origin/main", daemon.repository.commit({"upstream": ""})
    )
    daemon.repository.git("reset", "-q", "--hard", "HEAD~")
    task = daemon.after(daemon.run(writes("own"), base_branch="origin/main"), "merge", method=method)
    assert main_files(daemon) == ["README", "own", *landed]
    assert task["merged"]["method"] == method


def test_a_stacked_task_names_the_one_below_which_is_then_merged_too(daemon):
    below = daemon.run(writes("one"), title="Below")
    above = daemon.run(writes("two"), after=[below["id"]], stack=True)
    assert diff_paths(daemon, above) == ["two"]
    assert preview(daemon, above)["with_tasks"] == [{"task_id": below["id"], "title": "Below"}]
    assert preview(daemon, above)["paths"] == ["one", "two"]
    above = daemon.after(above, "merge")
    assert f"with task {below['id']}" in last_summary(above)
    merged = daemon.task(below["id"])["merged"]
    assert (merged["sha"], merged["carried_by"]) == (above["merged"]["sha"], above["id"])
    assert (diff_paths(daemon, below), diff_paths(daemon, above)) == (["one"], ["two"])
    assert f"it landed with task {above['id']}" in last_summary(daemon.after(below, "merge"))


def test_a_stacked_task_does_not_bring_back_the_one_below_after_its_revert(daemon):
    below = daemon.run(writes("one"))
    above = daemon.run(writes("two"), after=[below["id"]], stack=True)
    daemon.repository.git("revert", "--no-edit", daemon.after(below, "merge")["merged"]["sha"])
    assert preview(daemon, above)["with_tasks"] == []
    daemon.after(above, "merge")
    assert main_files(daemon) == ["README", "two"]


def test_a_step_that_ends_on_the_users_branch_blocks_and_names_it(daemon):
    daemon.repository.git("switch", "-qc", "wip")
    daemon.repository.commit({"unfinished": ""})
    daemon.repository.git("switch", "-q", "main")
    task = daemon.run(command("edit", "git switch wip; echo work > own"), step("merge", "land"))
    assert task["block_reason"] == "wrong_branch"
    assert "the branch wip" in task["block_message"]
    assert daemon.after(task, "retry")["block_reason"] == "wrong_branch"
    daemon.repository.git("switch", "-q", task["branch_name"], cwd=worktree(task))
    assert daemon.after(task, "retry")["merged"]
    assert main_files(daemon) == ["README", "own"]


def test_a_committed_clone_is_refused_as_an_uncommitted_one_is(daemon):
    script = f'git clone -q "$VINCENT_PROJECT_PATH" lib; git add --all; {GIT} commit -qm Vendor'
    task = daemon.run(command("edit", script, check="test -e lib/README"))
    assert receipt(daemon, task)["verification"] == "unverified"
    task = daemon.after(task, "merge")
    assert "lib is a repository of its own" in task["block_message"]
    assert main_files(daemon) == ["README"]


def test_a_file_that_a_conflicts_resolution_adds_lands(daemon):
    task = daemon.run(writes("README", "mine"))
    daemon.repository.commit({"README": "yours\n"})
    task = daemon.after(task, "merge")
    (worktree(task) / "README").write_text("ours\n")
    (worktree(task) / "moved").write_text("mine\n")
    daemon.repository.git("add", "README", cwd=worktree(task))
    assert daemon.after(task, "retry")["merged"]
    assert main_files(daemon) == ["README", "moved"]


def test_a_task_whose_only_work_is_in_the_stash_blocks_and_names_it(daemon):
    task = daemon.run(command("edit", f"echo work >> README; {GIT} stash push -m 'set aside'"))
    assert task["block_reason"] == "work_stashed"
    assert "set aside" in task["block_message"]
    (stash,) = receipt(daemon, task)["stashes"]
    assert stash["command"] in task["block_message"]
    daemon.repository.git(*stash["command"].split()[1:])
    task = daemon.after(task, "retry")
    assert (task["state"], receipt(daemon, task)["stashes"]) == ("done", [])


def test_a_stash_beside_other_work_is_named_and_holds_up_an_archive(daemon):
    script = f"echo more >> README; {GIT} stash push -m 'set aside'; echo work > own"
    task = daemon.run(command("edit", script), step("commit", "save"))
    assert "set aside" in preview(daemon, task)["stashes"][0]["message"]
    assert "a stash" in daemon.request("POST", f"/tasks/{task['id']}/archive").error["message"]
    (warning,) = daemon.act(task["id"], "archive", force=True)["warnings"]
    daemon.repository.git(*warning.split("`")[1].split()[1:])
    assert (daemon.repository.path / "README").read_text() == "hello\nmore\n"


def test_what_setup_leaves_untracked_is_not_the_tasks_work(daemon):
    daemon.repository.write({".gitignore": "node_modules/\n"})
    commit_project_file(daemon, setup="ln -s /usr node_modules; echo made > settings; echo made > notes")
    task = daemon.run(command("edit", "echo work > own; echo edited >> notes", check="test -L node_modules"))
    assert diff_paths(daemon, task) == ["notes", "own"]
    task = daemon.after(task, "merge")
    assert main_files(daemon) == [".gitignore", ".vincent/project.yaml", "README", "notes", "own"]
    assert receipt(daemon, task)["verification"] == "passed"
    assert "saved" not in daemon.act(task["id"], "archive")


def test_unmerged_work_is_not_forgotten_while_the_repository_is_away(daemon):
    task = daemon.after(daemon.run(writes("a"), step("merge", "land")), "follow_up", run="touch b")
    daemon.repository.path.rename(daemon.home / "away")
    daemon.crash_and_restart()
    assert daemon.after(task, "follow_up", run="true")["block_reason"] == "project_path_missing"
    assert daemon.after(task, "skip")["has_unmerged_work"]


def test_a_merged_task_has_unmerged_work_after_a_follow_up(daemon):
    task = daemon.after(daemon.run(writes("one")), "merge")
    assert task["has_unmerged_work"] is False
    assert daemon.after(task, "follow_up", run="true")["has_unmerged_work"] is False
    assert daemon.after(task, "follow_up", run="echo work > two")["has_unmerged_work"] is True
    assert diff_paths(daemon, task) == ["two"]
    assert daemon.after(task, "merge")["has_unmerged_work"] is False


def test_a_lane_that_rewinds_its_branch_takes_nothing_from_its_parent(daemon):
    rewinding = command(
        "edit", f"git reset -q --soft HEAD~; echo work > two; git add -A; {GIT} commit -qm All"
    )
    lanes = [lane("left", rewinding), lane("right", command("edit", "echo changed > one"))]
    task = daemon.run(writes("one"), step("fan_out", "both", lanes=lanes), gate())
    assert task["state"] == "awaiting_gate"
    assert diff_paths(daemon, task) == ["one", "two"]
    assert (worktree(task) / "one").read_text() == "changed\n"


def test_skipping_a_step_whose_own_merge_conflicts_keeps_the_work_of_earlier_steps(daemon):
    daemon.repository.git("switch", "-qc", "other")
    daemon.repository.commit({"README": "other\n", "theirs": ""})
    daemon.repository.git("switch", "-q", "main")
    daemon.repository.commit({"README": "main\n"})
    task = daemon.run(writes("own"), command("bring", f"{GIT} merge other"), step("merge", "land"))
    assert daemon.after(task, "skip")["merged"]
    assert main_files(daemon) == ["README", "own"]
    assert daemon.repository.git("show", "main:README") == "main"


@pytest.mark.parametrize(
    ("edit", "lands"), [("echo fix > dep/a", False), ("touch dep/b", False), ("touch dep/a.pyc", True)]
)
def test_work_in_a_repository_that_setup_made_is_neither_left_out_nor_deleted(daemon, edit, lands):
    commit_project_file(daemon, setup=f"git init -q dep; cd dep; touch a; git add a; {GIT} commit -qm a")
    task = daemon.after(daemon.run(command("edit", f"{edit}; touch own")), "merge")
    assert bool(task["merged"]) is lands
    if not lands:
        assert "dep is a repository of its own" in task["block_message"]
        daemon.after(task, "cancel")
        assert daemon.request("POST", f"/tasks/{task['id']}/archive").status == 409


def test_a_landing_waits_for_the_user_s_own_git_and_leaves_its_lock_alone(daemon):
    task = daemon.run(writes("README"))
    (lock := daemon.repository.path / ".git/index.lock").touch()
    (daemon.repository.path / "README").unlink()
    assert f"'{lock}': File exists" in daemon.after(task, "merge")["block_message"]
    assert lock.exists()
    assert not (daemon.repository.path / "README").exists()


def test_ignored_source_is_named_even_in_a_directory_called_coverage(daemon):
    daemon.repository.commit({".gitignore": "coverage\n"})
    task = daemon.run(
        command("edit", "mkdir -p coverage src/coverage; touch coverage/report src/coverage/a.py")
    )
    assert receipt(daemon, task)["ignored_files"] == ["src/coverage/a.py"]


@pytest.mark.parametrize("occasion", ["merge", "rebuild", "stack", "lane"])
def test_a_later_run_of_setup_does_not_overwrite_the_task_s_version_of_its_file(daemon, occasion):
    daemon.repository.write({".gitignore": "installed\n"})
    commit_project_file(daemon, setup="echo made > conf; [ ! -e needs ] || touch installed")
    edit = writes("conf", check="grep work conf && { [ ! -e needs ] || [ -e installed ]; }")
    lanes = [step("fan_out", "both", lanes=[lane("only", writes("more"))])] * (occasion == "lane")
    task = daemon.wait(daemon.create(edit, *lanes), "done")
    if occasion == "merge":
        daemon.repository.commit({"needs": ""})
    elif occasion == "rebuild":
        shutil.rmtree(worktree(task))
    elif occasion == "stack":
        task = daemon.run(writes("more"), after=[task["id"]], stack=True)
    assert daemon.after(task, "merge")["merged"]
    assert daemon.repository.git("show", "main:conf") == "work"


def test_a_merge_names_a_file_of_setup_s_that_a_step_committed(daemon):
    commit_project_file(daemon, setup="touch lock other")
    task = daemon.run(command("edit", f"git add lock; {GIT} commit -qm Lock"), step("merge", "land"))
    assert "as the project's setup made them: lock\n" in daemon.cli("task", "logs", task["id"]).stdout


def test_an_included_file_is_not_committed_when_a_step_stops_ignoring_it(daemon):
    daemon.repository.commit({".gitignore": ".env\n", ".worktreeinclude": ".env\n"})
    daemon.repository.write({".env": "SECRET"})
    task = daemon.run(command("edit", "echo '*.pyc' > .gitignore"), step("commit", "save"))
    assert diff_paths(daemon, task) == [".gitignore"]
    assert ".env" not in daemon.repository.git("ls-tree", "--name-only", task["branch_name"])


def test_a_merge_does_not_overwrite_an_ignored_file_that_a_step_wrote(daemon):
    daemon.repository.commit({".gitignore": "notes\n"})
    task = daemon.run(command("edit", "echo mine > notes; touch own"))
    daemon.repository.commit({".gitignore": "", "notes": "theirs\n"})
    task = daemon.after(task, "merge")
    assert "that would overwrite notes" in task["block_message"]
    assert (worktree(task) / "notes").rename(daemon.home / "notes").read_text() == "mine\n"
    assert daemon.after(task, "retry")["merged"]


def test_an_undo_does_not_delete_an_ignored_file_with_its_directory(daemon):
    daemon.repository.commit({".gitignore": "*.log\n", "d": ""})
    task = daemon.run(command("edit", "rm d; mkdir d; touch d/new d/run.log", check="true"))
    refusal = daemon.request("POST", f"/tasks/{task['id']}/undo", {"run_id": task["steps"][0]["id"]}).error
    assert refusal["details"] == {"reason": "ignored_file"}
    assert (worktree(task) / "d/run.log").exists()


def test_a_file_that_an_undone_ignore_rule_hid_does_not_become_work(daemon):
    task = daemon.run(command("edit", "echo hidden > .gitignore; echo kept > hidden", check="true"))
    daemon.act(task["id"], "undo", run_id=task["steps"][0]["id"])
    assert diff_paths(daemon, task) == []
    kept = daemon.get(f"/tasks/{task['id']}/checkpoints")[-1]
    assert daemon.repository.git("show", f"{kept['sha']}:hidden") == "kept"


def test_a_follow_up_to_a_merged_task_can_be_undone(daemon):
    daemon.script_agent("touch unwanted")
    task = daemon.after(daemon.after(daemon.run(writes("own")), "merge"), "follow_up", prompt="More")
    undone = daemon.act(task["id"], "undo")
    assert undone["has_unmerged_work"] is False
    assert (
        daemon.act(task["id"], "undo", checkpoint=undone["undo"]["checkpoint"])["has_unmerged_work"] is True
    )


def test_conflict_markers_that_were_committed_do_not_land(daemon):
    task = daemon.run(writes("README"))
    daemon.repository.commit({"README": "theirs\n"})
    task = daemon.after(task, "merge")
    daemon.repository.git("commit", "-qam", "Resolved", cwd=worktree(task))
    assert "conflict markers are committed in README" in daemon.after(task, "retry")["block_message"]
    (worktree(task) / "README").write_text("ours\n")
    assert daemon.after(task, "retry")["merged"]


def test_cancelling_a_blocked_merge_names_the_command_that_brings_later_edits_back(daemon):
    commit_project_file(daemon, check="false")
    task = daemon.after(daemon.run(writes("own")), "merge")
    (worktree(task) / "by-hand").touch()
    (warning,) = daemon.act(task["id"], "cancel")["warnings"]
    assert not (worktree(task) / "by-hand").exists()
    assert daemon.cli(*warning.split("`")[1].split()[1:]).returncode == 0
    assert (worktree(task) / "by-hand").exists()


def test_cancelling_a_blocked_merge_that_nobody_edited_warns_of_nothing(daemon):
    task = daemon.run(writes("README"))
    daemon.repository.write({"README": "theirs\n"})
    assert daemon.after(task, "merge")["block_reason"] == "base_dirty"
    assert "warnings" not in daemon.act(task["id"], "cancel")
    daemon.repository.git("commit", "-qam", "Theirs")
    assert daemon.after(task, "merge")["block_reason"] == "merge_conflict"
    assert "warnings" not in daemon.act(task["id"], "cancel")
    daemon.after(task, "merge")
    (worktree(task) / "README").write_text("resolved\n")
    assert "with its open conflict" in daemon.act(task["id"], "cancel")["warnings"][0]


def test_a_stack_says_that_it_lands_an_older_state_of_the_task_below(daemon):
    below = daemon.run(writes("one"))
    above = daemon.run(writes("two"), after=[below["id"]], stack=True)
    daemon.after(below, "follow_up", run="touch later")
    assert "without its later changes" in daemon.cli("task", "preview", above["id"]).stdout
    assert "what task 1 has done since" in daemon.cli("task", "merge", above["id"]).stdout


def test_a_stack_does_not_land_the_task_below_from_before_a_finding_s_fix(daemon):
    below = daemon.run(writes("one", "bad"))
    above = daemon.run(writes("two"), after=[below["id"]], stack=True)
    daemon.post("/tasks/1/findings", title="Wrong", location={"path": "one"}, severity="block")
    daemon.after(below, "follow_up", run="echo good > one")
    daemon.post("/tasks/1/findings/1/resolve", resolution={"disposition": "fixed"})
    assert "`vincent task merge 1` first" in daemon.after(above, "merge")["block_message"]
    daemon.after(below, "merge")
    assert daemon.after(above, "retry")["merged"]
    assert daemon.repository.git("show", "main:one") == "good"


def test_commits_on_an_agent_s_own_branch_are_still_the_task_s_after_a_rebuild(daemon):
    task = daemon.run(command("edit", f"git switch -qc mine; touch own; git add own; {GIT} commit -qm Own"))
    shutil.rmtree(worktree(task))
    assert daemon.after(task, "merge")["merged"]
    assert main_files(daemon) == ["README", "own"]


def test_a_committed_clone_does_not_land_as_an_empty_directory_after_a_rebuild(daemon):
    script = f'git clone -q "$VINCENT_PROJECT_PATH" lib; touch own; git add --all; {GIT} commit -qm Vendor'
    task = daemon.run(command("edit", script))
    shutil.rmtree(worktree(task))
    message = daemon.after(task, "merge")["block_message"]
    assert "lib was a repository of its own" in message
    daemon.repository.git(*message.split("`")[1].split()[1:])
    assert daemon.after(task, "retry")["merged"]
    assert main_files(daemon) == ["README", "own"]


def test_a_later_run_of_setup_saves_the_ignored_file_of_a_step_that_it_overwrites(daemon):
    daemon.repository.write({".gitignore": ".env\nnotes\ninstalled\n"})
    commit_project_file(daemon, setup="echo made > .env; [ ! -e needs ] || touch installed")
    edit = command("edit", "echo KEY >> .env; touch own notes", check="[ ! -e needs ] || [ -e installed ]")
    task = daemon.run(edit)
    daemon.repository.commit({"needs": ""})
    assert daemon.after(task, "merge")["merged"]
    said = " ".join(daemon.cli("task", "logs", task["id"]).stdout.split())
    copies = Path(re.search(r"a step had written: \.env; (\S+) has those", said)[1])
    assert {it.name: it.read_text() for it in copies.iterdir()} == {".env": "made\nKEY\n"}


def test_a_kept_copy_of_a_large_index_misses_no_edit_and_no_change_of_the_index(daemon):
    daemon.repository.commit({".gitignore": "forced\n", **{f"{'long' * 50}{n}": "old" for n in range(1200)}})
    task, name = daemon.run(command("idle", "true")), f"{'long' * 50}7"
    own = daemon.repository.path / ".git/worktrees/1"
    eventually(lambda: not diff_paths(daemon, task) and list(own.glob("vincent-index-*")))
    (worktree(task) / name).write_text("new")
    assert diff_paths(daemon, task) == [name]
    (worktree(task) / "forced").touch()
    daemon.repository.git("add", "--force", "forced", cwd=worktree(task))
    assert diff_paths(daemon, task) == ["forced", name]
