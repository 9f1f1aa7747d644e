"""Makes the task that `vincent run` was asked for out of its arguments and the repository around it."""

import subprocess
import sys
from pathlib import Path

from vincent.cli.console import Console
from vincent.client import lookup
from vincent.client.commands import drafting
from vincent.client.table import Values, refuse_both
from vincent.model.errors import InvalidError


def work(values: Values) -> Values:
    """The title and the description, and what is to run: a file's workflow, or `run`."""
    read = {"text": typed(values["text"])} | (source := workflow_file(values))
    return source | drafting.work(values | read, attended=not values["detach"])


def typed(argument: str | None) -> str:
    """A text from the command line, where - stands for all of stdin."""
    text = sys.stdin.buffer.read().decode("utf-8-sig", "replace") if argument == "-" else argument or ""
    return text.replace("\r\n", "\n").strip()


def workflow_file(values: Values) -> Values:
    refuse_both(values, "--workflow", "--file")
    return {"workflow_yaml": _read_workflow(Path(values["file"])) if values["file"] else None}


def base(console: Console, values: Values) -> Values:
    """The branch that the user is on, unless they said otherwise."""
    if values["project"]:
        return {}
    checkout = lookup.required_checkout("--project")
    if values["base_branch"] or values.get("stack") or values.get("start_from") or values.get("github_pull"):
        return {}
    found = _run_git(checkout, "rev-parse", "--verify", "--quiet", "HEAD")
    if found.returncode and (said := found.stderr.strip()):
        raise InvalidError(f"git cannot read {checkout}: {said}")
    if found.returncode:
        raise InvalidError(f"git finds no commit in {checkout}; a task needs one to start from")
    branch = git(checkout, "branch", "--show-current") or found.stdout.strip()
    if git(checkout, "status", "--porcelain", "--", ".", ":!.vincent"):
        console.note(f"Your uncommitted changes stay here; the task starts from the last commit of {branch}.")
    return {"base_branch": branch}


def git(checkout: Path, *arguments: str) -> str:
    """Git's output, or nothing if it fails."""
    done = _run_git(checkout, *arguments)
    return "" if done.returncode else done.stdout.strip()


def _run_git(checkout: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    command = ["git", "--no-optional-locks", *arguments]
    return subprocess.run(
        command, cwd=checkout, capture_output=True, check=False, encoding="utf-8", errors="replace"
    )


def _read_workflow(path: Path) -> str:
    from vincent.workflow import registry

    parsed = registry.read(path)
    parsed.report.raise_errors(str(path))
    return parsed.text
