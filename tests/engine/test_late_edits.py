"""A file that a person writes just as vincent puts a task's files back."""

import re
import shutil

from tests.support.steps import agent


def test_a_file_written_after_the_checkpoint_is_kept_and_the_log_says_where(daemon):
    daemon.script_agent("echo work >new")
    task = daemon.run(agent("write", "Go"))
    (daemon.data_dir / "worktrees/1/new").write_text("edited\n")
    (git := daemon.bin / "git").unlink()
    write = 'case "$*" in *before_undo*) echo mine >late;; esac'
    git.write_text(f'#!/bin/sh\n{write}\nexec {shutil.which("git")} "$@"\n')
    git.chmod(0o755)

    daemon.act(task["id"], "undo")

    (sha,) = re.findall(r"put back; (\w+) has them", (daemon.data_dir / "logs/daemon.log").read_text())
    daemon.repository.git("gc", "-q", "--prune=now")
    assert daemon.repository.git("show", f"{sha}:late") == "mine"
