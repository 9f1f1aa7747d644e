"""Limits a task that an agent asks for, so that it is handed no decision that is a person's."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from vincent.engine.tasks import budget
from vincent.engine.tasks.requests import TaskRequest
from vincent.engine.tasks.sources import Source
from vincent.model import shapes
from vincent.model.errors import InvalidError, NotFoundError
from vincent.model.records import Project
from vincent.model.report import Report
from vincent.model.task import Task
from vincent.model.text import LAST_COMMAND_COUNTS
from vincent.store import tasks
from vincent.store.database import Store
from vincent.workflow.expansion import Expander, referenced
from vincent.workflow.loading import Parsed
from vincent.workflow.schema import FanOutStep, Workflow, walk

_AGENTS_KEYS = {*"project_id caller title description workflow fields agent restricted after".split()}
_COMMAND_KEYS = ("run", "check", "poll")
_TAG = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
_RAW = re.compile(r"\braw\b")
_VERBATIM = re.compile(r"\{%[-+]?\s*raw\s*[-+]?%\}.*?\{%[-+]?\s*endraw\s*[-+]?%\}", re.DOTALL)
_TRACEABLE = re.compile(
    r"""\{\{-?\s*
    (?: (?:task\.fields|\.Task\.Fields)\.(?P<dotted>\w+)
      | task\.fields\[['"](?P<quoted>[\w.\ -]+)['"]\]
      | (?:project|worktree|host|workflow)\.\w+ | task\.id | '[^']*' | "[^"]*" )
    (?:\s*\|\s*default\((?:'[^']*'|"[^"]*")\))?
    (?:\s*\|\s*raw)?\s*-?\}\}""",
    re.VERBOSE,
)


def apply(
    store: Store, expander: Expander, project: Project, request: TaskRequest, source: Source
) -> TaskRequest:
    """The request with the limits of the caller's own task. Raises InvalidError if no agent may make it."""
    assert request.caller
    if chosen := [key for key, value in vars(request).items() if value and key not in _AGENTS_KEYS]:
        raise InvalidError(f"{chosen[0]}: only a person may choose that, so it does not go with caller")
    name = request.workflow_name(project)
    source.snapshot(expander, request)  # What is wrong for anyone is said first.
    written = list(_as_written(expander, name, source.parsed))
    for step in (step for workflow, _ in written for step in walk(workflow.steps, lanes=True)):
        if deed := {"merge": "merges", "pull_request": "opens a pull request"}.get(step.kind):
            raise InvalidError(
                f"workflow {name!r} {deed}, so a person must start it, with `vincent task add`"
            )
        if isinstance(step, FanOutStep) and any(lane.project for lane in step.written_lanes):
            raise InvalidError(
                f"workflow {name!r} has lanes in other projects, so a person must run `vincent task add`"
            )
    for workflow, report in written:
        _refuse_chosen_commands(workflow, report, request.fields)
    if request.caller.task_id is None:
        return request
    with store.read() as db:
        try:
            caller = tasks.get(db, request.caller.task_id)
        except NotFoundError as error:
            raise InvalidError(f"caller: {error}") from error
        caps = budget.caps_over(db, caller)
    if (caller.project_id, caller.workflow) != (project.id, name):
        for workflow, _ in written:
            _refuse_more_freedom(workflow, caller)
    return replace(
        request,
        restricted=True,  # A step can be restricted in a task that is not, so every caller counts as such.
        runner=caller.worktree.confined_by or caller.settings.runner or "",
        max_task_cost_usd=caps.max_cost_usd,
        max_task_tokens=caps.max_tokens,
    )


def _as_written(expander: Expander, name: str, first: Parsed) -> Iterator[tuple[Workflow, Report]]:
    """The workflow, its includes and its lanes' workflows, each with what validation says of it."""
    names = [name]
    for name in names:
        parsed = first if name == names[0] else expander.named(name)
        report = parsed.validate(expander.config, expander.catalog)
        if report.errors or not parsed.workflow:
            raise InvalidError(
                f"workflow {name!r} is not valid by itself, so its commands cannot be checked; "
                "a person can start it with `vincent task add`"
            )
        names += [it for it in dict.fromkeys(referenced(parsed.workflow)) if it not in names]
        yield parsed.workflow, report


def _values_of(data: object, *keys: str) -> Iterator[object]:
    """What any of `keys` is set to, at any depth, so that a new type of step cannot be overlooked."""
    if isinstance(data, list):
        for item in data:
            yield from _values_of(item, *keys)
    elif isinstance(data, dict):
        for key, value in data.items():
            if key in keys and value:
                yield value
            elif key not in ("env", "fields"):
                yield from _values_of(value, *keys)


def _refuse_chosen_commands(workflow: Workflow, report: Report, supplied: Mapping[str, str]) -> None:
    """Refuses a command in which a value becomes code, unless that value is plainly not the caller's."""
    # Validation warns of a command that parses its values again, as `eval` and `sh -c` do.
    cautions = (it for it in report.warnings if LAST_COMMAND_COUNTS not in it.message)
    parsed_again = any((it.path or "").endswith(_COMMAND_KEYS) for it in cautions)
    for command in _values_of(shapes.to_data(workflow), *_COMMAND_KEYS):
        for tag in _TAG.findall(_VERBATIM.sub("", str(command))):
            if parsed_again or _RAW.search(tag):
                source = _TRACEABLE.fullmatch(tag)
                if not source or (source["dotted"] or source["quoted"]) in supplied:
                    mend = "leave that field out, or have" if source else "have"
                    raise InvalidError(
                        f"workflow {workflow.name!r} runs {tag} as shell code, which a tool may not choose; "
                        f"{mend} a person run `vincent task add`"
                    )


def _refuse_more_freedom(workflow: Workflow, caller: Task) -> None:
    """Refuses commands, allowed tools and runners, none of which restricting a task would limit."""
    if any(_values_of(shapes.to_data(workflow), *_COMMAND_KEYS, "allowed_tools", "runner")):
        raise InvalidError(
            f"workflow {workflow.name!r} has commands, allowed tools or a runner, which could make it "
            f"freer than task {caller.id}; use that task's own workflow, or one with none of them"
        )
