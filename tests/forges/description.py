"""GitHub's OpenAPI description, as scripts/test-forges.sh downloads it, made into JSON Schema."""

import json
import re
from functools import cache, reduce

from jsonschema import Draft4Validator

from tests.support.daemon import ROOT


def operation(route):
    path = re.sub(r"^/repo\b", "/repos/{owner}/{repo}", route.template)
    return _document()["paths"][path][route.method.lower()]


def request_schema(route):
    """Of the forms that a body may take, the first: that is the object with named keys."""
    schema = _json_schema(operation(route).get("requestBody", {})) or {"properties": {}}
    return schema.get("oneOf", [schema])[0]


def reply_schema(route, status):
    """None for a reply that has no body. Raises KeyError for a status that is not described."""
    return _json_schema(operation(route)["responses"][str(status)])


def component(name):
    return _document()["components"]["schemas"][name]


def faults(value, schema):
    validator = Draft4Validator({"allOf": [schema], "components": _document()["components"]})
    return [f"{it.json_path}: {it.message[-200:]}" for it in validator.iter_errors(value)]


def _json_schema(part):
    if "$ref" in part:
        part = reduce(dict.get, part["$ref"].split("/")[1:], _document())
    return part.get("content", {}).get("application/json", {}).get("schema")


@cache
def _document():
    path = ROOT / ".agents/openapi/api.github.com.json"
    assert path.exists(), f"{path} is missing; run ./build.sh test-forges"
    document = json.loads(path.read_bytes(), object_hook=_allow_null)
    # A key that GitHub does not describe is a fault too. Rules are exempt, being made of two schemas each.
    for name, schema in document["components"]["schemas"].items():
        if "properties" in schema and not name.startswith("repository-rule"):
            schema.setdefault("additionalProperties", False)
    return document


def _allow_null(schema):
    if schema.get("nullable") is not True:
        return schema
    if "allOf" in schema or "enum" in schema or "type" not in schema:
        return {"anyOf": [{"type": "null"}, schema]}
    return schema | {"type": [schema["type"], "null"]}
