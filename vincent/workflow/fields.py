"""A workflow's declared fields, applied to a task's values."""

import re
from collections.abc import Iterator, Mapping, Sequence

from vincent.model.report import Report
from vincent.model.text import suggestion
from vincent.workflow import patterns
from vincent.workflow.schema import Declared, Field

_FORMS = {
    "integer": (r"[-+]?[0-9]+", "a whole number"),
    "number": (r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?", "a number"),
    "boolean": (r"true|false", "true or false"),
}


def complete(declared: tuple[Field, ...], given: Mapping[str, str], report: Report) -> dict[str, str]:
    """The values with defaults filled in. Undeclared ones are kept."""
    values = with_defaults(declared, given)
    for field in declared:
        value = values.get(field.name, "")
        if field.required and not value.strip():
            report.error(("fields", field.name), f"the workflow requires it; pass --field {field.name}=VALUE")
        elif value and (problem := misfit(field, value)):
            report.error(("fields", field.name), problem)
    return values


def likely_typos(declared: tuple[Field, ...], given: Mapping[str, str]) -> list[str]:
    """Warns of undeclared fields that resemble declared ones.

    A mistyped one would leave the default in force without a word.
    """
    names = {field.name for field in declared}
    omitted = names - given.keys()
    return [
        f"fields.{name}: the workflow declares no such field{hint}"
        for name in given
        if name not in names and (hint := suggestion(name, omitted))
    ]


def with_defaults(declared: tuple[Field, ...], given: Mapping[str, str]) -> dict[str, str]:
    return {field.name: field.default for field in declared if field.default is not None} | dict(given)


def check_declarations(declared: Sequence[Declared[str]], report: Report) -> None:
    seen = set()
    for field in declared:
        if field.name and field.name in seen:
            report.error((*field.at, "name"), f"the field {field.name!r} is declared twice")
        seen.add(field.name)
        for key, problem in _contradictions(field):
            report.error((*field.at, key), problem)


def _contradictions(field: Declared[str]) -> Iterator[tuple[str, str]]:
    if field.pattern and field.type != "string":
        yield "pattern", "only a string field takes a pattern"
    if field.values and field.type != "enum":
        yield "values", "only an enum field takes values"
    if field.type == "enum" and not field.values:
        yield "values", "an enum field needs values"
    if field.type == "list" and field.default is not None:
        yield "default", "a list takes no default; one that is left out is empty"
    if problem := patterns.fault(field.pattern):
        yield "pattern", problem
    elif field.default and (problem := misfit(field, field.default)):
        yield "default", problem


def misfit(field: Declared[str], value: str) -> str | None:
    """Why the text is no value of the field, or None if it is one."""
    if field.type in _FORMS:
        pattern, description = _FORMS[field.type]
        if not re.fullmatch(pattern, value):
            return f"must be {description}, not {value[:80]!r}"
    if field.values and value not in field.values:
        return f"must be one of {', '.join(field.values)}, not {value[:80]!r}"
    return patterns.mismatch(field.pattern, value) if field.pattern else None
