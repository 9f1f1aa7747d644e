"""The commands of the table, their output and their exit codes."""

import json
import os
import re
import signal
import subprocess

import pytest

from tests.support.daemon import ROOT
from tests.support.steps import agent, command, gate
from tests.support.terminal import Terminal
from vincent.cli import parsing
from vincent.cli.verbs import GROUPS, VERBS
from vincent.model.states import Action


def test_every_action_has_a_command_and_every_command_has_help(capsys):
    assert {f"task {action.replace('_', '-')}" for action in Action} <= VERBS.keys()
    for path, verb in VERBS.items():
        try:
            parsing.parse(verb, ["--help"])
        except SystemExit:
            assert f"usage: vincent {path}" in capsys.readouterr().out
        else:
            raise AssertionError(path)


def test_an_older_name_of_an_option_works_and_is_not_shown(capsys):
    renamed = [(verb, it) for verb in VERBS.values() for it in verb.arguments if it.alias]
    assert {it.alias for _, it in renamed} >= {"--run", "--body", "--github-pull", "--include-children"}
    for verb, option in renamed:
        needed = ["1" for it in verb.arguments if it.required]
        value = [] if option.switch else ["7"]
        values = parsing.parse(verb, [*needed, option.alias, *value])
        assert values[option.key]
        assert values == parsing.parse(verb, [*needed, option.name, *value])
        with pytest.raises(SystemExit):
            parsing.parse(verb, ["--help"])
        assert not re.search(rf"{option.alias}\s", capsys.readouterr().out)


def test_help_lists_every_command_once():
    def listed(group):
        return sorted(line[0].text.strip() for line in parsing.overview(group) if len(line) == 2)

    assert listed("") == sorted({path.split()[0] for path in VERBS})
    assert sorted(it for group in GROUPS for it in listed(group)) == sorted(
        path for path in VERBS if path.split()[0] in GROUPS
    )


def test_every_command_that_a_message_or_a_page_names_exists():
    files = [*ROOT.glob("vincent/**/*.py"), *ROOT.glob("docs/*.md"), ROOT / "README.md"]
    named = {
        it for path in files for it in re.findall(r"`vincent ([a-z]+)(?: ([a-z][a-z-]+))?", path.read_text())
    }
    paths = {f"{first} {second}".strip() if first in GROUPS else first for first, second in named}
    assert len(paths) > 15
    assert paths - VERBS.keys() - GROUPS.keys() <= {"wf"}


def test_exit_codes_tell_misuse_from_no_daemon(site):
    for arguments, code, said in [
        (("task", "ls"), 2, "vincent daemon start"),
        (("task", "wait", "1"), 2, "vincent daemon start"),
        (("issues", "--bad"), 1, "see `vincent github issues --help`"),
        (("tsak",), 1, "did you mean 'task'"),
        (("cancel", "1"), 1, "did you mean 'task cancel'"),
        (("task", "show", "abc"), 1, "a task's number"),
        (("status", "hello"), 1, "daemon status"),
    ]:
        done = site.cli(*arguments)
        assert (done.returncode, done.stdout, said in done.stderr) == (code, "", True), done.stderr


def test_the_daemon_can_be_started_asked_and_stopped_even_when_stuck(site):
    assert site.cli("daemon", "status").returncode == 1
    assert [json.loads(site.cli("daemon", "start", "--json").stdout)["started"] for _ in range(2)] == [
        True,
        False,
    ]
    assert site.cli("daemon", "status", http_proxy="http://127.0.0.1:1").returncode == 0
    os.kill(site.pid, signal.SIGSTOP)
    status = subprocess.Popen([*site.program, "daemon", "status"], env=site.env, stdout=subprocess.DEVNULL)
    assert (site.cli("daemon", "stop", "--force").returncode, status.wait()) == (0, 2)
    assert site.cli("task", "ls").returncode == 2
    assert site.cli("daemon", "stop").returncode == 0


def test_a_task_goes_from_add_to_archive(daemon):
    daemon.add_workflow(
        "flow", command("edit", "echo {{ task.fields.word }} | tee new"), gate(instructions="Look")
    )
    added = daemon.cli(
        "task", "add", "--title", "Try", "--workflow", "flow", "--field", "word=a=b", "--paused", "--json"
    )
    assert json.loads(added.stdout)["fields"] == {"word": "a=b"}
    assert "priority -2" in daemon.cli("task", "priority", 1, -2).stdout
    assert "$1.50" in daemon.cli("task", "budget", 1, "--max-cost", "1.5").stdout
    daemon.cli("task", "resume", 1)
    assert daemon.cli("task", "wait", 1).returncode == 3
    assert re.search(r"1 +awaiting_gate +2/2 gate .* Try", daemon.cli("task", "ls").stdout)
    assert "vincent task approve 1" in daemon.cli("task", "show", 1).stdout
    assert "  a=b\n" in daemon.cli("task", "logs", 1).stdout
    assert "+a=b\n" in daemon.cli("task", "diff", 1).stdout
    worktree = daemon.cli("task", "path", 1).stdout.strip()
    assert "Project 1: repo" in daemon.cli("project", "show", cwd=worktree).stdout
    daemon.cli("task", "approve", 1, "-m", "fine")
    assert daemon.cli("task", "wait", 1).returncode == 0
    assert "--force" in daemon.cli("task", "archive", 1).stderr
    assert "was deleted" in daemon.cli("task", "archive", 1, "--force").stdout


