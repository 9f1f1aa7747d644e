"""The checks that count are those declared, whatever became of the steps that declare them."""

import pytest

from tests.support.landing import (
    checks_run,
    commit_project_file,
    main_files,
    preview,
    receipt,
    worktree,
    writes,
)
from tests.support.steps import command, gate, lane, rows, step

FAILING = command("edit", "echo work > own; exit 1", check="false")


@pytest.mark.parametrize("project_check", ["", "true"])
@pytest.mark.parametrize(
    "skipped",
    [
        FAILING,
        writes("own", check="false"),
        step("parallel", "group", steps=[FAILING]),
        step(
            "loop", "group", count=2, steps=[command("first", "touch own; false"), writes("a", check="false")]
        ),
    ],
    ids=["never ran", "failed", "in a group", "never reached"],
)
def test_the_check_of_a_skipped_step_runs_before_a_landing(daemon, skipped, project_check):
    commit_project_file(daemon, check=project_check)
    task = daemon.after(daemon.run(skipped, step("merge", "land")), "skip")
    assert task["block_reason"] == "check_failed"
    assert checks_run(daemon, task)[-1] == ("false", "failed")
    assert "own" not in main_files(daemon)


def test_a_check_that_first_runs_in_the_merge_can_pass(daemon):
    task = daemon.after(daemon.run({**FAILING, "check": "test -e own"}), "skip")
    assert preview(daemon, task)["checks"] == ["test -e own"]
    task = daemon.after(task, "merge")
    assert task["merged"]["checked"] is True
    assert receipt(daemon, task)["verification"] == "passed"


def test_the_check_of_a_skipped_follow_up_runs_before_a_landing(daemon):
    daemon.add_workflow("more", FAILING)
    task = daemon.after(daemon.after(daemon.run(writes("one")), "follow_up", workflow="more"), "skip")
    assert daemon.after(task, "merge")["block_reason"] == "check_failed"


def test_the_check_of_a_step_that_a_cancel_passed_over_runs_before_a_landing(daemon):
    daemon.add_workflow("land", step("merge", "land"))
    task = daemon.run(writes("own"), gate(), command("later", "true", check="false"))
    task = daemon.after(daemon.after(task, "cancel"), "follow_up", workflow="land")
    assert task["block_reason"] == "check_failed"


def test_the_check_of_a_skipped_step_in_a_lane_runs_on_the_parents_files(daemon):
    failing = {**FAILING, "check": "test -e {{ worktree.path }}/other"}
    lanes = [lane("left", failing), lane("right", writes("other"))]
    parent = daemon.create(step("fan_out", "both", lanes=lanes), step("merge", "land"))
    daemon.wait(parent, "awaiting_children")
    daemon.after(daemon.wait(parent + 1), "skip")
    assert daemon.wait(parent, "done", "blocked")["merged"]["checked"] is True


def test_a_check_that_a_guard_or_a_condition_rules_out_is_not_required(daemon):
    guarded, later = command("guarded", "true", check="false", if_="false"), {**FAILING, "id": "later"}
    task = daemon.run(writes("own"), guarded, step("condition", "enough", if_="false"), later)
    assert daemon.after(task, "merge")["merged"]["checked"] is False


def test_a_check_that_cannot_be_rendered_blocks_the_merge_until_another_is_given(daemon):
    task = daemon.run(writes("own"), command("broken", "true", check="test {{ 1 // (task.id - 1) }}"))
    task = daemon.after(daemon.after(task, "skip"), "merge")
    assert task["block_reason"] == "template_error"
    assert daemon.after(task, "retry", check_override="test -e own")["merged"]


@pytest.mark.parametrize("checked_out", [True, False])
def test_the_projects_current_check_runs_and_never_the_tasks_version(daemon, checked_out):
    commit_project_file(daemon, check="true")
    task = daemon.run(command("edit", "echo work > own"))
    other = daemon.run(command("edit", "touch own; echo '{}' > .vincent/project.yaml"))
    commit_project_file(daemon, check="test ! -e own")
    if not checked_out:
        daemon.repository.git("switch", "-qc", "older", "HEAD~")
    assert preview(daemon, other)["checks"] == ["test ! -e own"]
    task = daemon.after(task, "merge")
    assert checks_run(daemon, task) == [("test ! -e own", "failed")]


def test_a_mended_project_check_takes_the_place_of_the_one_that_failed(daemon):
    commit_project_file(daemon, check="no-such-program")
    task = daemon.after(daemon.run(writes("own")), "merge")
    commit_project_file(daemon, check="test -e own")
    task = daemon.after(task, "retry")
    assert task["merged"]
    assert receipt(daemon, task)["verification"] == "passed"


