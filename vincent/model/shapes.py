"""The one checker for config, workflows and request bodies.

A shape is a frozen dataclass. Its annotations say what each key takes: text, numbers, booleans, durations,
sizes, enums, tuples, mappings, other shapes, unions of shapes told apart by a `type` key (their `kind`), and
with `object`, any JSON.
A trailing underscore is not part of the key, and an uncompared field `at` gets the record's path.
"""

import dataclasses
import json
import math
import re
from collections.abc import Callable, Mapping
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from vincent.model.report import KeyPath, Report
from vincent.model.rules import Rule
from vincent.model.text import suggestion
from vincent.model.units import Duration, Size

T = TypeVar("T")

_BAD: Any = object()
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NULLS = ("", "~", "null", "Null", "NULL")
_INTEGER = re.compile(r"[-+]?[0-9]{1,30}")
_NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


class Unquoted(str):
    """A bare YAML scalar. It is the text as typed until a shape asks for something else."""


@dataclasses.dataclass(frozen=True)
class Key:
    attribute: str
    annotation: Any
    required: bool


def _cached(function: Callable[[Any], T]) -> Callable[[Any], T]:
    """`cache`, typed to take a class, which mypy does not believe to be hashable."""
    return cache(function)


@_cached
def keys_of(shape: Any) -> Mapping[str, Key]:
    hints = get_type_hints(shape, include_extras=True)
    return {
        field.name.removesuffix("_"): Key(
            field.name,
            hints[field.name],
            field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING,
        )
        for field in dataclasses.fields(shape)
        if field.name != "at" or field.compare
    }


def read(shape: type[T], data: object, report: Report) -> T:
    """`data` as a record. What is wrong is reported and left blank, so that later checks can still run."""
    record = _Reader(report).read(shape, data, ())
    return cast(T, _blank(shape) if record is _BAD else record)


def require(shape: type[T], data: object) -> T:
    report = Report()
    record = read(shape, data, report)
    report.raise_errors()
    return record


