"""What `restricted` and `read-only` let the agent do."""

import os
import random
import subprocess

import pytest

from tests.support.builtin import call, finish, turn
from vincent.builtin.permissions import covers
from vincent.model.questions import Answer


def test_restricted_keeps_the_file_tools_in_the_worktree_and_out_of_git(agent, files, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "secret").write_text("private\n")
    links = {
        "out": outside,
        "file": outside / "secret",
        "dangling": outside / "new",
        "git": ".git",
        "loop": "loop",
    }
    for name, target in links.items():
        (files / name).symlink_to(target)
    (files / "AGENTS.md").symlink_to(outside / "secret")
    os.link(outside / "secret", files / "hard")
    config = (files / ".git/config").read_text()
    paths = [
        *("../outside/secret", str(outside / "secret"), "~/outside/secret", "out/secret", "file", "dangling"),
        *("absent/../../outside/secret", "loop/../out/secret", f"{files}-twin/x"),
        *(".git/config", ".GIT/config", "git/config", "sub/.git"),
    ]
    tools = [
        ("read", {}),
        ("write", {"content": "x"}),
        ("edit", {"old": "r", "new": "x"}),
        ("search", {"pattern": "."}),
    ]
    calls = [call(name, path=path, **more) for path in paths for name, more in tools]
    *refused, found, written = agent.results(
        *calls,
        call("search", pattern="private", glob="../outside/*"),
        call("search", pattern="private"),
        call("write", path="hard", content="mine\n"),
        mode="restricted",
    )
    assert [it for it in refused if not it.startswith("!")] == []
    assert found == "hard:1:private"
    assert written == "Replaced hard."
    assert {it.name: it.read_text() for it in outside.iterdir()} == {"secret": "private\n"}
    assert (files / ".git/config").read_text() == config
    assert not (files / "sub").exists()
    assert "private" not in agent.model.turns[0]


def test_attachments_can_be_read_and_not_changed_and_full_auto_goes_anywhere(agent, tmp_path):
    (attached := tmp_path / "attached").mkdir()
    (attached / "note").write_text("hello\n")
    calls = call("read", path=str(attached / "note")), call("write", path=str(attached / "note"), content="x")
    read, written = agent.results(*calls, mode="restricted", step={"attachments": attached})
    assert read == "1\thello"
    assert "outside the worktree" in written
    assert agent.results(*calls)[1].startswith("Replaced")


def test_restricted_asks_before_a_command_that_no_rule_covers(agent, files):
    commands = ("touch allowed", "touch a; mkdir granted", "mkdir denied", "mkdir unheard")
    run = agent.run(
        turn(*(call("run", command=it) for it in commands)),
        finish(),
        mode="restricted",
        allowed_tools=("run(touch *)", "mkdir"),
        answers=[Answer(allow=True), Answer(allow=False, message="use make")],
    )
    assert [it.permission.summary for it in run.asked] == list(commands[1:])
    assert {it.name for it in files.iterdir()} == {".git", "README", "allowed", "a", "granted"}
    assert run.results[2] == "!The user did not allow this (run: mkdir denied), and says:\n\nuse make"
    assert "Nobody is there" in run.results[3]
    assert "These need no permission: run(touch *). Each" in agent.model.turns[0]
    assert run.shown("agent.notice")[0]["text"].startswith("ignoring the allowed tools 'mkdir'")
    assert [it["text"] for _, it in run.events("pin.")] == ["Do the task", run.results[2][1:]]


def test_read_only_has_three_tools_and_runs_no_check(agent, files):
    calls = call("write", path="x", content=""), call("run", command="touch x"), call("read", path="../x")
    results = agent.results(*calls, mode="read-only", check="touch x; false")
    assert [it["function"]["name"] for it in agent.sent()["tools"]] == ["read", "search", "finish"]
    assert [it[:1] for it in results] == ["!"] * 3
    assert not (files / "x").exists()


RULES = ["run(git diff *)", "Bash(npm test:*)", "run(make)", "run(echo $HOME > x)"]
COVERED = [
    *(
        "git diff",
        "git diff --stat 'a;b' \"c d\" *.py",
        "npm test -- -k x 2>&1",
        "make 2>&1 && git diff | make",
    ),
    *("make;make\nmake", "echo $HOME > x"),
]
NOT_COVERED = [
    *(
        "",
        "git difftool",
        "make install",
        "git diff; rm x",
        "git diff\nrm x",
        "git diff & rm x",
        "git diff | sh",
    ),
    *(
        "git diff $(rm x)",
        "git diff `rm x`",
        'git diff "$(rm x)"',
        "git diff > x",
        "git diff <(rm x)",
        "X=1 make",
    ),
    *("git diff 'a", "git diff \\'; rm x; \\'", "git diff # '\nrm x # '", "git diff 2>&1x", "make &&& make"),
]


@pytest.mark.parametrize("command", COVERED + NOT_COVERED)
def test_a_rule_must_cover_the_whole_command(command):
    assert covers(RULES, command) is (command in COVERED)


def test_whatever_is_covered_runs_only_the_allowed_program_in_a_real_shell(tmp_path):
    pieces = [
        "ok ",
        "bad ",
        " ",
        ";",
        "&",
        "&&",
        "|",
        "\n",
        "'",
        '"',
        "\\",
        "#",
        "$",
        "(",
        ")",
        "`",
        ">",
        "2>&1",
    ]
    chance = random.Random(2)
    commands = {"ok " + "".join(chance.choices(pieces, k=chance.randint(1, 7))) for _ in range(5000)}
    covered = sorted(it for it in commands if covers(["run(ok *)"], it))
    assert len(covered) > 100
    script = 'ok() { :; }; bad() { echo "ran: $it" >&3; }; exec 3>&1; for it; do eval "$it"; done'
    done = subprocess.run(
        ["bash", "-c", script, "bash", *covered], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout == ""
    assert list(tmp_path.iterdir()) == []
