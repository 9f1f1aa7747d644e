"""The schema for editors follows the validator's declarations."""

import json
import re

from vincent.model import shapes
from vincent.workflow.json_schema import json_schema
from vincent.workflow.schema import Step

SCHEMA = json.loads(json.dumps(json_schema()))
DEFINITIONS = SCHEMA["definitions"]


def test_each_step_type_has_the_validators_keys_but_for_those_of_snapshots():
    for shape in shapes.alternatives(Step):
        described = DEFINITIONS[shape.__name__]
        assert described["properties"].keys() == {"type", *shapes.keys_of(shape)} - {"included"}
        assert described["additionalProperties"] is False
        assert shape.kind in DEFINITIONS["Step"]["properties"]["type"]["enum"]
    assert "resolved" not in DEFINITIONS["Lane"]["properties"]


def test_every_definition_is_used_and_every_reference_defined():
    assert set(re.findall(r"#/definitions/(\w+)", json.dumps(SCHEMA))) == DEFINITIONS.keys()


def test_rules_and_help_are_carried_over():
    keys = DEFINITIONS["CommandStep"]["properties"]
    assert SCHEMA["required"] == ["name", "steps"]
    assert keys["max_retries"] == {
        "type": "integer",
        "minimum": 0,
        "description": "Attempts after the first. The default is 1.",
    }
    assert re.search(keys["id"]["pattern"], "run-tests")
    assert not re.search(keys["id"]["pattern"], "Run tests")