def test_one_refusal_among_several_ids_does_not_stop_the_rest(daemon):
    first, second = (daemon.create(gate(), paused=True) for _ in range(2))
    done = daemon.cli("task", "cancel", first, 99, second, "--json")
    assert (done.returncode, [task["state"] for task in json.loads(done.stdout)]) == (1, ["aborted"] * 2)
    assert daemon.cli("task", "wait", first).returncode == 1


def test_a_wait_for_a_task_behind_a_blocked_one_says_so_and_ends_only_if_it_is_for_both(daemon, latch):
    held, said = latch(), "Task 3 waits for task 1, which is blocked."
    daemon.create(command("held", f"{held.hold}; false"))
    daemon.create(command("next", "true"), after=[1])
    running = Terminal(daemon, "run", "--command", "true", "--after", 2).expect("dependency")
    waiting, for_both = Terminal(daemon, "task", "wait", 3), Terminal(daemon, "task", "wait", 1, 3)
    assert "task 2 (queued)" in daemon.cli("task", "show", 3).stdout
    assert "held_up_by" not in daemon.task(3)
    held.open()
    assert for_both.expect(said).finish() == 3
    for terminal in (running, waiting):
        terminal.expect(said)
    daemon.act(1, "skip")
    assert [it.finish() for it in (running, waiting)] == [0, 0]


def test_a_wait_for_a_merge_that_is_cancelled_fails(daemon, latch):
    held, others = latch(), daemon.run(command("held", "false"))["id"]
    behind = daemon.create(gate(), after=[others])
    task_id = daemon.run(command("edit", "touch new"))["id"]
    daemon.repository.commit({".vincent/project.yaml": json.dumps({"check": held.hold})})
    daemon.act(task_id, "merge")
    held.reached()
    waiting = Terminal(daemon, "task", "wait", "--any", task_id, behind).expect("waits for")  # It has begun.
    daemon.act(task_id, "cancel")
    assert waiting.finish() == 1


def test_wait_times_out_and_logs_follow_to_the_end(daemon, latch):
    held = latch()
    task_id = daemon.create(command("held", f"echo be''fore; {held.hold}; echo af''ter"))
    assert daemon.cli("task", "wait", task_id, "--timeout", "100ms").returncode == 124
    terminal = Terminal(daemon, "task", "logs", "-f", task_id).expect("before")
    held.open()
    assert (terminal.finish(), terminal.text.count("before"), terminal.text.count("after")) == (0, 1, 1)
    records = map(json.loads, daemon.cli("task", "logs", task_id, "--json").stdout.splitlines())
    assert [it["text"] for it in records if "text" in it] == ["before", "after"]


def test_control_characters_never_reach_the_terminal(daemon):
    evil = "\x1b]0;owned\x07\x1b[2J\x9b31m\u202eend"
    daemon.script_agent("tee file")
    task = daemon.run(agent("say", "{{ task.title }}"), title=evil, description=evil)
    for arguments in (("ls",), ("show", 1), ("logs", "-v", 1), ("diff", 1), ("show", task["id"], "--json")):
        terminal = Terminal(daemon, "task", *arguments)
        assert terminal.finish() == 0
        assert ("end" in terminal.text, re.findall("[\x1b\x07\x9b\u202e]", terminal.text)) == (True, [])


def test_colour_is_only_for_a_terminal(daemon):
    daemon.run(command("it", "true"))
    terminal = Terminal(daemon, "task", "ls", NO_COLOR="")
    assert (terminal.finish(), "\x1b[32mdone" in terminal.text) == (0, True)
    assert "\x1b" not in daemon.cli("task", "ls").stdout


def test_a_closed_pipe_is_quiet(daemon):
    daemon.run(command("flood", "seq 100000"))
    logs = subprocess.Popen(
        [*daemon.program, "task", "logs", "1"], env=daemon.env, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    logs.stdout.close()
    assert (logs.stderr.read(), logs.wait()) == (b"", 141)


def test_retry_can_open_the_step_in_an_editor(daemon):
    task = daemon.run(command("bad", "exit 5"))
    assert daemon.cli("task", "retry", task["id"], "--edit", EDITOR="sed -i.old s/5/0/").returncode == 0
    assert daemon.wait(task["id"])["state"] == "done"


def test_projects_are_named_by_id_by_name_or_by_where_you_are(daemon):
    assert "not registered" in daemon.cli("project", "show").stderr
    daemon.cli("project", "add", ".", "--name", "mine", "--max-parallel", "2")
    assert (
        json.loads(daemon.cli("project", "set", "mine", "--max-parallel", "0", "--json").stdout)[
            "max_parallel_tasks"
        ]
        is None
    )
    daemon.cli("project", "set", "mine", "--max-parallel", "2")
    daemon.cli("project", "set", "mine", "--max-parallel", "")
    assert daemon.get("/projects/1")["max_parallel_tasks"] is None
    assert "did you mean 'mine'" in daemon.cli("project", "show", "mien").stderr
    assert daemon.cli("project", "rm", "1", cwd=daemon.home).returncode == 0
    assert daemon.cli("project", "ls", "--json").stdout == "[]\n"


def test_events_can_be_replayed_and_filtered(daemon):
    daemon.run(command("it", "true"))
    terminal = Terminal(daemon, "events", "--since", "0", "--types", "step.*")
    terminal.expect("step.finished task 1").process.send_signal(signal.SIGINT)
    assert (terminal.finish(), "task.created" in terminal.text) == (130, False)
