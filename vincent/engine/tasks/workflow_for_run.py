"""Builds the workflow of `vincent run`: one step, retried against its check, then what its options add."""

import re
from collections.abc import Iterator

from vincent.engine.tasks.requests import RunRequest
from vincent.model import shapes
from vincent.model.errors import InvalidError
from vincent.model.text import literal_template
from vincent.settings.strict_yaml import dump

NAME = "run"
PULL_REQUEST_ROUNDS = 3
_CHECK_RETRIES = _FIX_ROUNDS = 2
_MOST_TRIES = 1000  # Far past any limit on lanes, which is what refuses them.
_MESSAGE = "{{ task.title }}\n\n{{ task.description }}"
_ISSUE_MESSAGE = "{{ issue.title }}\n\n{{ issue.url }}"
_ISSUE_PROMPT = (
    "\n\n{{ 'GitLab' if '/-/' in issue.url else 'GitHub' }} issue #{{ issue.number }}: "
    "{{ issue.title }}\n\n{{ issue.body }}"
)
_PLAN = (
    "\n\n---\nDo not do this yet, and change no file. Read what you need, and answer with a plan: "
    "what you would change, where and why, and how you would know that it works. "
    "A person will read it before you go on."
)
_CARRY_OUT = (
    "\n\n---\nYou may now change files. Carry out this plan.\n\n{{ steps.plan.result }}"
    "{% if steps.approval.result %}\n\nThey add: {{ steps.approval.result }}{% endif %}"
)
_IMPROVE = (
    " now prints {{ metric.best }}. Make one change that will WAY that number, and do not change how it is "
    "measured. A change that does not is undone. End with one line on what you tried."
    "{% for it in metric.history %}\n- Pass {{ it.pass }} was {{ 'kept' if it.kept else 'undone' }} "
    "({{ it.why }}): {{ it.tried }}{% endfor %}"
)
_PLACE_IN_AN_ERROR = re.compile(r"^workflow 'run'(?: is invalid)?: |line [0-9]+: (?:steps\S*: )?")
_PLACE_IN_A_WARNING = re.compile(r"^(?:line [0-9]+: )?(?:steps\S*|model|effort): ")


def text(run: RunRequest, about: str, project_check: str, *, from_issue: bool) -> str:
    """The workflow. `about` is the task's title and description, which stand in for a missing prompt."""
    if run.command.isspace():
        raise InvalidError("run.command: must not be blank")
    if run.plan and (run.command or run.best_of):
        raise InvalidError(
            "run.plan: one agent plans and then works, so it goes with neither --command nor --best-of"
        )
    prompt = literal_template(run.prompt.strip() or about) + (_ISSUE_PROMPT if from_issue else "")
    prompt = prompt.strip() or "{{ task.title }}"
    check = project_check if run.check is None else run.check
    checked = {"check": literal_template(check)} if check.strip() else {}
    work = {**_work_step(run, prompt), **checked, "max_retries": _CHECK_RETRIES if checked else 0}
    if run.minimize or run.maximize or run.target is not None:
        work = _improving(run, work)
    if run.best_of:
        lanes = [{**lane, "steps": [work]} for lane in _tries(run.best_of)]
        proved = {"prove": True} if checked and run.prove is not False else {}
        work = {"id": "best-of", "type": "fan_out", "lanes": lanes, "merge": {"strategy": "rank", **proved}}
    steps = [work]
    if run.plan:
        steps = [
            {"id": "plan", "type": "agent", "prompt": prompt + _PLAN, "read_only": True},
            {"id": "approval", "type": "manual", "instructions": "{{ steps.plan.result }}"},
            {**work, "prompt": prompt + _CARRY_OUT, "continue_from": "plan"},
        ]
    if run.review:
        fix = {} if run.command else {"fix": {"max_rounds": _FIX_ROUNDS, **checked}}
        steps.append(
            {"id": "review", "type": "review", "reviewers": [{"agent": it} for it in run.review], **fix}
        )
    message = _ISSUE_MESSAGE if from_issue else _MESSAGE
    steps.append({"id": "commit", "type": "commit", "message": message})
    steps += _delivery(run, message)
    return dump({"name": NAME, "steps": steps})


def plain_error(message: str) -> str:
    """The message without its places in the workflow, which the user has never seen."""
    return _PLACE_IN_AN_ERROR.sub("", message)


def plain_warnings(warnings: list[str]) -> list[str]:
    """Each warning once, without its place. Several steps have the check, and it may be the project's."""
    plain = dict.fromkeys(_PLACE_IN_A_WARNING.sub("", it) for it in warnings)
    return [it for it in plain if not any(other.endswith(f": {it}") for other in plain)]


def _delivery(run: RunRequest, message: str) -> Iterator[dict[str, object]]:
    if run.push and (run.pr or not run.merge):
        raise InvalidError(f"run.push: {'--pr pushes by itself' if run.pr else 'it needs --merge'}")
    if run.until and (run.merge or not run.pr):
        raise InvalidError(
            f"run.until: {'--merge goes on until it is merged' if run.pr else 'it needs --pr'}"
        )
    if run.pr:
        fix = None if run.command else {"max_rounds": PULL_REQUEST_ROUNDS}
        keys = shapes.present(until=run.until, fix=fix, merge="squash" * run.merge)
        yield {"id": "pull_request", "type": "pull_request", **keys}
    elif run.merge:
        yield {"id": "merge", "type": "merge", "message": message, **shapes.present(push=run.push)}


def _work_step(run: RunRequest, prompt: str) -> dict[str, object]:
    if run.command:
        return {"id": "run", "type": "command", "run": literal_template(run.command)}
    tools = {"allowed_tools": list(run.allow)} if run.allow else {}
    return {"id": "run", "type": "agent", "prompt": prompt, **tools}


def _improving(run: RunRequest, work: dict[str, object]) -> dict[str, object]:
    """A loop around the work, which keeps the passes that improve the number."""
    if bool(run.minimize.strip()) == bool(run.maximize.strip()):
        key = "minimize" if run.minimize or run.maximize else "target"
        raise InvalidError(f"run.{key}: give a command to exactly one of --minimize and --maximize")
    key, way = ("minimize", "lower") if run.minimize else ("maximize", "raise")
    command = literal_template(run.minimize or run.maximize)
    if run.plan or run.best_of:
        raise InvalidError(f"run.{key}: it goes with neither --plan nor --best-of")
    if "prompt" in work:
        work = {**work, "prompt": f"{work['prompt']}\n\n---\n`{command}`{_IMPROVE.replace('WAY', way)}"}
    metric = {"run": command, "goal": key[:3], **({} if run.target is None else {"target": run.target})}
    return {"id": "improve", "type": "loop", "metric": metric, "steps": [work]}


def _tries(best_of: int | tuple[str, ...]) -> Iterator[dict[str, str]]:
    """The id of each lane, and its agent if it has one of its own."""
    if isinstance(best_of, int):
        yield from ({"id": f"try-{number}"} for number in range(1, min(best_of, _MOST_TRIES) + 1))
        return
    names = [re.sub(r"[^a-z0-9._-]", "-", agent.lower()) for agent in best_of]
    for number, (name, agent) in enumerate(zip(names, best_of, strict=True), 1):
        yield {"id": name if names.count(name) == 1 else f"{name}-{number}", "agent": agent}
