"""Reads and writes JSON, and says where a value departs from a JSON Schema."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

Json = dict[str, Any]

_DEEPEST = 100
_LENIENT = json.JSONDecoder(strict=False)  # Small models leave raw newlines in strings.
_LIMITS = ("pattern", "minLength", "maxLength", "minimum", "maximum", "minItems", "maxItems")
_TYPES = {dict: "object", list: "array", str: "string", int: "integer", float: "number", bool: "boolean"}


def encoded(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":"), allow_nan=False).encode()


def for_the_wire(value: object) -> bytes:
    """JSON as UTF-8. The APIs refuse half a surrogate pair, so halves are joined or else replaced."""
    text = json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()


def parsed(text: str) -> Any:
    """The value with which the text begins. Raises ValueError unless it can also be written again."""
    try:
        value, _ = _LENIENT.raw_decode(text.lstrip())
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    level = [value]
    for _ in range(_DEEPEST):
        inner = (it.values() if isinstance(it, dict) else it for it in level if isinstance(it, dict | list))
        if not (level := [it for some in inner for it in some]):
            encoded(value)  # Refuses NaN and infinity.
            return value
    raise ValueError("it is nested too deeply")


def record(*required: str, **properties: Json) -> Json:
    """The schema of an object that has no other keys than these."""
    keys = {"properties": properties, "required": list(required)}
    return {"type": "object", **keys, "additionalProperties": False}


def typed(kind: str, description: str = "", **more: object) -> Json:
    return {"type": kind, **({"description": description} if description else {}), **more}


def without_limits(schema: Json) -> Json:
    """The schema's shape alone. llama.cpp makes a grammar of it, and refuses many patterns and lengths."""
    shape = {key: schema[key] for key in schema if key not in _LIMITS}
    if "items" in shape:
        shape["items"] = without_limits(shape["items"])
    if "properties" in shape:
        shape["properties"] = {name: without_limits(it) for name, it in shape["properties"].items()}
    return shape


def problems(value: Any, schema: Json, name: str) -> list[str]:
    """The first ways in which the value does not fit. Keywords that are not known here hold for any value."""
    return list(islice(_misfits(value, schema, name), 10))


def _misfits(value: Any, schema: Json, at: str) -> Iterator[str]:
    kinds = [schema["type"]] if isinstance(schema.get("type"), str) else schema.get("type", [])
    kind = _TYPES.get(type(value), "null")
    if kinds and kind not in kinds and not (kind == "integer" and "number" in kinds):
        yield f"{at} must be of type {' or '.join(kinds)}"
    elif "enum" in schema and value not in schema["enum"]:
        yield f"{at} must be one of {json.dumps(schema['enum'])}"
    elif "anyOf" in schema and all(any(_misfits(value, it, at)) for it in schema["anyOf"]):
        yield f"{at} must fit one of {json.dumps(schema['anyOf'])}"
    elif isinstance(value, dict):
        known = schema.get("properties", {})
        yield from (f"{at}.{key} is required" for key in schema.get("required", ()) if key not in value)
        for key, item in value.items():
            if key not in known and schema.get("additionalProperties") is False:
                yield f"{at} has no key {key[:80]!r}; its keys are {', '.join(known)}"
            yield from _misfits(item, known.get(key, {}), f"{at}.{key}")
    elif isinstance(value, list):
        yield from _outside(len(value), schema, "minItems", "maxItems", f"the length of {at}")
        for index, item in enumerate(value):
            yield from _misfits(item, schema.get("items", {}), f"{at}[{index}]")
    elif isinstance(value, str):
        yield from _outside(len(value), schema, "minLength", "maxLength", f"the length of {at}")
        if not re.search(schema.get("pattern", ""), value):
            yield f"{at} must match {schema['pattern']}"
    elif kind in ("integer", "number"):
        yield from _outside(value, schema, "minimum", "maximum", at)


def _outside(number: float, schema: Json, least: str, most: str, what: str) -> Iterator[str]:
    if number < schema.get(least, number):
        yield f"{what} must be at least {schema[least]}"
    if number > schema.get(most, number):
        yield f"{what} must be at most {schema[most]}"
