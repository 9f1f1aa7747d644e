"""The workflows that a project can see, and how the API describes them."""

import json

import pytest

from tests.workflow.authoring import CATALOG, CONFIG, agent, command, context, flow, include
from vincent.workflow.definition import definition_document, entry_document, validation_document
from vincent.workflow.loading import parse
from vincent.workflow.registry import Registry, project_directory, signature
from vincent.workflow.templates.template import template


@pytest.fixture
def save(tmp_path):
    """Writes a file in a scope, and gives the registry as it then is."""

    def save(scope, name, text):
        directory = tmp_path / "global" if scope == "global" else project_directory(tmp_path)
        directory.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
        return Registry(tmp_path / "global", tmp_path)

    return save


def test_adhoc_is_built_in(tmp_path):
    [entry] = Registry(tmp_path / "absent", None).entries()
    [step] = entry.parsed.workflow.steps
    assert (entry.name, entry.scope, step.id, step.max_retries) == ("adhoc", "builtin", "run", 0)
    assert template(step.prompt).render(context()) == "Fix the bug"


def test_project_shadows_global_shadows_built_in(save):
    source = flow(command("a"), name="adhoc")
    assert save("global", "any.yml", source).find("adhoc").scope == "global"
    assert [entry.scope for entry in save("project", "other.yaml", source).entries()] == ["project"]


def test_a_saved_file_is_in_force_at_once(save, tmp_path):
    save("global", "w.yaml", flow(command("a")))
    before = signature(tmp_path / "global")
    assert save("global", "w.yaml", flow(command("bb"))).find("w").parsed.workflow.steps[0].id == "bb"
    assert signature(tmp_path / "global") != before


def test_a_broken_file_is_listed_and_harms_no_other(save):
    for name, text in {
        "broken.yaml": "a: [",
        "notes.txt": "[",
        ".#w.yaml": "[",
        "big.yaml": "#" * 2**21,
    }.items():
        save("project", name, text)
    registry = save("project", "w.yaml", flow(command("a")))
    broken = {entry.name: bool(entry.parsed.report.errors) for entry in registry.entries()}
    assert broken == {"adhoc": False, "big": True, "broken": True, "w": False}
    document = definition_document(registry.find("broken"), 3, CONFIG, CATALOG)
    assert (document["definition"], document["steps"], document["errors"][0]["line"]) == (None, [], 1)
    assert "invalid YAML" in document["error"]


def test_the_loser_of_a_duplicate_name_is_listed_after_the_winner(save):
    save("global", "a.yaml", flow(command("first")))
    registry = save("global", "b.yaml", flow(command("second")))
    _, winner, loser = registry.entries()
    assert registry.find("w") is winner
    assert "a.yaml has it too" in loser.parsed.report.errors[0].message


def test_an_entry_and_its_definition_as_authored(save, tmp_path):
    head = (
        "platforms: [windows]\nfields: [{name: ticket, pattern: x}]\ndefaults: {agent: claude, timeout: 90m}"
    )
    entry = save(
        "project", "w.yaml", flow(agent("a", "name: Ask, on_input: require"), include("x"), head=head)
    ).find("w")
    declared = [{"name": "ticket", "type": "string", "required": False, "pattern": "x"}]
    listed = {
        "name": "w",
        "scope": "project",
        "project_id": 3,
        "file": str(project_directory(tmp_path) / "w.yaml"),
        "description": "",
        "fields": declared,
        "steps": [
            {"id": "a", "name": "Ask", "type": "agent", "agent": "claude"},
            {"id": "with-x", "name": "with-x", "type": "include", "agent": None},
        ],
        "platforms": ["windows"],
        "platform_supported": False,
        "requires_input": True,
        "includes": ["x"],
    }
    assert entry_document(entry, 3, CONFIG, CATALOG) == listed
    assert json.loads(json.dumps(definition_document(entry, 3, CONFIG, CATALOG))) == listed | {
        "definition": {
            "name": "w",
            "platforms": ["windows"],
            "fields": declared,
            "defaults": {"agent": "claude", "timeout": "1h30m0s"},
            "steps": [
                {"id": "a", "type": "agent", "name": "Ask", "prompt": "work", "on_input": "require"},
                {"id": "with-x", "type": "include", "workflow": "x"},
            ],
        }
    }


def test_findings_leave_out_what_is_not_known():
    def verdict(source):
        return validation_document(parse(source), CONFIG, CATALOG)

    assert verdict(flow(command("a"))) == {"valid": True, "name": "w", "errors": [], "warnings": []}
    assert verdict("name: w")["errors"] == [{"path": "steps", "line": 1, "message": "steps is required"}]
    assert verdict("[").keys() == {"valid", "errors", "warnings"}


def test_a_broken_link_holds_its_name(tmp_path):
    (tmp_path / "adhoc.yaml").symlink_to(tmp_path / "gone")
    [problem] = Registry(tmp_path, None).find("adhoc").parsed.report.errors
    assert "cannot read the file" in problem.message
