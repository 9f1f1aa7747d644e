"""Writes the API's replies as TypeScript declarations, by which tsc holds the page to them."""

import importlib
import json
import pkgutil
import sys
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

ROOT = Path(__file__).resolve().parent.parent
_SCALARS = {
    str: "string",
    int: "number",
    float: "number",
    bool: "boolean",
    NoneType: "null",
    object: "unknown",
    Any: "any",
}


def declarations() -> str:
    package = importlib.import_module("vincent.model.replies")
    modules = [
        importlib.import_module(it.name)
        for it in pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
    ]
    named = {name: it for module in modules for name, it in vars(module).items() if not name.startswith("_")}
    lines = [f"interface {name} {{ {_members(it)} }}" for name, it in named.items() if is_typeddict(it)]
    lines.append(f"type TranscriptRecord = {_spelled(named['TranscriptRecord'])};")
    return "declare namespace Api {\n" + "\n".join(lines) + "\n}\n"


def _members(reply: Any) -> str:
    return " ".join(
        f"{json.dumps(key)}{'?' * (key in reply.__optional_keys__)}: {_spelled(hint)};"
        for key, hint in get_type_hints(reply).items()
    )


def _spelled(hint: Any) -> str:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType, Literal):
        return f"({' | '.join(map(json.dumps if origin is Literal else _spelled, arguments))})"
    if origin is list:
        return f"{_spelled(arguments[0])}[]"
    if origin is dict:
        return f"Record<{_spelled(arguments[0])}, {_spelled(arguments[1])}>"
    return _SCALARS.get(hint) or str(hint.__name__)


if __name__ == "__main__":
    sys.path.insert(0, str(ROOT))
    (ROOT / "build").mkdir(exist_ok=True)
    (ROOT / "build/replies.d.ts").write_text(declarations(), "utf-8")
