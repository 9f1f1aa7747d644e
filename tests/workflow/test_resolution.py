"""Which agent, model and effort a step gets."""

import pytest

from tests.workflow.authoring import CATALOG, agent, errors, flow, include, snapshot, sound, warnings
from vincent.model.errors import InvalidError
from vincent.model.records import AgentChoice
from vincent.workflow.resolution import lane_choice, requires_input, resolve


def chosen(workflow, **task):
    resolved = resolve(workflow.steps[0], AgentChoice(**task), workflow, CATALOG)
    return [f"{it.value}/{it.source}" for it in (resolved.agent, resolved.model, resolved.effort)]


@pytest.mark.parametrize(
    ("step", "task", "defaults", "expected"),
    [
        ("", {}, "", ["claude/adapter", "/adapter", "/adapter"]),
        ("", {}, "model: opus", ["claude/adapter", "opus/workflow", "/adapter"]),
        (
            "effort: low",
            {"model": "haiku"},
            "agent: claude, model: opus",
            ["claude/workflow", "haiku/task", "low/step"],
        ),
        ("", {"agent": "script"}, "agent: claude, model: opus", ["script/task", "/adapter", "/adapter"]),
        ("agent: script", {"model": "haiku"}, "model: opus", ["script/step", "/adapter", "/adapter"]),
        (
            "agent: claude",
            {"agent": "script", "model": "m"},
            "model: opus",
            ["claude/step", "opus/workflow", "/adapter"],
        ),
    ],
)
def test_the_nearest_level_with_the_same_agent_wins(step, task, defaults, expected):
    assert chosen(sound(flow(agent("a", step), head=f"defaults: {{{defaults}}}")), **task) == expected


def test_an_included_files_defaults_come_between_the_task_and_the_workflow(tmp_path):
    root = flow(include("other"), head="defaults: {model: opus, effort: high}")
    workflow = snapshot(
        tmp_path, root, flow(agent("a"), name="other", head="defaults: {model: haiku}")
    ).workflow
    assert chosen(workflow)[1:] == ["haiku/workflow", "high/workflow"]
    assert chosen(workflow, model="sonnet")[1] == "sonnet/task"


def test_a_lane_inherits_a_model_only_with_its_agent():
    lanes = "[{id: a, workflow: x}, {id: b, workflow: x, agent: claude}, {id: c, workflow: x, agent: script}]"
    workflow = sound(flow(f"{{id: spread, type: fan_out, lanes: {lanes}}}"))
    [step] = workflow.steps
    choices = [lane_choice(lane, step, AgentChoice(model="opus"), workflow, CATALOG) for lane in step.lanes]
    assert [(it.agent, it.model) for it in choices] == [(None, "opus"), ("claude", "opus"), ("script", None)]


def test_another_agents_value_is_an_error_and_an_unknown_one_a_warning():
    [error] = errors(flow(agent("a", "agent: codex, effort: max")))
    assert "the effort 'max' belongs to claude" in error
    [warning] = warnings(flow(agent("a", "agent: claude, model: next-year")))
    assert "passed as given" in warning


def test_a_tasks_choice_is_judged_at_creation(tmp_path):
    asking = flow(agent("ask", "on_input: require"))
    assert requires_input(sound(asking))
    assert not requires_input(sound(flow(agent("ask", "on_input: require, agent: claude"))))
    assert len(snapshot(tmp_path, asking, model="next-year").warnings) == 1
    with pytest.raises(InvalidError, match=r"step 'ask' .* script cannot ask"):
        snapshot(tmp_path, asking, agent="script")
    with pytest.raises(InvalidError, match="unknown agent 'nobody'"):
        snapshot(tmp_path, asking, agent="nobody")
