"""A step's typed result: the JSON Schema that it is asked for in, and the reading of what it gave."""

import json
import re
from collections.abc import Sequence

from vincent.model import shapes
from vincent.model.errors import InvalidError, ReasonedError
from vincent.model.message import Message
from vincent.model.reasons import Reason
from vincent.model.text import abridged, suggestion
from vincent.workflow import fields
from vincent.workflow.schema import OutputKey

_MOST_OPENINGS = 2000
_INSIDE_AN_OBJECT = re.compile(r'[{,]\s*"[^"]*"\s*:[\s\[]*\Z')
# For each type: its name in JSON Schema, the Python types of its values, and what a message calls it.
_TYPES: dict[str, tuple[str, tuple[type, ...], str]] = {
    "string": ("string", (str,), "a string"),
    "enum": ("string", (str,), "a string"),
    "integer": ("integer", (int,), "a whole number"),
    "number": ("number", (int, float), "a number"),
    "boolean": ("boolean", (bool,), "true or false"),
    "list": ("array", (list,), "a list"),
}


def strict_object(**properties: object) -> dict[str, object]:
    """A JSON Schema in the strict form that structured output needs."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def schema(declared: Sequence[OutputKey]) -> dict[str, object]:
    """The schema of a result. The strict form requires every key, so an optional one may be null."""
    return strict_object(**{key.name: _property(key) for key in declared})


def instructions(declared: Sequence[OutputKey]) -> str:
    """What an agent is told after its prompt."""
    return (
        "When you have finished, end your last message with one JSON object that fits this JSON Schema, and "
        f"write nothing after it:\n{json.dumps(schema(declared), ensure_ascii=False)}"
    )


def final_json(text: str) -> Message | None:
    """The object that ends the text. One that it quotes on the way does not count, nor does part of one."""
    text = text.rstrip().removesuffix("```").rstrip()
    openings = [match.start() for match in re.finditer(r'\{\s*["}]', text)][-_MOST_OPENINGS:]
    for start in reversed(openings):
        if (found := Message.parse(text[start:])) is not None:
            return None if _INSIDE_AN_OBJECT.search(text[max(0, start - 300) : start]) else found
    return None


def read(declared: Sequence[OutputKey], text: str, *, cut: bool = False) -> dict[str, object]:
    """The result that ends `text`, with every declared key. Raises `output_invalid`, with each fault."""
    if (found := final_json(text)) is None:
        limit = "; only its last 200 lines or 64 KiB are read, so print the object on one line" * cut
        raise ReasonedError(Reason.OUTPUT_INVALID, f"it does not end with a JSON object{limit}")
    try:
        given = shapes.require(object, found.value)
    except InvalidError as error:
        raise ReasonedError(Reason.OUTPUT_INVALID, f"its output {error}") from error
    assert isinstance(given, dict)
    names = [key.name for key in declared]
    faults = [f"{key.name} {why}" for key in declared if (why := _fault(key, given.get(key.name)))]
    faults += [f"{it[:80]!r} is no key of it{suggestion(it, names)}" for it in given if it not in names]
    if faults:
        raise ReasonedError(
            Reason.OUTPUT_INVALID, abridged(f"its output does not fit: {'; '.join(faults)}", 4000)
        )
    return {key.name: _default(key) if given.get(key.name) is None else given[key.name] for key in declared}


def _property(key: OutputKey) -> dict[str, object]:
    kind = _TYPES[key.type][0]
    pattern = key.pattern and f"It must match the regular expression {key.pattern}"
    return shapes.present(
        type=kind if key.required else [kind, "null"],
        enum=key.values and [*key.values, *([] if key.required else [None])],
        items=key.type == "list" and {"type": "string"},
        description=" ".join(filter(None, (key.description or key.label, pattern))),
    )


def _fault(key: OutputKey, value: object) -> str | None:
    _, types, wanted = _TYPES[key.type]
    if value is None or (key.required and isinstance(value, str) and not value.strip()):
        return "is required" if key.required else None
    if type(value) not in types:
        return f"must be {wanted}, not {abridged(json.dumps(value, ensure_ascii=False), 80)}"
    return fields.misfit(key, value) if isinstance(value, str) else None


def _default(key: OutputKey) -> object:
    if key.type == "list":
        return []
    if key.type in ("string", "enum") or not key.default:
        return key.default
    return (
        key.default == "true"
        if key.type == "boolean"
        else (int if key.type == "integer" else float)(key.default)
    )