def test_a_project_file_that_cannot_be_read_blocks_the_merge(daemon):
    task = daemon.run(writes("own"))
    daemon.repository.commit({".vincent/project.yaml": "chekc: make test\n"})
    task = daemon.after(task, "merge")
    assert "the project's check cannot be read" in task["block_message"]


@pytest.mark.parametrize("needs", ["new", "impossible"])
def test_a_check_that_fails_after_the_base_came_in_is_run_again_after_setup(daemon, needs):
    daemon.repository.write({".gitignore": "installed\n", "needs": "old\n"})
    commit_project_file(
        daemon, setup="grep -v impossible needs > installed; true", check="cmp needs installed"
    )
    task = daemon.run(writes("own"))
    daemon.repository.commit({"needs": f"{needs}\n"})
    task = daemon.after(task, "merge")
    assert [outcome for _, outcome in checks_run(daemon, task)] == [
        "failed",
        "passed" if needs == "new" else "failed",
    ]
    assert [row[0] for row in rows(task)].count("__setup") == 2
    assert bool(task["merged"]) == (needs == "new")


def test_a_check_that_fails_with_no_new_base_is_not_run_again(daemon):
    commit_project_file(daemon, setup="true", check="false")
    assert checks_run(daemon, daemon.after(daemon.run(writes("own")), "merge")) == [("false", "failed")]


def test_the_ignored_files_that_a_step_made_are_named(daemon):
    daemon.repository.write({".gitignore": "gen/\n__pycache__/\n*.out\n.env\n"})
    commit_project_file(daemon, setup="touch .env")
    script = "mkdir gen __pycache__; touch gen/parser.py __pycache__/a.pyc own"
    task = daemon.run(command("edit", script, check="test -e gen/parser.py && touch report.out"))
    assert (
        preview(daemon, task)["ignored_files"] == receipt(daemon, task)["ignored_files"] == ["gen/parser.py"]
    )
    assert "`gen/parser.py`" in receipt(daemon, task)["text"]
    daemon.after(task, "merge")
    assert "gen/parser.py" in daemon.act(task["id"], "archive")["warnings"][0]
    assert receipt(daemon, task)["ignored_files"] == ["gen/parser.py"]


FEAT_ONLY = 'grep -q "^feat:" "$1" || { echo "subjects begin with feat:" >&2; exit 1; }'


@pytest.mark.parametrize("message", [{}, {"message": "Not good"}])
def test_a_message_that_a_hook_rejects_is_changed_by_a_retry(daemon, message):
    daemon.repository.hook("commit-msg", FEAT_ONLY)
    task = daemon.run(writes("own"), step("commit", "save", **message), step("merge", "land", **message))
    assert "subjects begin with feat:" in task["block_message"]
    assert "--message" in task["block_message"]
    daemon.repository.commit({"theirs": ""}, "feat: theirs")
    assert daemon.after(task, "retry", message="feat: {{ mine }}")["merged"]
    assert daemon.repository.git("log", "-1", "--format=%s") == "feat: {{ mine }}"


def test_the_message_of_a_merge_covers_every_commit_that_it_makes(daemon):
    task = daemon.run(writes("own"))
    daemon.repository.commit({"theirs": ""}, "feat: theirs")
    daemon.repository.hook("commit-msg", FEAT_ONLY)
    daemon.after(task, "merge", method="merge", message="feat: mine")
    assert daemon.repository.git("log", "--format=%s").splitlines().count("feat: mine") == 3


def test_control_characters_reach_no_commit_message(daemon):
    daemon.after(daemon.run(writes("own")), "merge", message="A \x1b[31mred\x07 word\r\n\r\nand\tmore\x9b")
    assert daemon.repository.git("log", "-1", "--format=%B") == "A red word\n\nand\tmore\n\nVincent-Task: 1"


@pytest.mark.parametrize(("check", "outcome"), [("test -s own", "passed"), ("grep -q work own", "failed")])
def test_what_a_hook_formats_is_committed_and_checked(daemon, check, outcome):
    daemon.repository.hook("pre-commit", "grep -q WORK own || { echo WORK > own; exit 1; }")
    task = daemon.run(writes("own", check=check), step("commit", "save"))
    assert daemon.repository.git("show", f"{task['branch_name']}:own") == "WORK"
    assert checks_run(daemon, task) == [(check, "passed"), (check, outcome)]
    assert receipt(daemon, task)["verification"] == outcome


def test_a_hook_that_never_settles_blocks(daemon):
    daemon.repository.hook("pre-commit", "echo again >> own; echo 'still untidy' >&2; exit 1")
    task = daemon.run(writes("own"), step("commit", "save"))
    assert "still untidy" in task["block_message"]
    assert (worktree(task) / "own").read_text().startswith("work\n")


