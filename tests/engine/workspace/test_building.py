"""Branches and worktrees."""

import shutil
from pathlib import Path

from tests.support.steps import command, gate, step

HEAD = command("head", "git rev-parse HEAD")


def test_the_branch_comes_from_the_task_then_the_project_then_the_config(daemon):
    def branch(**keys):
        return daemon.task(daemon.create(HEAD, paused=True, **keys))["branch_name"]

    assert branch(title="???") == "vincent/1"
    daemon.configure(branch_template="config/{{.ID}}-{{.Slug}}")
    assert branch() == "config/2-a-task"
    daemon.patch(f"/projects/{daemon.project_id}", branch_template="{{ project.name }}/{{ fields.ticket }}")
    assert branch(fields={"ticket": "OPS-1"}) == "repo/OPS-1"
    assert branch(branch_name="mine") == "mine"
    for keys in (
        {"fields": {"ticket": "OPS-1"}},
        {"fields": {"ticket": "a b"}},
        {},
        {"branch_name": "main/x"},
    ):
        response = daemon.request("POST", "/tasks", daemon.draft(HEAD, **keys))
        assert (response.status, response.error["message"][:12]) == (400, "branch_name:")


def test_an_id_whose_branch_an_earlier_installation_left_is_passed_over(daemon):
    daemon.repository.git("branch", "vincent/1-a-task")
    assert daemon.run(HEAD)["branch_name"] == "vincent/2-a-task"


def test_the_base_may_be_a_branch_a_remote_branch_a_tag_or_a_commit(daemon):
    old = daemon.repository.git("rev-parse", "HEAD")
    daemon.repository.git("tag", "-a", "-m", "v1", "v1")
    daemon.repository.git("update-ref", "refs/remotes/origin/main", old)
    new = daemon.repository.commit({"later": ""})
    for base, sha, merge_into in [
        ("main", new, "main"),
        ("origin/main", old, "main"),
        ("v1", old, None),
        (old[:9], old, None),
    ]:
        task = daemon.run(HEAD, base_branch=base)
        assert (task["steps"][0]["result_summary"], task["merge_into"]) == (sha, merge_into)
    assert "branch." not in daemon.repository.git("config", "--list", "--local")


def test_a_branch_that_appears_before_admission_blocks_and_is_left_alone(daemon):
    task = daemon.run(command("edit", "touch new"), step("commit", "save"), paused=True)
    daemon.repository.git("branch", task["branch_name"])
    assert daemon.after(task, "resume")["block_reason"] == "branch_exists"
    assert daemon.after(task, "retry", branch_override="other")["state"] == "done"
    assert daemon.repository.git("rev-parse", task["branch_name"]) == daemon.repository.git(
        "rev-parse", "main"
    )


def test_a_base_that_goes_before_admission_blocks(daemon):
    daemon.repository.git("branch", "topic")
    task = daemon.run(HEAD, base_branch="topic", paused=True)
    daemon.repository.git("branch", "-D", "topic")
    assert daemon.after(task, "resume")["block_reason"] == "base_branch_missing"


def test_a_task_that_waits_for_a_slot_starts_from_its_base_as_it_is_by_then(daemon, latch):
    daemon.configure(max_parallel_tasks=1)
    held = latch()
    daemon.create(command("hold", held.hold))
    waiting = daemon.create(HEAD)
    held.reached()
    daemon.repository.commit({"later": ""})
    held.open()
    started_from = daemon.wait(waiting, "done")["steps"][0]["result_summary"]
    assert started_from == daemon.repository.git("rev-parse", "main")


def test_files_where_the_worktree_would_go_are_never_removed(daemon):
    (daemon.data_dir / "worktrees/1").mkdir()
    (daemon.data_dir / "worktrees/1/precious").touch()
    task = daemon.run(HEAD)
    if task["id"] == 1:
        assert task["block_reason"] == "worktree_path_occupied"
        daemon.act(task["id"], "cancel")
    daemon.act(task["id"], "archive", force=True)
    assert (daemon.data_dir / "worktrees/1/precious").exists()


def test_a_missing_worktree_is_rebuilt_from_its_branch(daemon):
    task = daemon.run(
        command("edit", "echo work > new"), step("commit", "save"), gate(), command("read", "cat new")
    )
    shutil.rmtree(task["worktree_path"])
    assert daemon.after(task, "approve")["steps"][-1]["result_summary"] == "work"


