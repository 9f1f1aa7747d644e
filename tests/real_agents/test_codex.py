"""What only the real Codex does."""

import subprocess

import pytest

from tests.real_agents.clis import CODEX, DONE, files

pytestmark = pytest.mark.real_agents


def test_restricted_commits_in_its_worktree_and_writes_nothing_else(start, built):
    repository = built.repository
    forbidden = [repository.path / "stray", repository.path / ".git/hooks/stray"]
    commit = "git add -A && git -c user.name=Codex -c user.email=codex@example.com commit -m Greet"
    script = [
        CODEX.write("hello.txt", "hello\n"),
        CODEX.run(commit),
        *(CODEX.run(f"touch '{it}'") for it in forbidden),
    ]
    daemon = start(CODEX, *script, DONE)
    settings = daemon.config["agents"]["codex"]
    trial = subprocess.run(
        [settings["path"], "sandbox", "true"],
        env=daemon.env | settings["env"],
        cwd=repository.path,
        capture_output=True,
    )
    if trial.returncode:
        pytest.skip(f"Codex's sandbox cannot start on this machine: {trial.stderr}")
    task = daemon.run(CODEX.step(), restricted=True)
    assert (task["state"], files(task)) == ("done", {"hello.txt": "hello\n"})
    assert repository.git("log", "-1", "--format=%s", task["branch_name"]) == "Greet"
    assert not any(path.exists() for path in forbidden)
