"""Teaches an agent the workflow language, from the declarations that the validator reads."""

import dataclasses
import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, get_args, get_origin

from typing_extensions import Doc

from vincent.model import shapes
from vincent.workflow import schema
from vincent.workflow.starters import starters
from vincent.workflow.templates.vocabulary import FOR_STEPS

_EXAMPLES = ("implement-check-gate", "plan-and-split", "keep-main-green")
_RULES = """\
A workflow is a YAML file. Its steps run in order, in a git worktree of the task's own.

- Give each agent step that changes code a `check`: this repository's real test command.
- Work reaches the task's branch through a `commit` step, and the base through `merge` or `pull_request`.
  Add those two only if the request asks for the work to land.
- Prompts, commands, checks, messages, `if` and `for_each` are Jinja2 templates. Quote a value that starts
  with {{ or holds ": ". In a command, a value is one word of text unless it ends with `| raw`.
- `steps.ID` has status, result, exit_code, reason and output, for a step that has run. Write steps['an-id'].
- `parallel` holds agent and command steps. `loop` also holds commit, wait, notify, condition and break.
- A machine's state is any step but a fan_out, an include or a machine. Its `next` names a state, or maps an
  ending (succeeded, failed, skipped; approved, rejected for `manual`) to one.
- Durations have units, as 90s, 2h and 14d do. A workflow has no schedule of its own: a trigger starts it."""


def guide() -> str:
    records: list[Any] = [schema.Workflow, *shapes.alternatives(schema.Step)]
    described = [_described(it, records) for it in records]  # It appends the records that it names.
    names = ", ".join(
        f"{name}.{{{','.join(it)}}}" if isinstance(it, Mapping) else name for name, it in FOR_STEPS.items()
    )
    examples = (f"```yaml\n{starters()[name]}```" for name in _EXAMPLES)
    common = "Every step has an id, a type, and may have a name and an if. A key with * is required."
    return "\n\n".join([_RULES, f"Templates can read: {names}", common, *described, "Examples:", *examples])


def fenced_yaml(answer: str) -> str:
    """The last block of YAML in an agent's answer, or all of the answer if it has none."""
    blocks = re.findall(r"(?ms)^(`{3,})ya?ml[ \t]*\n(.*?)^\1[ \t]*$", answer.replace("\r\n", "\n"))
    return str(blocks[-1][1]) if blocks else f"{answer.strip()}\n"


def _described(record: Any, records: list[Any]) -> str:
    is_step = hasattr(record, "kind")
    lines = [f"type: {record.kind}. {record.__doc__}" if is_step else f"{record.__name__}:"]
    for name, key in shapes.keys_of(record).items():
        notes = list(_notes(key.annotation))
        if schema.SNAPSHOT_ONLY not in notes and not (is_step and name in shapes.keys_of(schema.BaseStep)):
            said = "".join(f" {it.documentation}" for it in notes)
            lines.append(f"  {name}{'*' * key.required}: {_form(key.annotation, records)}.{said}")
    return "\n".join(lines)


def _notes(annotation: Any) -> Iterator[Doc]:
    for member in shapes.alternatives(annotation):
        yield from (it for it in getattr(member, "__metadata__", ()) if isinstance(it, Doc))


def _form(annotation: Any, records: list[Any]) -> str:
    origin, arguments = get_origin(annotation), get_args(annotation)
    members = shapes.alternatives(annotation)
    if origin is Annotated:
        return _form(arguments[0], records)
    if members == shapes.alternatives(schema.Step):
        return "step"
    if members != (annotation,):
        return " or ".join(_form(it, records) for it in members)
    if origin in (tuple, Mapping):
        return f"list of {_form(arguments[0], records)}" if origin is tuple else "mapping"
    if dataclasses.is_dataclass(annotation) and annotation not in records:
        records.append(annotation)
    return "|".join(shapes.choices(annotation) or ()) or str(annotation.__name__)