def test_a_task_whose_worktree_and_branch_are_both_gone_can_start_on_a_new_branch(daemon):
    task = daemon.run(gate(), HEAD)
    daemon.repository.git("worktree", "remove", task["worktree_path"])
    daemon.repository.git("branch", "-D", task["branch_name"])
    assert daemon.after(task, "approve")["block_reason"] == "worktree_missing"
    assert daemon.after(task, "retry", branch_override="again")["state"] == "done"


def test_a_repository_that_moves_blocks_its_tasks_until_the_project_follows(daemon):
    task = daemon.run(gate(), HEAD)
    moved = daemon.repository.path.rename(daemon.home / "moved")
    assert daemon.after(task, "approve")["block_reason"] == "project_path_missing"
    assert daemon.request("POST", "/tasks", daemon.draft(HEAD)).status == 400
    daemon.patch(f"/projects/{task['project_id']}", path=str(moved))
    assert daemon.after(task, "retry")["state"] == "done"


def test_a_checkout_that_fails_blocks_with_gits_reason_and_a_retry_works_once_it_is_mended(daemon):
    daemon.repository.commit({".gitattributes": "README filter=vault\n"})
    daemon.repository.git("config", "filter.vault.required", "true")
    daemon.repository.git("config", "filter.vault.smudge", "no-such-program")
    task = daemon.run(command("read", "cat README"))
    assert (task["block_reason"], "vault" in task["block_message"]) == ("git_error", True)
    daemon.repository.git("config", "filter.vault.smudge", "cat")
    task = daemon.after(task, "retry")
    assert (task["state"], Path(task["worktree_path"], "README").read_text()) == ("done", "hello\n")


def test_work_that_an_agent_moved_to_a_branch_of_its_own_is_committed_to_the_tasks(daemon):
    task = daemon.run(
        command("wander", "git checkout -q -b feature; echo work > new"), step("commit", "save")
    )
    assert daemon.repository.git("show", f"{task['branch_name']}:new") == "work"


def test_a_repository_made_inside_the_worktree_is_neither_committed_as_a_pointer_nor_archived_away(daemon):
    commit = "git -c user.name=a -c user.email=a@b commit -qm x"
    nest = f"git init -q lib && (cd lib && touch code && git add code && {commit})"
    task = daemon.run(command("nest", nest), step("commit", "save"))
    assert "lib is a repository of its own" in task["block_message"]
    task = daemon.run(command("nest", f"{nest} && git add lib && {commit}"))
    assert daemon.request("POST", f"/tasks/{task['id']}/archive").error["details"] == {
        "reason": "worktree_dirty"
    }


def test_a_worktree_that_comes_back_after_a_failed_rebuild_is_not_deleted(daemon):
    task = daemon.run(command("edit", "touch precious"), gate(), HEAD)
    away = Path(task["worktree_path"]).rename(daemon.home / "away")
    hook = daemon.repository.hook("post-checkout", "exit 1")
    assert daemon.after(task, "approve")["block_reason"] == "git_error"
    hook.unlink()
    away.rename(task["worktree_path"])
    assert daemon.after(task, "retry")["block_reason"] == "worktree_path_occupied"
    assert Path(task["worktree_path"], "precious").exists()


def test_a_task_without_a_worktree_has_no_step_to_skip_and_nothing_to_repair(daemon):
    task = daemon.run(HEAD, paused=True)
    daemon.repository.git("branch", task["branch_name"])
    daemon.after(task, "resume")
    for action, body in (("skip", None), ("repair", {"prompt": "Mend"})):
        assert daemon.request("POST", f"/tasks/{task['id']}/{action}", body).status == 409


def test_a_cancelled_task_does_not_keep_its_slot_while_another_checks_out(daemon, latch):
    held = latch()
    daemon.repository.hook("post-checkout", held.hold)
    daemon.create(HEAD)
    held.reached()
    waiting = daemon.wait(daemon.create(HEAD), "running")
    daemon.act(waiting["id"], "cancel")
    assert daemon.act(waiting["id"], "follow_up", run="true")["finished_at"] is None


def test_the_diff_of_a_task_that_started_from_head_shows_its_commits(daemon):
    daemon.run(command("edit", "echo work > new"), step("commit", "save"), base_branch="HEAD")
    assert b"+work" in daemon.request("GET", "/tasks/1/diff").body
