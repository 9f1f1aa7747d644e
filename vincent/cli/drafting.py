"""Makes the task that `vincent run` was asked for out of its arguments and the repository around it."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

from vincent.cli.console import Console
from vincent.client import lookup
from vincent.model.errors import InvalidError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.client.table import Values

_TITLE_LENGTH = 72
_WITHOUT_A_WORKFLOW = ("check", "command", "allow", "review", "best_of")


def work(values: Values) -> Values:
    """The title and the description, and what is to run: a file's workflow, or `run`."""
    typed = values["text"] or ""
    if typed == "-":
        typed = sys.stdin.buffer.read().decode("utf-8-sig", "replace")
    text, named = typed.replace("\r\n", "\n").strip(), values["workflow"] or values["file"]
    if values["workflow"] and values["file"]:
        raise InvalidError("give --workflow or --file, not both")
    if named and (own := next((key for key in _WITHOUT_A_WORKFLOW if values[key]), None)):
        raise InvalidError(
            f"--{own.replace('_', '-')} is for a run without a workflow; put it in the workflow"
        )
    if not (text or named or values["command"] or values["github_issue"]):
        raise InvalidError('say what to do, as in: vincent run "add a --json flag" --check "pytest -q"')
    if named and values["merge"] and values["detach"]:
        raise InvalidError(
            "--merge with a workflow needs you to stay; give the workflow a merge step instead"
        )
    about = text or ("" if values["github_issue"] else values["command"] or Path(named).name)
    source = _read_workflow(Path(values["file"])) if values["file"] else None
    return {
        "workflow_yaml": source,
        "run": None if named else _run(values, text),
        **_heading(about),
    }


def _run(values: Values, text: str) -> Values:
    """What the daemon builds the workflow from, for a run that names none."""
    reviewers = [
        agent for typed in values["review"] or () for agent in typed.replace(",", " ").split() or [""]
    ]
    options = {key: values[key] for key in ("command", "check", "allow", "best_of", "merge")}
    return {"prompt": text, "review": reviewers, **{key: it for key, it in options.items() if it is not None}}


def programs() -> Values:
    """The user's PATH and virtual environment, for the task.

    The daemon may have started long before, or in another project's.
    """
    return {"env": {name: os.environ.get(name) for name in ("PATH", "VIRTUAL_ENV")}}


def base(console: Console, values: Values) -> Values:
    """The branch that the user is on, unless they said otherwise."""
    if values["project"]:
        return {}
    if (checkout := lookup.repository_around(Path.cwd())) is None:
        raise InvalidError("this is not inside a git repository; go to one, or pass --project")
    if values["base_branch"] or values["stack"]:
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


def _heading(text: str) -> Values:
    first, _, rest = text.strip().partition("\n")
    if len(first) <= _TITLE_LENGTH:
        return {"title": first.strip(), "description": rest.strip() or None}
    return {"title": f"{first[:_TITLE_LENGTH].rsplit(' ', 1)[0]}…", "description": text}


def _read_workflow(path: Path) -> str:
    from vincent.workflow import registry

    parsed = registry.read(path)
    parsed.report.raise_errors(str(path))
    return parsed.text
