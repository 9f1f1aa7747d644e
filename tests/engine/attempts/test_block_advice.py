"""A block names what happened, and a command that mends it in that state."""

import re
import shlex

import pytest

from tests.support.landing import commit_project_file, main_files, worktree, writes
from tests.support.steps import agent, command, step


def run_named_git(daemon, task, ending):
    [named] = re.findall(rf"`git ([^`]+ {ending})`", task["block_message"])
    daemon.repository.git(*shlex.split(named))


def test_a_check_that_fails_on_a_newer_base_says_so_and_a_repair_mends_it(daemon):
    daemon.script_agent("rm theirs")
    task = daemon.run(writes("own", check="test ! -e theirs"))
    daemon.repository.commit({"theirs": ""})
    message = daemon.after(task, "merge")["block_message"]
    assert "A newer main had come in" in message
    assert "`vincent task repair 1 PROMPT`" in message
    assert "--check" not in message
    daemon.after(task, "repair", prompt="Mend it")
    assert daemon.after(task, "retry")["merged"]


def test_a_check_that_fails_in_a_merge_does_not_blame_a_base_that_has_not_moved(daemon):
    task = daemon.run(writes("own"), step("merge", "land", check="false"))
    assert task["block_reason"] == "check_failed"
    assert "newer" not in task["block_message"]
    assert "--check" not in task["block_message"]


def test_a_check_that_fails_after_a_hook_rewrote_the_files_is_mended_in_the_files(daemon):
    daemon.repository.hook("pre-commit", "if grep -q work own; then echo spoilt > own; git add own; fi")
    task = daemon.run(writes("own", check="! grep -q spoilt own"), step("commit", "save"))
    assert task["block_reason"] == "check_failed"
    assert "--check" not in task["block_message"]
    assert "`vincent task shell 1`" in task["block_message"]
    (worktree(task) / "own").write_text("good\n")
    assert daemon.after(task, "retry")["state"] == "done"


def test_a_conflict_names_repair(daemon):
    task = daemon.run(writes("README"))
    daemon.repository.commit({"README": "theirs\n"})
    message = daemon.after(task, "merge")["block_message"]
    assert "`vincent task repair 1 PROMPT`" in message
    assert "`vincent task merge 1 --fix`" in message


def test_a_failed_setup_says_that_the_task_keeps_it(daemon):
    commit_project_file(daemon, setup="false")
    task = daemon.run(writes("own"))
    assert "keeps the setup that it was created with" in task["block_message"]
    assert "`vincent task retry 1 --command CMD`" in task["block_message"]
    assert daemon.after(task, "retry", run_override="true")["state"] == "done"


def test_a_cause_that_ends_in_a_question_gets_no_full_stop(daemon):
    task = daemon.run(command("it", "echo {{ task.fields.chek }}"), fields={"check": "x"})
    assert "did you mean 'check'?" in task["block_message"]
    assert "?." not in task["block_message"]


@pytest.mark.parametrize("lines", [1, 2000])
def test_files_that_a_hook_refuses_get_no_advice_on_the_message(daemon, lines):
    daemon.repository.hook("pre-commit", f"if grep -q work own; then seq {lines}; exit 1; fi")
    daemon.repository.hook("commit-msg", "true")
    task = daemon.run(
        writes("one"), step("commit", "first"), command("again", "echo work > own"), step("commit", "save")
    )
    assert "the pre-commit hook refused the files" in task["block_message"]
    assert "`vincent task repair 1 PROMPT`" in task["block_message"]
    assert "--message" not in task["block_message"]
    assert task["block_message"].count("vincent task retry") == 1


def test_a_message_that_a_hook_refuses_gets_that_advice_once(daemon):
    daemon.repository.hook("pre-commit", "true")
    daemon.repository.hook("commit-msg", "false")
    message = daemon.run(writes("own"), step("commit", "save"))["block_message"]
    assert "the commit-msg hook refused the message" in message
    assert re.findall("`(.*?)`", message) == ["vincent task retry 1 --message TEXT"]


def test_a_stacked_task_is_not_told_to_retry_the_done_task_whose_commit_is_refused(daemon):
    lower = daemon.run(writes("lower"))
    daemon.repository.hook("commit-msg", 'grep -q "^feat:" "$1"')
    upper = daemon.run(writes("upper"), after=[1], stack=True)
    assert re.findall("`(.*?)`", upper["block_message"]) == ["vincent task path 1", "vincent task retry 2"]
    daemon.repository.git("add", "lower", cwd=worktree(lower))
    daemon.repository.git("commit", "-m", "feat: lower", cwd=worktree(lower))
    assert daemon.after(upper, "retry")["state"] == "done"


def test_a_commit_that_cannot_be_signed_blames_no_hook(daemon):
    daemon.repository.git("config", "commit.gpgSign", "true")
    daemon.repository.git("config", "gpg.program", "false")
    message = daemon.run(writes("own"), step("commit", "save"))["block_message"]
    assert "git commit failed" in message
    assert "hook" not in message


@pytest.mark.parametrize(
    ("name", "remedy"),
    [("new", "Move it away"), ("secret", "Move it away"), ("README", "Commit or stash it")],
)
def test_a_file_in_the_way_of_a_landing_gets_the_remedy_that_fits_it(daemon, name, remedy):
    daemon.repository.commit({".gitignore": "secret\n"})
    task = daemon.run(command("edit", f"echo theirs > {name}; git add -f {name}"))
    daemon.repository.write({name: "mine"})
    assert remedy in daemon.after(task, "merge")["block_message"]


@pytest.mark.parametrize(
    ("begin", "ending"),
    [
        ("-c 'sequence.editor=echo break >' rebase -qi HEAD~", "rebase --abort"),
        ("bisect start HEAD HEAD~2", "bisect reset"),
        ("merge --no-ff --no-commit side", "merge --abort"),
    ],
)
def test_a_checkout_in_the_middle_of_a_git_command_is_told_to_finish_it(daemon, begin, ending):
    repository = daemon.repository
    repository.git("switch", "-qc", "side")
    repository.commit({"side": ""})
    repository.git("switch", "-q", "main")
    repository.commit({"second": ""})
    repository.commit({"third": ""})
    task = daemon.run(writes("new"))
    repository.git(*shlex.split(begin))
    task = daemon.after(task, "merge")
    assert task["block_reason"] == "base_dirty"
    assert "stash" not in task["block_message"]
    run_named_git(daemon, task, ending)
    assert daemon.after(task, "retry")["merged"]


@pytest.mark.parametrize("ending", ["rebase --continue", "rebase --abort"])
def test_a_worktree_in_a_rebase_is_not_told_to_switch(daemon, ending):
    daemon.repository.git("config", "user.name", "A")
    daemon.repository.git("config", "user.email", "a@example.com")
    daemon.script_agent(
        "for it in a b; do touch $it; git add $it; git commit -m $it; done\n"
        "git -c 'sequence.editor=sed -i.old 1s/pick/edit/' rebase -i HEAD~2"
    )
    task = daemon.run(agent("work", "Work"), step("merge", "land"))
    assert "switch" not in task["block_message"]
    run_named_git(daemon, task, ending)
    assert daemon.after(task, "retry")["merged"]
    assert {"a", "b"} <= set(main_files(daemon))
