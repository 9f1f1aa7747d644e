"""What `workflow render` shows, and the starters."""

import json

import pytest

from tests.workflow.authoring import CATALOG, agent, command, flow, include, snapshot, sound, warnings
from vincent.model.records import AgentChoice
from vincent.workflow import fields
from vincent.workflow.context import Scene, TaskFacts
from vincent.workflow.preview import preview
from vincent.workflow.starters import starters


def shown(workflow, **choice):
    task = TaskFacts(title="Fix it", fields=fields.with_defaults(workflow.fields, {}), branch_name="fix")
    entries = preview(Scene(workflow, task), AgentChoice(**choice), CATALOG)
    assert json.loads(json.dumps(entries)) == entries
    return {entry["id"]: entry for entry in entries}


def test_prompts_and_commands_are_those_a_task_would_get():
    plan = "{id: plan, type: agent, prompt: 'Plan: {{ task.title }}', effort: low}"
    use = command("use", "echo {{ steps.plan.result }}", "check: 'test {{ task.title }}', if: task.id > 1")
    assert list(shown(sound(flow(plan, use)), model="opus").values()) == [
        {"id": "plan", "name": "plan", "type": "agent", "depth": 0}
        | {"agent": "claude", "model": "opus", "effort": "low", "prompt": "Plan: Fix it"},
        {"id": "use", "name": "use", "type": "command", "depth": 0, "if": "task.id > 1"}
        | {"run": 'echo "${VINCENT_V1}"', "check": 'test "${VINCENT_V2}"'}
        | {"variables": {"VINCENT_V1": "<result of plan>", "VINCENT_V2": "Fix it"}},
    ]


def test_members_lanes_and_resolvers_come_in_order(tmp_path):
    root = flow(
        "{id: each, type: loop, for_each: [a, '{{ task.title }}'], steps: ["
        + include("save", "if: true")
        + "]}",
        "{id: spread, type: fan_out, lanes: [{id: web, workflow: web, agent: script, fields: {area: ui}}],"
        " merge: {on_conflict: agent, agent: {id: mend, prompt: '{{ conflicts[0] }}'}}}",
    )
    save = flow("{id: save, type: commit, message: '{{ loop.index }} {{ loop.item }}'}", name="save")
    web = flow(
        "{id: do, type: agent, prompt: '{{ task.title }} {{ task.fields.area }} {{ task.base_branch }}'}",
        name="web",
    )
    entries = shown(snapshot(tmp_path, root, save, web).workflow)
    assert {name: it["depth"] for name, it in entries.items()} == {
        "each": 0,
        "save": 1,
        "spread": 0,
        "do": 1,
        "mend": 1,
    }
    assert list(entries) == ["each", "save", "spread", "do", "mend"]
    assert entries["each"]["for_each"] == ["a", "Fix it"]
    assert (entries["save"]["message"], entries["save"]["if"]) == ("1 <item of each>", "true")
    assert [entries["do"][key] for key in ("lane", "agent", "prompt")] == [
        "web",
        "script",
        "Fix it — web ui fix",
    ]
    assert entries["mend"]["prompt"] == "<conflicted file>"


def test_a_missing_field_is_an_error_and_what_needs_a_real_result_stays_as_written():
    computed = "echo {{ (steps.a.result | fromjson).name }}"
    entries = shown(sound(flow(agent("a"), command("b", computed), command("c", "echo {{ task.fields.x }}"))))
    assert (entries["b"]["run"], entries["b"].get("error")) == (computed, None)
    assert entries["c"]["error"] == "run: 'x' is not set"


@pytest.mark.parametrize("name", starters())
def test_a_starter_is_sound_and_renders_with_its_defaults(name):
    text = starters()[name]
    assert warnings(text) == []
    assert sound(text).name == name
    entries = shown(sound(text)).values()
    assert [entry for entry in entries if "error" in entry] == []
    assert any("make test" in entry.get("check", entry.get("run", "")) for entry in entries)
