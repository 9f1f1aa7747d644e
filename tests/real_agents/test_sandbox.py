"""The real Claude Code under real bubblewrap."""

import shutil
import sys

import pytest

from tests.real_agents.clis import CLAUDE, DONE, files
from tests.support.steps import rows

pytestmark = [
    pytest.mark.real_agents,
    pytest.mark.skipif(sys.platform != "linux" or not shutil.which("bwrap"), reason="needs bubblewrap"),
]


def test_claude_code_finishes_an_edit_inside_the_sandbox(start, built):
    (state := built.home / "claude").mkdir()
    built.configure(runners={"jail": {"type": "sandbox", "writable": [str(state)]}})
    outside = built.repository.path / "outside"
    script = (
        CLAUDE.write("hello.txt", "hello\n"),
        CLAUDE.run(f"touch {outside} || echo refused >touched"),
        DONE,
    )
    daemon = start(CLAUDE, *script, CLAUDE_CONFIG_DIR=str(state))
    step = CLAUDE.step(permission_mode="restricted", allowed_tools=["Bash"], check="grep hello hello.txt")
    task = daemon.run(step, runner="jail")
    assert rows(task, "runner", "result_summary") == [("work", "succeeded", "jail", "Done.")]
    assert (files(task), outside.exists()) == ({"hello.txt": "hello\n", "touched": "refused\n"}, False)
