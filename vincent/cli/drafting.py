"""Makes the task that `vincent run` was asked for out of its arguments and the repository around it."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

from vincent.cli.console import Console
from vincent.client import lookup
from vincent.client.api import Client
from vincent.model.errors import InvalidError
from vincent.model.text import literal_template
from vincent.settings import project_file
from vincent.settings.strict_yaml import dump

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.client.table import Values

_TITLE_LENGTH = 72
_CHECK_RETRIES = _FIX_ROUNDS = 2
_OF_OUR_WORKFLOW = ("check", "command", "allow", "review", "best_of")
_MESSAGE = "{{ task.title }}\n\n{{ task.description }}"
_ISSUE_MESSAGE = "{{ issue.title }}\n\n{{ issue.url }}"
_ISSUE_PROMPT = "\n\nGitHub issue #{{ issue.number }}: {{ issue.title }}\n\n{{ issue.body }}"


def work(values: Values) -> Values:
    """The text, the title and description that it gives, and the workflow if that is in a file."""
    typed = values["text"] or ""
    if typed == "-":
        typed = sys.stdin.buffer.read().decode("utf-8-sig", "replace")
    text, named = typed.replace("\r\n", "\n").strip(), values["workflow"] or values["file"]
    if values["workflow"] and values["file"]:
        raise InvalidError("give --workflow or --file, not both")
    if named and (own := next((key for key in _OF_OUR_WORKFLOW if values[key]), None)):
        raise InvalidError(
            f"--{own.replace('_', '-')} is for a run without a workflow; put it in the workflow"
        )
    if not (text or named or values["command"] or values["github_issue"]):
        raise InvalidError('say what to do, as in: vincent run "add a --json flag" --check "pytest -q"')
    if named and values["merge"] and values["detach"]:
        raise InvalidError(
            "--merge with a workflow needs you to stay; give the workflow a merge step instead"
        )
    if values["allow"] and not values["restricted"]:
        raise InvalidError("--allow goes with --restricted; without it every tool is allowed")
    about = text or ("" if values["github_issue"] else values["command"] or Path(named).name)
    source = _read_workflow(Path(values["file"])) if values["file"] else None
    return {"text": text, "workflow_yaml": source, **_heading(about)}


def own_workflow(client: Client, values: Values) -> str:
    """For a run that names none: one step, retried against its check, and then what the flags add."""
    if (check := values["check"]) is None:
        check = project_file.read(lookup.project(client, values["project"], register=True)["path"]).check
    checked = {"check": literal_template(check)} if check.strip() else {}
    step = {**_work_step(values), **checked, "max_retries": _CHECK_RETRIES if checked else 0}
    if tries := values["best_of"]:
        lanes = [
            {"id": name, **({"agent": agent} if agent else {}), "steps": [step]}
            for name, agent in tries.items()
        ]
        step = {"id": "best-of", "type": "fan_out", "lanes": lanes, "merge": {"strategy": "rank"}}
    reviewers = [
        {"agent": agent} for agents in values["review"] or () for agent in agents.replace(",", " ").split()
    ]
    fix = {} if values["command"] else {"fix": {"max_rounds": _FIX_ROUNDS, **checked}}
    message = _ISSUE_MESSAGE if values["github_issue"] else _MESSAGE
    steps = [
        step,
        reviewers and {"id": "review", "type": "review", "reviewers": reviewers, **fix},
        {"id": "commit", "type": "commit", "message": message},
        values["merge"] and {"id": "merge", "type": "merge", "message": message},
    ]
    return dump({"name": "run", "steps": list(filter(None, steps))})


def _work_step(values: Values) -> Values:
    if values["command"]:
        return {"id": "run", "type": "command", "run": literal_template(values["command"])}
    prompt = literal_template(values["text"]) + (_ISSUE_PROMPT if values["github_issue"] else "")
    tools = {"allowed_tools": values["allow"]} if values["allow"] else {}
    return {"id": "run", "type": "agent", "prompt": prompt.strip(), **tools}


def programs() -> Values:
    """The daemon may have started long before, or in another project's virtual environment."""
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
    """Empty if git fails."""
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
