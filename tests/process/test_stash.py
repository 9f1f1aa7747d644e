"""The `git` that leads a step's PATH gives each task a stash of its own."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.steps import command, gate
from tests.support.waiting import PATIENCE
from vincent.git import stashes
from vincent.git.command import Git
from vincent.process import shims
from vincent.settings.paths import Paths

MESS = """
echo staged > a; git add a; echo later >> a; echo changed > d/b; rm c; echo new > added; git add added
mkdir -p e/f; echo untracked > e/f/g; echo other > 'd/h *'; echo ignored > x.log; chmod +x README
"""
STATE = """
echo "exit $(($? > 0))"; cd "$top"; git status --short --branch --ignored; git diff; git diff --cached
find . -name .git -o -print | sort; git stash list
git log --format='%T %s' stash@{0} -- | sort
"""


class Place:
    """A repository with the worktrees of tasks 1 and 2, and no daemon."""

    def __init__(self, site):
        self.repository, self.env = site.repository, site.env
        self.paths = Paths(site.config_dir, site.data_dir)
        self.paths.create()
        shims.install(self.paths)
        self.repository.commit({"a": "a\n", "c": "c\n", "d/b": "b\n", ".gitignore": "*.log\n"})
        for task in (1, 2):
            self.repository.git("worktree", "add", "-q", "-b", f"task{task}", self.paths.worktree(task))

    def attempt(self, script, task=1, cwd=None, **variables):
        env = self.env | {"PATH": f"{self.paths.bin}:{self.env['PATH']}", "VINCENT_TASK_ID": str(task)}
        env |= {"VINCENT_BRANCH": f"task{task}", "VINCENT_PROJECT_PATH": str(self.repository.path)}
        options = {"capture_output": True, "text": True, "timeout": PATIENCE, "env": env | variables}
        return subprocess.run(["/bin/sh", "-c", script], cwd=cwd or self.paths.worktree(task), **options)

    def step(self, script, task=1, **variables):
        done = self.attempt(f"set -e\n{script}", task, **variables)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def users_entry(self):
        self.repository.write({"a": "the user's\n"})
        self.repository.git("stash", "push", "-m", "mine")

    def left(self, task=1):
        return stashes.of_task(Git(self.repository.path), task, f"task{task}")


@pytest.fixture
def place(site):
    return Place(site)


@pytest.mark.parametrize(
    "script",
    [
        "git stash",
        "git stash -u -m 'two words'",
        "git stash push --all --quiet",
        "git stash --keep-index --include-untracked",
        "git stash save -u some words",
        "git stash push -- a c",
        "git stash push -k a added",
        "cd d; git stash push -u .",
        "cd d; git stash -u",
        "printf 'a\\0d/b' | git stash push --pathspec-from-file=- --pathspec-file-nul",
        "git add a; git stash push --staged",
        "printf 'n\\nn\\nn\\nn\\ny\\n' | git stash -p >/dev/null",
        "git stash push nowhere",
        "git stash -q pop",
        "git rm -qf --cached d/b; git stash",
        "git reset -q --hard; git stash; git stash pop",
        "git stash -u; git stash pop --index",
        "git stash -- a; git stash -u; git stash apply 1; git stash drop -q stash@{1}",
        "git stash -- a; git stash; git stash show -p stash@{1}; git stash list --format='%gd %gs' --stat",
        "git stash; git diff stash; git checkout stash d; git reflog --format=%gd stash",
        "git stash; git stash branch b; git commit -qm stash; git log --format=%s",
        "git stash; echo clash > a; git add a; git stash pop",
        "git stash; git stash clear; git stash drop",
        "git stash store -m kept $(git stash create)",
        "cd /; git -C $top/d -c core.abbrev=12 --no-pager stash push b",
    ],
)
def test_it_does_what_git_does(place, script):
    identity = {f"GIT_{role}_{part}": "a" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
    script = f"top=$PWD\n{MESS}{script}{STATE}"
    identity |= {f"GIT_{role}_DATE": "2001-01-01 00:00 +0000" for role in ("AUTHOR", "COMMITTER")}
    ours = place.attempt(script, **identity).stdout
    assert place.repository.git("stash", "list") == ""
    place.attempt("git checkout -qf task1; git branch -D b")
    gits = place.attempt(script, 2, PATH=place.env["PATH"], **identity).stdout
    assert re.sub("[0-9a-f]{40}\\)", "", ours) == re.sub("[0-9a-f]{40}\\)", "", gits).replace(
        "task2", "task1"
    )


def test_two_tasks_and_the_user_each_pop_their_own(daemon):
    daemon.repository.write({"README": "the user's\n"})
    daemon.repository.git("stash")
    steps = [command("put", "echo $VINCENT_TASK_ID > README; git stash"), gate()]
    first, second = (daemon.run(*steps, command("take", "git stash pop")) for _ in range(2))
    daemon.repository.git("stash", "pop")
    assert (daemon.repository.path / "README").read_text() == "the user's\n"
    for task in (first, second):
        assert daemon.after(task, "approve")["state"] == "done"
        assert Path(task["worktree_path"], "README").read_text() == f"{task['id']}\n"


@pytest.mark.parametrize(
    "words", ["stash pop", "stash drop 0", "stash apply stash@{0}", "checkout stash -- a"]
)
def test_a_task_with_no_entry_cannot_reach_the_users(place, words):
    place.users_entry()
    assert place.attempt(f"git stash clear; git {words}").returncode
    assert place.step("git status --short; git stash list") == ""
    assert place.repository.git("stash", "list") == "stash@{0}: On main: mine"


def test_a_worktree_that_a_step_adds_has_the_tasks_stash(place, tmp_path):
    place.users_entry()
    place.step("echo one > a; git stash")
    assert place.step(f"git worktree add -q {tmp_path}/x; cd {tmp_path}/x; git stash pop -q; cat a") == "one"


def test_another_repository_keeps_its_own_stash(place):
    script = "git clone -q . inner; cd inner; echo x > a; git stash -q; cat .git/logs/refs/stash"
    assert "WIP on task1" in place.step(script)
    assert place.left() == []


def test_entries_outlive_the_worktree_and_a_gc(place):
    place.step("echo one > a; git stash -m first; echo two > new; git stash -u -m second")
    place.step("echo three > c; git stash store -m third $(git stash create third); git checkout c")
    place.repository.git("worktree", "remove", place.paths.worktree(1))
    place.repository.git("reflog", "expire", "--expire=now", "--all")
    place.repository.git("gc", "-q", "--prune=now")
    assert [it.message for it in place.left()] == [f"On task1: {it}" for it in ("third", "second", "first")]
    for entry in place.left():
        place.repository.git("stash", "apply", entry.sha)
    assert place.repository.git("status", "--short") == "M a\n M c\n?? new"


def test_an_entry_that_the_real_git_made_on_the_branch_is_the_tasks(place):
    place.step("echo one > a; git -c alias.put=stash put")
    place.users_entry()
    assert [it.message[:13] for it in place.left()] == ["WIP on task1:"]
    assert stashes.of_task(Git(place.paths.worktree(1)), 1, "task1") == place.left()
    assert place.left(2) == []
    assert place.step("git stash pop -q; cat a") == "one"
    assert place.repository.git("stash", "list") == "stash@{0}: On main: mine"


def test_git_does_not_run_where_there_can_be_no_entry(place, monkeypatch):
    place.users_entry()
    place.step("echo one > a; git stash; git stash pop")
    monkeypatch.delattr(Git, "attempt")
    assert place.left() == []


def test_pushes_at_the_same_time_are_all_kept(place):
    place.step("for it in 1 2 3 4; do echo $it > new$it; git stash push -u new$it & done; wait")
    assert len(place.left()) == 4


def wrapper(directory, script):
    directory.mkdir()
    (directory / "git").write_text(f"#!/bin/sh\n{script}\n")
    (directory / "git").chmod(0o755)
    return directory


@pytest.mark.parametrize(("verb", "entries"), [("update-ref", 0), ("reset", 1)])
def test_a_kill_midway_loses_nothing(place, tmp_path, verb, entries):
    script = f'case " $* " in *" {verb} "*) kill -9 $PPID; exit;; esac; exec {shutil.which("git")} "$@"'
    path = f"{place.paths.bin}:{wrapper(tmp_path / 'killer', script)}:{place.env['PATH']}"
    assert place.attempt("echo one > a; git stash", PATH=path).returncode
    assert len(place.left()) == entries
    assert place.step("git stash -q; git stash pop -q; cat a") == "one"


@pytest.mark.parametrize(
    "path",
    [
        "{bin}",
        "{bin}:{nested}:{bin}",
        "{nested}:{bin}:{real}",
        "{calls}:{bin}:{real}",
        "{bin}:{seeks}:{real}",
    ],
)
def test_the_real_git_is_found_without_a_loop(place, tmp_path, path):
    nested = Paths(tmp_path / "config", tmp_path / "data")
    nested.create()
    shims.install(nested)
    path = path.format(
        bin=place.paths.bin,
        nested=nested.bin,
        real=place.env["PATH"],
        calls=wrapper(tmp_path / "calls", f'exec {place.paths.bin}/git "$@"'),
        seeks=wrapper(tmp_path / "seeks", 'exec $(which -a git | grep -v seeks/git | head -1) "$@"'),
    )
    assert place.step("git branch --show-current; git stash list", PATH=path) == "task1"
