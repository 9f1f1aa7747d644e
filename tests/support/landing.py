"""What a test of merges asks about a task and its base."""

import json
from pathlib import Path

from tests.support.steps import command


def writes(name, text="work", **keys):
    return command("edit", f"echo {text} > {name}", **keys)


def main_files(daemon):
    return daemon.repository.git("ls-tree", "-r", "--name-only", "main").split()


def worktree(task):
    return Path(task["worktree_path"])


def receipt(daemon, task):
    return daemon.get(f"/tasks/{task['id']}/receipt")


def preview(daemon, task):
    return daemon.get(f"/tasks/{task['id']}/merge")


def checks_run(daemon, task):
    return [(it["command"], it["outcome"]) for it in receipt(daemon, task)["verifications"]]


def diff_paths(daemon, task):
    patch = daemon.request("GET", f"/tasks/{task['id']}/diff?untracked=true").body.decode()
    return [line.split(" b/")[-1] for line in patch.splitlines() if line.startswith("diff --git")]


def last_summary(task):
    return max(task["steps"], key=lambda run: run["id"])["result_summary"]


def commit_project_file(daemon, **commands):
    daemon.repository.commit({".vincent/project.yaml": json.dumps(commands)})
