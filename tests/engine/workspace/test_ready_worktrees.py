"""Submodules, .worktreeinclude, and the project's setup, teardown and check."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.repository import Repository
from tests.support.steps import command, gate, lane, rows, step

COMMIT = "git -c user.name=a -c user.email=a@b commit -q"


def project_file(daemon, **keys):
    daemon.repository.write({".vincent/project.yaml": json.dumps(keys)})


@pytest.fixture
def library(daemon):
    """A submodule at `deps/my lib`, which has one of its own."""
    inner, outer = (Repository(daemon.home / name, daemon.env) for name in ("inner", "outer"))
    for owner, module, path in ((outer, inner, "inner"), (daemon.repository, outer, "deps/my lib")):
        owner.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(module.path), path)
        owner.commit({})
    daemon.repository.git(
        "-c", "protocol.file.allow=always", "submodule", "update", "-q", "--init", "--recursive"
    )
    return outer


def test_submodules_come_from_the_users_own_copy_and_a_clean_worktree_archives(daemon, library):
    daemon.repository.git("checkout", "-q", "--detach", cwd=daemon.repository.path / "deps/my lib")
    daemon.repository.git(
        "commit", "--allow-empty", "-qm", "Not pushed", cwd=daemon.repository.path / "deps/my lib"
    )
    daemon.repository.commit({})
    task = daemon.run(
        command("read", "cd deps/my*; cat inner/README; git log -1 --format=%s; git remote get-url origin")
    )
    assert task["steps"][0]["result_summary"].split("\n") == ["hello", "Not pushed", str(library.path)]
    assert daemon.act(task["id"], "archive")["state"] == "archived"
    assert daemon.repository.git("status", "--porcelain") == ""


def test_a_submodule_that_the_user_has_not_checked_out_comes_from_its_remote(daemon, library):
    daemon.repository.git("submodule", "deinit", "-q", "--all", "--force")
    task = daemon.run(command("read", "cat deps/my*/inner/README"))
    assert (task["block_reason"], "transport 'file' not allowed" in task["block_message"]) == (
        "git_error",
        True,
    )
    daemon.repository.git("config", "--global", "protocol.file.allow", "always")
    assert daemon.after(task, "retry")["steps"][0]["result_summary"] == "hello"


def test_unsaved_work_in_a_submodule_keeps_the_worktree(daemon, library):
    committed = f"(cd deps/my* && {COMMIT} --allow-empty -m inside) && {COMMIT} -am outside"
    for script, what in (
        ("touch deps/my\\ lib/inner/new", "uncommitted"),
        (committed, "submodule deps/my lib"),
    ):
        response = daemon.request("POST", f"/tasks/{daemon.run(command('edit', script))['id']}/archive")
        assert (response.error["details"], what in response.error["message"]) == (
            {"reason": "worktree_dirty"},
            True,
        )


def test_a_merge_keeps_the_bases_submodule_bump(daemon, library):
    task = daemon.run(command("edit", "touch new", check="true"))
    daemon.repository.git(
        "commit", "--allow-empty", "-qm", "Bump", cwd=daemon.repository.path / "deps/my lib"
    )
    bumped = daemon.repository.commit({})
    assert daemon.after(task, "merge")["state"] == "done"
    assert daemon.repository.git("diff", "--name-only", bumped, "main") == "new"


def test_a_crash_right_after_bringing_in_a_submodule_bump_does_not_revert_it(daemon, library, latch):
    held = latch()
    task = daemon.run(command("edit", "touch new"))
    daemon.repository.git(
        "commit", "--allow-empty", "-qm", "Bump", cwd=daemon.repository.path / "deps/my lib"
    )
    bumped = daemon.repository.commit({})
    daemon.repository.hook("post-merge", held.hold)
    daemon.act(task["id"], "merge")
    held.reached()
    daemon.crash_and_restart()
    held.open()
    assert daemon.wait(task["id"])["state"] == "done"
    assert daemon.repository.git("diff", "--name-only", bumped, "main") == "new"


def test_work_inside_a_submodule_is_neither_passed_nor_landed_nor_promised_back(daemon, library):
    edited = daemon.run(command("edit", "echo fixed > deps/my\\ lib/README", check="true"))
    assert (edited["verification"], daemon.after(edited, "merge")["block_reason"]) == (
        "unverified",
        "git_error",
    )
    committed = daemon.run(command("edit", f"cd deps/my* && {COMMIT} --allow-empty -m inside"))
    assert "not pushed" in daemon.after(committed, "merge")["block_message"]
    daemon.act(committed["id"], "skip")
    assert (
        "would lose commits" in daemon.request("POST", f"/tasks/{committed['id']}/archive").error["message"]
    )
    assert "lacks commits" in daemon.act(committed["id"], "archive", force=True)["warnings"][0]


def test_only_files_that_are_listed_and_ignored_on_both_sides_are_copied(daemon):
    daemon.repository.commit({".gitignore": ".env\nlocal/\n*.log\n:odd\n"})
    files = dict.fromkeys((".env", "local/deep/key", ":odd", "big.log", "draft", "secret"), "x")
    listed = "\ufeff.env\r\nlocal/\r\n:odd\r\ndraft\r\nsecret\r\n"
    daemon.repository.write(
        {**files, ".worktreeinclude": listed, ".gitignore": ".env\nlocal/\n*.log\n:odd\nsecret\n"}
    )
    (daemon.repository.path / ".env").chmod(0o600)
    worktree = Path(daemon.run(command("clean", 'test -z "$(git status --porcelain)"'))["worktree_path"])
    assert [name for name in files if (worktree / name).exists()] == [".env", "local/deep/key", ":odd"]
    assert (worktree / ".env").stat().st_mode & 0o777 == 0o600


def test_setup_runs_once_in_each_worktree_as_the_file_was_at_creation(daemon):
    daemon.repository.commit({".gitignore": "ready\n"})
    project_file(daemon, setup="echo '{{ first }}' >> ready")
    task = daemon.run(
        gate("a"), gate("b"), step("fan_out", "spread", lanes=[lane("in", command("read", "cat ready"))])
    )
    project_file(daemon, setup="false")
    daemon.after(task, "approve")
    shutil.rmtree(task["worktree_path"])
    task = daemon.after(task, "approve")
    assert [it[0] for it in rows(task)] == ["__setup", "a", "b", "__setup", "spread"]
    assert rows(daemon.task(2), "result_summary") == [
        ("__setup", "succeeded", ""),
        ("read", "succeeded", "{{ first }}"),
    ]


def test_a_failed_setup_blocks_and_can_be_rewritten_or_skipped(daemon):
    project_file(daemon, setup="exit 4")
    first, second = (daemon.run(command("work", "true")) for _ in range(2))
    assert (first["block_reason"], first["blocked_step"]["run"]) == ("setup_failed", "exit 4")
    assert rows(daemon.after(first, "retry", run_override="true"))[1:] == [
        ("__setup", "succeeded"),
        ("work", "succeeded"),
    ]
    assert rows(daemon.after(second, "skip"))[1:] == [("__setup", "skipped"), ("work", "succeeded")]


def test_teardown_runs_before_removal_with_the_tasks_port_and_only_force_overrules_it(daemon):
    project_file(
        daemon, teardown='cat README && echo $VINCENT_PORT >> "$HOME/ports" && test $VINCENT_TASK_ID = 1'
    )
    tasks = [daemon.run(command("port", "echo $VINCENT_PORT")) for _ in range(2)]
    daemon.act(1, "archive")
    assert daemon.request("POST", "/tasks/2/archive").error["details"] == {"reason": "teardown_failed"}
    assert (daemon.home / "ports").read_text().split() == [
        task["steps"][0]["result_summary"] for task in tasks
    ]
    assert daemon.act(2, "archive", force=True)["state"] == "archived"


def test_the_projects_check_is_the_default_for_run(daemon):
    project_file(daemon, check="false")
    assert [daemon.cli("run", "--command", "true", *more).returncode for more in ((), ("--check", ""))] == [
        3,
        0,
    ]


def test_a_bad_project_file_refuses_creation_with_its_line(daemon):
    daemon.repository.write({".vincent/project.yaml": "# Ours\nset-up: make\n"})
    message = daemon.request("POST", "/tasks", daemon.draft(gate())).error["message"]
    assert "project.yaml: line 2: set-up: unknown key" in message