def to_data(value: Any, *, defaults: bool = False) -> Any:
    """The JSON that `read` would turn into `value`. Keys at their default are left out unless asked for."""
    if dataclasses.is_dataclass(value):
        return _record_to_data(value, defaults)
    if isinstance(value, Mapping):
        return {key: to_data(item, defaults=defaults) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [to_data(item, defaults=defaults) for item in value]
    return str(value) if isinstance(value, Duration | Enum) else value


def _record_to_data(record: Any, defaults: bool) -> dict[str, Any]:
    keys, blank = keys_of(type(record)), _blank(type(record))
    data = {}
    for name, key in keys.items():
        value = getattr(record, key.attribute)
        if defaults or key.required or value != getattr(blank, key.attribute):
            data[name] = to_data(value, defaults=defaults)
    if "kind" in keys or not hasattr(record, "kind"):
        return data
    return {"id": data.pop("id"), "type": record.kind, **data}


def present(**keys: object) -> dict[str, Any]:
    """The keys whose values are not empty, for JSON that leaves the others out."""
    return {key: value for key, value in keys.items() if value}


def alternatives(annotation: Any) -> tuple[Any, ...]:
    """The members of a union other than None, or the one type."""
    members = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    return tuple(member for member in members if member is not NoneType)


def choices(annotation: Any) -> Mapping[str, object] | None:
    """The words that an enum or a literal takes."""
    if get_origin(annotation) is Literal:
        return {word: word for word in get_args(annotation)}
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return {member.value: member for member in annotation}
    return None


@_cached
def _blank(annotation: Any) -> Any:
    if get_origin(annotation) is Annotated:
        return _blank(get_args(annotation)[0])
    if dataclasses.is_dataclass(annotation) and isinstance(annotation, type):
        required = (key for key in keys_of(annotation).values() if key.required)
        return annotation(**{key.attribute: _blank(key.annotation) for key in required})
    return {str: "", int: 0, tuple: ()}.get(get_origin(annotation) or annotation)


class _Reader:
    def __init__(self, report: Report) -> None:
        self._report = report

    def read(self, annotation: Any, data: Any, path: KeyPath) -> Any:
        if self._report.full:
            return _BAD
        try:
            return self._convert(annotation, data, path)
        except ValueError as error:
            return self._refuse(path, str(error))

    def _refuse(self, path: KeyPath, message: str) -> Any:
        self._report.error(path, message)
        self._report.unread.add(path)
        return _BAD

    def _convert(self, annotation: Any, data: Any, path: KeyPath) -> Any:
        origin, arguments = get_origin(annotation), get_args(annotation)
        if origin is Annotated:
            return self._constrained(arguments[0], arguments[1:], data, path)
        if origin in (Union, UnionType):
            null = data is None and NoneType in arguments
            return None if null else self._union(alternatives(annotation), data, path)
        if origin is tuple:
            entries = enumerate(_expect(list, data, "a list"))
            items = (self.read(arguments[0], item, (*path, index)) for index, item in entries)
            return tuple(item for item in items if item is not _BAD)
        if origin is Mapping:
            pairs = (
                (self.read(arguments[0], key, (*path, key)), self.read(arguments[1], item, (*path, key)))
                for key, item in _expect(dict, data, "a mapping").items()
            )
            return {key: item for key, item in pairs if key is not _BAD and item is not _BAD}
        if dataclasses.is_dataclass(annotation):
            return self._record(annotation, _expect(dict, data, "a mapping of keys to values"), path)
        if words := choices(annotation):
            return _choose(words, data)
        return _SCALARS[annotation](data)

    def _constrained(self, annotation: Any, notes: tuple[Any, ...], data: Any, path: KeyPath) -> Any:
        known_errors = len(self._report.errors)
        value = self._convert(annotation, data, path)
        if len(self._report.errors) == known_errors:
            for note in notes:
                if isinstance(note, Rule) and not note.holds(value):
                    raise ValueError(note.complaint)
        return value

    def _union(self, members: tuple[Any, ...], data: Any, path: KeyPath) -> Any:
        if len(members) > 1 and dataclasses.is_dataclass(members[0]):
            data = _expect(dict, data, "a mapping of keys to values")
            kinds = {member.kind: member for member in members}
            try:
                shape = _choose(kinds, data.get("type"))
            except ValueError as error:
                message = str(error) if "type" in data else f"is required, and {error}"
                return self._refuse((*path, "type"), message)
            return self._record(shape, data, path)
        # Any other union is one value, or else a list or a mapping of them, in that order.
        several = isinstance(data, dict if get_origin(members[-1]) is Mapping else list)
        return self._convert(members[-1 if several else 0], data, path)

    def _record(self, shape: Any, data: dict[str, Any], path: KeyPath) -> Any:
        keys = keys_of(shape)
        values: dict[str, Any] = {"at": path} if hasattr(shape, "at") else {}
        for name, item in data.items():
            if self._report.full:
                break
            if name == "type" and item == getattr(shape, "kind", _BAD):
                continue
            if (key := keys.get(name)) is None:
                within = f" in a step of type {shape.kind}" if hasattr(shape, "kind") else ""
                message = f"unknown key {name[:80]!r}{within}{suggestion(name, keys)}"
                self._report.error((*path, name), message)
            elif not _absent(item, key):
                values[key.attribute] = self.read(key.annotation, item, (*path, name))
        for name, key in keys.items():
            if not key.required:
                continue
            if key.attribute not in values:
                self._refuse((*path, name), f"{name} is required")
            if values.get(key.attribute, _BAD) is _BAD:
                values[key.attribute] = _blank(key.annotation)
        return shape(**{name: value for name, value in values.items() if value is not _BAD})


def _absent(data: object, key: Key) -> bool:
    if isinstance(data, Unquoted):
        return not data if key.required else data in _NULLS
    return data is None


def _expect(kind: type[T], data: object, description: str) -> T:
    if not isinstance(data, kind):
        raise ValueError(f"must be {description}")
    return data


def _choose(words: Mapping[str, T], data: object) -> T:
    if isinstance(data, str) and data in words:
        return words[data]
    hint = f", not {data[:80]!r}{suggestion(data, words)}" if isinstance(data, str) else ""
    raise ValueError(f"must be one of {', '.join(words)}{hint}")


def _text(data: object) -> str:
    if isinstance(data, list):  # As YAML reads the command `[ -f x ]`.
        raise ValueError("must be a string, not a list; put text that starts with [ in quotes")
    text = _expect(str, data, "a string")
    if _NOT_TEXT.search(text):
        raise ValueError("must not contain a NUL or a lone surrogate")
    return str(text)


def _boolean(data: object) -> bool:
    if isinstance(data, Unquoted):
        data = _BOOLEANS.get(data.lower())
    if not isinstance(data, bool):
        raise _mistyped("true or false", data, lambda text: text.lower() in _BOOLEANS)
    return data


def _integer(data: object) -> int:
    if isinstance(data, Unquoted) and _INTEGER.fullmatch(data):
        data = int(data)
    if type(data) is not int:
        raise _mistyped("a whole number", data, _INTEGER.fullmatch)
    if abs(data) > 2**53:
        raise ValueError("is too large")
    return data


def _number(data: object) -> float:
    if isinstance(data, Unquoted) and _NUMBER.fullmatch(data):
        data = float(data)
    if type(data) is int:
        return float(_integer(data))
    if not isinstance(data, float) or not math.isfinite(data):
        raise _mistyped("a number", data, _NUMBER.fullmatch)
    return data


def _mistyped(wanted: str, data: object, fits_unquoted: Callable[[str], object]) -> ValueError:
    only_quoted = type(data) is str and fits_unquoted(data)
    return ValueError(f"must be {wanted}, without quotes" if only_quoted else f"must be {wanted}")


def _json(data: object) -> object:
    try:
        json.dumps(data, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError):
        raise ValueError("must be JSON without a lone surrogate, an endless number or deep nesting") from None
    return data


_SCALARS: Mapping[Any, Any] = {
    object: _json,
    str: _text,
    bool: _boolean,
    int: _integer,
    float: _number,
    Duration: lambda data: Duration.parse(_expect(str, data, "a duration such as 90s")),
    Size: lambda data: Size.parse(_expect(str, data, "a size such as 512MB")),
}
