"""Makes the task that `vincent run` was asked for out of its arguments and the repository around it."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path

from vincent.cli.console import Console
from vincent.client import lookup
from vincent.model.errors import InvalidError
from vincent.model.text import literal_template
from vincent.settings.strict_yaml import dump

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.client.table import Values

_TITLE_LENGTH = 72
_CHECK_RETRIES = 2
_COMMIT_MESSAGE = "{{ task.title }}\n\n{{ task.description }}"


def work(values: Values) -> Values:
    """The title, the description and the workflow."""
    typed = (
        sys.stdin.buffer.read().decode("utf-8-sig", "replace")
        if values["text"] == "-"
        else values["text"] or ""
    )
    text, named = typed.replace("\r\n", "\n").strip(), values["workflow"] or values["file"]
    if values["workflow"] and values["file"]:
        raise InvalidError("give --workflow or --file, not both")
    if named and (own := next((key for key in ("check", "command", "allow") if values[key]), None)):
        raise InvalidError(f"--{own} is for a run without a workflow; put it in the workflow's step")
    if not (text or named or values["command"]):
        raise InvalidError('say what to do, as in: vincent run "add a --json flag" --check "pytest -q"')
    if values["allow"] and not values["restricted"]:
        raise InvalidError("--allow goes with --restricted; without it every tool is allowed")
    heading = _heading(text or values["command"] or values["workflow"] or Path(values["file"]).stem)
    if values["file"]:
        return heading | {"workflow_yaml": _read_workflow(Path(values["file"]))}
    return heading if named else heading | {"workflow_yaml": _one_step(text, values)}


def base(console: Console, values: Values) -> Values:
    """The branch that the user is on, unless they said otherwise."""
    if values["project"]:
        return {}
    if (checkout := lookup.repository_around(Path.cwd())) is None:
        raise InvalidError("this is not inside a git repository; go to one, or pass --project")
    if values["base_branch"] or values["stack"]:
        return {}
    if not (head := git(checkout, "rev-parse", "--verify", "--quiet", "HEAD")):
        raise InvalidError(f"git finds no commit in {checkout}; a task needs one to start from")
    branch = git(checkout, "branch", "--show-current") or head
    if git(checkout, "status", "--porcelain", "--", ".", ":!.vincent"):
        console.note(f"Your uncommitted changes stay here; the task starts from the last commit of {branch}.")
    return {"base_branch": branch}


def git(checkout: Path, *arguments: str) -> str:
    """Empty if git fails."""
    done = subprocess.run(
        ["git", "--no-optional-locks", *arguments], cwd=checkout, capture_output=True, check=False
    )
    return "" if done.returncode else done.stdout.decode(errors="replace").strip()


def _heading(text: str) -> Values:
    first, _, rest = text.strip().partition("\n")
    if len(first) <= _TITLE_LENGTH:
        return {"title": first.strip(), "description": rest.strip()}
    return {"title": f"{first[:_TITLE_LENGTH].rsplit(' ', 1)[0]}…", "description": text}


def _one_step(text: str, values: Values) -> str:
    step: dict[str, object] = {"id": "run", "type": "agent", "prompt": literal_template(text)}
    if values["command"]:
        step = {"id": "run", "type": "command", "run": literal_template(values["command"])}
    elif values["allow"]:
        step["allowed_tools"] = values["allow"]
    step["max_retries"] = _CHECK_RETRIES if values["check"] else 0
    if values["check"]:
        step["check"] = literal_template(values["check"])
    commit = {"id": "commit", "type": "commit", "message": _COMMIT_MESSAGE}
    return dump({"name": "run", "steps": [step, commit]})


def _read_workflow(path: Path) -> str:
    from vincent.workflow import registry

    parsed = registry.read(path)
    parsed.report.raise_errors(str(path))
    return parsed.text
