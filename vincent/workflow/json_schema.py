"""A JSON Schema of workflow files for editors, made from the declarations that the validator reads."""

import dataclasses
from collections.abc import Mapping
from typing import Annotated, Any, get_args, get_origin

from typing_extensions import Doc

from vincent.model import shapes
from vincent.model.rules import Rule
from vincent.model.units import DURATION_PATTERN, Duration
from vincent.workflow.schema import SNAPSHOT_ONLY, Step, Workflow

_Schema = dict[str, Any]

_SCALARS: Mapping[object, _Schema] = {
    # An editor reads `run: true` and `model: 4.10` as a boolean and a number. We read them as text.
    str: {"type": ["string", "number", "boolean"]},
    bool: {"enum": [True, False, "yes", "no", "on", "off"]},
    int: {"type": "integer"},
    float: {"type": "number"},
    Duration: {"anyOf": [{"type": "string", "pattern": f"^(?:{DURATION_PATTERN})$"}, {"const": 0}]},
}


def json_schema() -> dict[str, object]:
    builder = _Builder()
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "vincent workflow",
        **builder.record(Workflow),
        "definitions": builder.definitions,
    }


class _Builder:
    def __init__(self) -> None:
        self.definitions: dict[str, _Schema] = {"Step": {}}
        kinds = {shape.kind: shape for shape in shapes.alternatives(Step)}
        # With if and then, an editor complains about the one type that was named, not about all of them.
        self.definitions["Step"] = {
            "type": "object",
            "required": ["type"],
            "properties": {"type": {"enum": list(kinds)}},
            "allOf": [
                {
                    "if": {"required": ["type"], "properties": {"type": {"const": kind}}},
                    "then": self._of(shape),
                }
                for kind, shape in kinds.items()
            ],
        }

    def record(self, shape: Any) -> _Schema:
        keys = shapes.keys_of(shape)
        properties = {
            name: self._of(key.annotation)
            for name, key in keys.items()
            if SNAPSHOT_ONLY not in get_args(key.annotation)
        }
        if hasattr(shape, "kind"):
            properties["type"] = {"const": shape.kind, "description": shape.__doc__}
        return {
            "type": "object",
            "properties": properties,
            "required": [name for name, key in keys.items() if key.required],
            "additionalProperties": False,
        }

    def _of(self, annotation: Any) -> _Schema:
        origin, arguments = get_origin(annotation), get_args(annotation)
        if origin is Annotated:
            return self._annotated(arguments[0], arguments[1:])
        members = shapes.alternatives(annotation)
        if members == shapes.alternatives(Step):
            return _reference("Step")
        if members != (annotation,):
            schemas = [self._of(member) for member in members]
            return {"anyOf": schemas} if len(schemas) > 1 else schemas[0]
        if origin is tuple:
            return {"type": "array", "items": self._of(arguments[0])}
        if origin is Mapping:
            names, values = map(self._of, arguments)
            return {"type": "object", "propertyNames": names, "additionalProperties": values}
        if isinstance(annotation, type) and dataclasses.is_dataclass(annotation):
            if annotation.__name__ not in self.definitions:
                self.definitions[annotation.__name__] = self.record(annotation)
            return _reference(annotation.__name__)
        if words := shapes.choices(annotation):
            return {"enum": list(words)}
        return _SCALARS[annotation]

    def _annotated(self, annotation: Any, notes: tuple[object, ...]) -> _Schema:
        schema = self._of(annotation)
        # Draft 7 ignores what stands beside a $ref.
        schema = {"allOf": [schema]} if "$ref" in schema else dict(schema)
        for note in notes:
            if isinstance(note, Rule):
                schema |= note.schema
            elif isinstance(note, Doc):
                schema["description"] = note.documentation
        return schema


def _reference(name: str) -> _Schema:
    return {"$ref": f"#/definitions/{name}"}
