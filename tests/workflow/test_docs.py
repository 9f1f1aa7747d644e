"""The page for authors stays true."""

import re
from pathlib import Path
from typing import get_args

import pytest

from tests.workflow.authoring import CATALOG, snapshot, warnings
from vincent.model import shapes
from vincent.model.records import AgentChoice
from vincent.workflow import fields, schema
from vincent.workflow.context import Scene, TaskFacts
from vincent.workflow.preview import preview
from vincent.workflow.starters import starters

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "workflows.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(
    r"^```yaml\n(.*?)^```", PAGE + (DOCS / "automation.md").read_text("utf-8"), re.DOTALL | re.MULTILINE
)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.split()[1])
def test_an_example_validates_expands_and_renders(example, tmp_path):
    assert warnings(example) == []
    workflow = snapshot(tmp_path, example, *EXAMPLES).workflow
    task = TaskFacts(title="A title", fields=fields.with_defaults(workflow.fields, {"ticket": "OPS-1"}))
    entries = preview(Scene(workflow, task), AgentChoice(), CATALOG)
    assert [entry for entry in entries if "error" in entry] == []


def test_every_key_and_step_type_is_described():
    steps = shapes.alternatives(schema.Step)
    records = (schema.Workflow, schema.Field, schema.Defaults, schema.Lane, schema.Join, *steps)
    words = {step.kind for step in steps} | {
        name
        for record in records
        for name, key in shapes.keys_of(record).items()
        if schema.SNAPSHOT_ONLY not in get_args(key.annotation)
    }
    assert {word for word in words if not re.search(rf"`{word}`|\b{word}:", PAGE)} == set()


def test_the_starters_that_it_names_are_offered():
    [row] = re.findall(r"commented starter: (.*)", PAGE)
    assert re.findall(r"`(.*?)`", row) == list(starters())