def test_skipping_a_merge_step_does_not_skip_its_own_check(daemon):
    commit_project_file(daemon, check="true")
    task = daemon.after(daemon.run(writes("own"), step("merge", "land", check="false")), "skip")
    assert daemon.after(task, "merge")["block_reason"] == "check_failed"
    assert "own" not in main_files(daemon)


def test_a_check_that_a_hook_s_rewrite_has_broken_fails_on_a_retry_too(daemon):
    hook = daemon.repository.hook("pre-commit", "echo broken > own; git add own")
    task = daemon.run(writes("own", check="grep work own"), step("commit", "save"))
    assert task["block_reason"] == "check_failed"
    assert daemon.after(task, "retry")["block_reason"] == "check_failed"
    hook.unlink()
    (worktree(task) / "own").write_text("work again\n")
    assert daemon.after(task, "retry")["verification"] == "passed"


@pytest.mark.parametrize("how", ["follow_up", "by_hand", "undo"])
def test_a_task_s_own_check_runs_beside_the_project_s_once_its_files_have_been_changed(daemon, how):
    commit_project_file(daemon, check="true")
    second_time = "[ -e own ] && echo good > own || echo bad > own"
    task = daemon.run(command("edit", second_time, check="grep good own", max_retries=1))
    daemon.repository.commit({"newer": ""})
    assert preview(daemon, task)["checks"] == ["true"]
    if how == "follow_up":
        daemon.after(task, "follow_up", run="echo worse > own")
    elif how == "by_hand":
        (worktree(task) / "own").write_text("worse\n")
    else:
        daemon.act(task["id"], "undo", run_id=task["steps"][-1]["id"])
    assert preview(daemon, task)["checks"] == ["true", "grep good own"]
    assert daemon.after(task, "merge")["block_reason"] == "check_failed"
    assert daemon.after(task, "retry")["block_reason"] == "check_failed"


def test_an_undo_at_a_gate_does_not_let_a_workflow_land_a_tree_that_failed(daemon):
    commit_project_file(daemon, check="true")
    second_time = "[ -e own ] && echo good > own || echo bad > own"
    edit = command("edit", second_time, check="grep good own", max_retries=1)
    task = daemon.run(edit, gate(), step("merge", "land"))
    daemon.act(task["id"], "undo", run_id=task["steps"][1]["id"])
    assert daemon.after(task, "approve")["block_reason"] == "check_failed"


def test_a_changed_setup_runs_when_the_merge_s_check_fails_without_it(daemon):
    daemon.repository.commit({".gitignore": "installed\n"})
    task = daemon.run(writes("own"))
    daemon.repository.write({".vincent/project.yaml": "setup: touch installed\ncheck: test -e installed\n"})
    assert daemon.after(task, "merge")["merged"]


def test_a_check_that_deletes_the_task_s_files_says_so(daemon):
    task = daemon.run(writes("own", check="git clean -fdq"))
    assert "the check deleted own" in daemon.cli("task", "logs", task["id"]).stdout


@pytest.mark.parametrize("in_the_workflow", [False, True])
def test_a_task_s_own_check_runs_beside_the_project_s_after_a_conflict(daemon, in_the_workflow):
    commit_project_file(daemon, check="true")
    edit = command("edit", "echo mine > README; touch own", check="test -e own")
    task = daemon.run(edit, gate(), *[step("merge", "land")] * in_the_workflow)
    daemon.repository.commit({"README": "theirs\n"})
    task = daemon.after(task, "approve")
    assert (task if in_the_workflow else daemon.after(task, "merge"))["block_reason"] == "merge_conflict"
    (worktree(task) / "README").write_text("ours\n")
    (worktree(task) / "own").unlink()
    daemon.repository.git("add", "--all", cwd=worktree(task))
    assert daemon.after(task, "retry")["block_reason"] == "check_failed"


def test_a_project_file_that_links_out_of_a_base_that_is_not_checked_out_is_followed(daemon):
    task = daemon.run(writes("own"))
    (daemon.repository.path / ".vincent").mkdir()
    (daemon.repository.path / ".vincent/project.yaml").symlink_to("../../project.yaml")
    daemon.repository.commit({})
    daemon.repository.git("checkout", "-q", "HEAD~")
    assert "a link to nothing" in daemon.after(task, "merge")["block_message"]
    daemon.repository.write({"../project.yaml": "check: test ! -e own"})
    assert "`test ! -e own`" in daemon.after(task, "retry")["block_message"]


def test_a_check_that_is_tightened_in_the_checkout_while_the_last_one_runs_must_pass_too(daemon, latch):
    task, held = daemon.run(writes("own")), latch()
    commit_project_file(daemon, check=held.hold)
    daemon.act(task["id"], "merge")
    held.reached()
    daemon.repository.write({".vincent/project.yaml": "check: test ! -e own"})
    held.open()
    assert daemon.wait(task["id"])["block_reason"] == "check_failed"
