"""YAML without its surprises: scalars stay as typed, keys are unique, and size and depth are bounded."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from vincent.model.errors import InvalidError
from vincent.model.report import KeyPath, Position, Problem, Report
from vincent.model.shapes import Unquoted
from vincent.model.units import MIB
from vincent.settings import yaml_mistakes

MAX_BYTES = MIB
_USUAL_BYTES = MIB // 32
_MAX_DEPTH = 48
_MAX_VALUES = 100_000
_MAX_TEXT = 4 * MIB
_TEXT_TAG = "tag:yaml.org,2002:str"


class _RefusedError(Exception):
    def __init__(self, message: str, line: int | None) -> None:
        self.problem = Problem(message, line=line)


@dataclass(frozen=True)
class _Anchored:
    value: Any
    values: int
    text: int
    depth: int


def read_file(path: Path) -> bytes:
    """Reads a file, but no more of it than `load` needs to see that it is too large."""
    with open(path, "rb") as file:
        start = file.read(_USUAL_BYTES)  # Asking for the limit at once would allocate it, for every request.
        return start if len(start) < _USUAL_BYTES else start + file.read(MAX_BYTES + 1 - _USUAL_BYTES)


def read_optional_file(path: Path) -> bytes:
    """Reads a file, or gives nothing if there is none.

    A broken link is an error, or settings that the user has would be ignored.
    """
    try:
        return read_file(path)
    except (FileNotFoundError, NotADirectoryError) as error:
        if path.is_symlink():
            raise InvalidError(f"cannot read {path}: it links to the missing {os.readlink(path)}") from error
        return b""
    except OSError as error:
        raise InvalidError(f"cannot read {path}: {error.strerror}") from error


def load(source: bytes | str, report: Report) -> Any:
    """Dicts, lists and strings, with their lines in `report`. None after reporting what is wrong."""
    data = source.encode(errors="surrogatepass") if isinstance(source, str) else source
    try:
        if len(data) > MAX_BYTES:
            raise _RefusedError(f"the file is larger than the limit of {MAX_BYTES} bytes (1 MiB)", None)
        builder = _Builder(data)
        document = builder.document()
    except _RefusedError as refusal:
        report.errors.append(refusal.problem)
    except yaml.MarkedYAMLError as error:
        report.errors.append(yaml_mistakes.bad_syntax(error, as_text(data)))
    except yaml.reader.ReaderError as error:
        report.errors.append(yaml_mistakes.not_text(error, data))
    else:
        report.positions = builder.positions
        return document
    return None


def as_text(source: bytes | str) -> str:
    """A source that `load` accepted, decoded as it was there."""
    if isinstance(source, bytes):
        source = source.decode(yaml.reader.Reader(source).encoding or "utf-8")
    return source.removeprefix("\ufeff")


def dump(data: Any) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=MAX_BYTES)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        # YAML takes these for line breaks, and keeps them only where they are escaped.
        if re.search("[\x85\u2028\u2029]", text):
            return self.represent_scalar(_TEXT_TAG, text, '"')
        return self.represent_scalar(_TEXT_TAG, text, "|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_text)


class _Loader(yaml.SafeLoader):
    """Lets a `?` stand inside a bare scalar between braces, as YAML does and PyYAML does not."""

    _in_a_scalar = False

    def scan_plain(self) -> yaml.ScalarToken:
        self._in_a_scalar = True
        token: yaml.ScalarToken = super().scan_plain()
        self._in_a_scalar = False
        return token

    def peek(self, index: int = 0) -> str:
        char: str = super().peek(index)
        return "x" if char == "?" and self._in_a_scalar else char


def _events(data: bytes) -> Iterator[yaml.Event]:
    loader = _Loader(data)
    try:
        yield from iter(loader.get_event, None)
    except (ValueError, OverflowError) as error:  # The parser lets these out, as for "\UFFFFFFFF".
        raise _RefusedError("invalid YAML: an escape or a number is out of range", loader.line + 1) from error


class _Builder:
    """Builds values from parser events, so that a bomb is refused before the rest is even read."""

    def __init__(self, data: bytes) -> None:
        self._events = _events(data)
        self._anchors: dict[str, _Anchored] = {}
        self._values = self._text = self._deepest = 0
        self.positions: dict[KeyPath, Position] = {(): Position(1)}

    def document(self) -> Any:
        documents = []
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                first = next(self._events)
                if (value := self._value(first, ())) != "":
                    documents.append(value)
                if len(documents) > 1:
                    raise _RefusedError("a file holds one document, and a second starts here", _line(first))
        return documents[0] if documents else {}

    def _value(self, event: Any, path: KeyPath) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if (anchored := self._anchors.get(event.anchor or "")) is None:
                message = f"*{event.anchor} names no anchor; quote a value that starts with *"
                raise _RefusedError(message, _line(event))
            self._count(event, anchored.values, anchored.text, len(path) + anchored.depth)
            return anchored.value
        if event.tag not in (None, _TEXT_TAG):
            raise _RefusedError("YAML tags are not supported; quote a value that starts with !", _line(event))
        values, text, deepest = self._values, self._text, self._deepest
        self._deepest = 0
        self._count(event, 1, len(getattr(event, "value", "")), len(path))
        value = self._build(event, path)
        if event.anchor:
            depth = self._deepest - len(path)
            self._anchors[event.anchor] = _Anchored(value, self._values - values, self._text - text, depth)
        self._deepest = max(deepest, self._deepest)
        return value

    def _build(self, event: Any, path: KeyPath) -> Any:
        if isinstance(event, yaml.MappingStartEvent):
            return self._mapping(path)
        if isinstance(event, yaml.SequenceStartEvent):
            items: list[Any] = []
            while not isinstance(item := next(self._events), yaml.SequenceEndEvent):
                self.positions[(*path, len(items))] = Position(_line(item))
                items.append(self._value(item, (*path, len(items))))
            return items
        if event.style is None and event.tag is None:
            return Unquoted(event.value)
        # JSON, which is also YAML, escapes an emoji as two surrogates.
        return event.value.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")

    def _mapping(self, path: KeyPath) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merges = False
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            key, line = self._value(event, (*path, "")), _line(event)
            if not isinstance(key, str):
                message = yaml_mistakes.UNQUOTED_TEMPLATE if isinstance(key, dict) else "a key must be text"
                raise _RefusedError(message, line)
            merges |= isinstance(key, Unquoted) and key == "<<"
            key = str(key)
            if key in own:
                first = self.positions[(*path, key)].line
                raise _RefusedError(f"duplicate key {key[:80]!r}: it is already given on line {first}", line)
            item = next(self._events)
            block = getattr(item, "style", None) == "|"
            self.positions[(*path, key)] = Position(line, _line(item) + 1 if block else None)
            own[key] = self._value(item, (*path, key))
        if not merges:
            return own
        return _merged(own.pop("<<"), self.positions[(*path, "<<")].line) | own

    def _count(self, event: Any, values: int, text: int, depth: int) -> None:
        self._values += values
        self._text += text
        self._deepest = max(self._deepest, depth)
        if depth > _MAX_DEPTH:
            raise _RefusedError(f"the nesting is deeper than the limit of {_MAX_DEPTH} levels", _line(event))
        if self._values > _MAX_VALUES or self._text > _MAX_TEXT:
            limit = f"{_MAX_VALUES} values or {_MAX_TEXT // MIB} MiB of text"
            message = f"with its aliases expanded, the file is past the limit of {limit}"
            raise _RefusedError(message, _line(event))


def _merged(value: Any, line: int) -> dict[str, Any]:
    """What a `<<` key brings in. Of several mappings, the first wins."""
    mappings = value if isinstance(value, list) else [value]
    if not all(isinstance(mapping, dict) for mapping in mappings):
        raise _RefusedError("<< takes a mapping or a list of them", line)
    return {key: item for mapping in reversed(mappings) for key, item in mapping.items()}


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
