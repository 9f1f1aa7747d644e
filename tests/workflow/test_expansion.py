"""Includes and lanes, made into a snapshot that stands alone."""

import random
from dataclasses import replace

import pytest

from tests.workflow.authoring import CONFIG, agent, command, flow, include, snapshot, sound
from vincent.model.errors import InvalidError, ReasonedError
from vincent.model.units import Duration
from vincent.settings.config import FanOutLimits, IncludeLimits
from vincent.workflow import schema
from vincent.workflow.loading import from_snapshot, to_text
from vincent.workflow.resolution import lane_workflow, with_defaults
from vincent.workflow.step_checks import guards


def looped(*members):
    return f"{{id: again, type: loop, count: 2, steps: [{', '.join(members)}]}}"


def lanes(*bodies):
    listed = ", ".join(f"{{id: l{number}, {body}}}" for number, body in enumerate(bodies))
    return f"{{id: spread, type: fan_out, lanes: [{listed}]}}"


def test_a_workflow_with_nothing_to_expand_keeps_its_text(tmp_path):
    source = "# A comment.\n" + flow(command("a"))
    assert snapshot(tmp_path, source).text == source


def test_included_steps_keep_their_defaults_and_take_the_includes_guard(tmp_path):
    root = flow(
        include("outer", "if: task.id > 1"), command("own"), head="defaults: {timeout: 1m, max_retries: 7}"
    )
    outer = flow(include("inner"), name="outer", head="defaults: {timeout: 2m}")
    inner = flow(command("deep", more="if: true"), name="inner")
    workflow = from_snapshot(snapshot(tmp_path, root, outer, inner).text)
    deep, own = (with_defaults(step, workflow) for step in workflow.steps)
    assert [inclusion.workflow for inclusion in deep.included] == ["outer", "inner"]
    assert (deep.timeout, deep.max_retries, own.timeout) == (120, 7, 60)
    assert guards(deep) == ["task.id > 1", "true"]


def test_a_group_in_a_lane_of_an_included_file_keeps_that_files_defaults(tmp_path):
    other = flow(lanes(f"steps: [{looped(command('a'))}]"), name="other", head="defaults: {timeout: 2m}")
    parent = snapshot(tmp_path, flow(include("other", "if: true")), other).workflow
    [step] = parent.steps
    child = from_snapshot(to_text(lane_workflow(step.lanes[0], step, parent)))
    group, member = (with_defaults(it, child) for it in schema.walk(child.steps))
    assert (group.timeout, member.timeout) == (None, 120)
    assert guards(group) == guards(member) == []


def test_a_lanes_workflow_is_copied_into_the_snapshot(tmp_path):
    others = flow(include("inner"), name="other"), flow(command("a"), name="inner")
    workflow = from_snapshot(snapshot(tmp_path, flow(lanes("workflow: other")), *others).text)
    [step] = workflow.steps
    assert [it.id for it in lane_workflow(step.lanes[0], step, workflow).steps] == ["a"]


def test_a_fragment_may_break_and_refer_to_the_steps_around_it(tmp_path):
    fragment = flow("{id: stop, type: break, if: steps.a.exit_code == 0}", name="other")
    workflow = snapshot(tmp_path, flow(looped(command("a"), include("other"))), fragment).workflow
    assert [step.id for step in schema.walk(workflow.steps)] == ["again", "a", "stop"]


def other(*steps, head=""):
    return flow(*steps, name="other", head=head)


@pytest.mark.parametrize(
    ("root", "others", "complaint"),
    [
        (include("othr"), [other(command("a"))], "'othr' not found; did you mean 'other'"),
        (lanes("workflow: gone"), [], "'gone' not found"),
        (include("w"), [], "workflow cycle: w -> w"),
        (include("other"), [other(lanes("workflow: w"))], "workflow cycle: w -> other -> w"),
        (looped(command("a"), include("other")), [other(command("a"))], "'a' is used twice.*'other'"),
        (looped(include("other")), [other("{id: a, type: manual}")], "manual step 'a' once expanded"),
        (
            looped(include("other")),
            [other(agent("a"), head="defaults: {on_input: require}")],
            "once expanded",
        ),
        (
            include("other"),
            [other(command("a"), head="platforms: [windows]")],
            "'other' is for the platforms",
        ),
        (include("other"), [other("{id: a, type: command}")], "'other' is invalid: line 3"),
        (include("other"), [other(command("a", "echo {{ steps.b.result }}"))], "no step 'b'.*'other'"),
        (include("other", "if: steps.b.result == ''"), [other(command("a"))], "no step 'b'"),
        (include("other"), [other(agent("a"), head="defaults: {agent: nobody}")], "unknown agent 'nobody'"),
        (lanes("workflow: other"), [other(agent("a", "agent: nobody"))], "unknown agent 'nobody'"),
        (lanes("workflow: other"), [other(command("a"), command("a"))], "in lane 'l0'.*twice"),
    ],
)
def test_creation_names_the_culprit(root, others, complaint, tmp_path):
    with pytest.raises(InvalidError, match=complaint):
        snapshot(tmp_path, flow(root), *others)


@pytest.mark.parametrize(
    ("platforms", "runs"), [("posix", True), ("linux, darwin", True), ("windows", False)]
)
def test_a_workflow_for_another_host_is_valid_and_refused_at_creation(platforms, runs, tmp_path):
    source = flow(command("a"), head=f"platforms: [{platforms}]")
    workflow = sound(source)
    if runs:
        assert snapshot(tmp_path, source).workflow == workflow
    else:
        with pytest.raises(InvalidError, match="platforms windows"):
            snapshot(tmp_path, source)


def chain(length, last):
    return [flow(include(f"c{n + 1}") if n < length else last, name=f"c{n}") for n in range(length + 1)]


def test_includes_nest_to_the_limit_and_a_cycle_is_named_first(tmp_path):
    assert snapshot(tmp_path, *chain(5, command("a"))).workflow.steps[0].id == "a"
    with pytest.raises(InvalidError, match=r"include\.max_depth \(5\)"):
        snapshot(tmp_path, *chain(6, command("a")))
    with pytest.raises(InvalidError, match="workflow cycle"):
        snapshot(tmp_path, *chain(8, include("c0")))


def test_fan_out_limits_name_their_key(tmp_path):
    config = replace(CONFIG, fan_out=FanOutLimits(max_depth=2, max_tasks=3))
    leaf = f"steps: [{command('a')}]"
    two_deep = f"steps: [{lanes(leaf)}]"
    assert snapshot(tmp_path, flow(lanes(two_deep, leaf)), config=config).warnings == []
    with pytest.raises(InvalidError, match=r"fan_out\.max_depth"):
        snapshot(tmp_path, flow(lanes(f"steps: [{lanes(two_deep)}]")), config=config)
    with pytest.raises(InvalidError, match=r"fan_out\.max_tasks"):
        snapshot(tmp_path, flow(lanes(two_deep, two_deep)), config=config)


def test_includes_that_multiply_are_refused(tmp_path):
    files = [flow(*[include(f"c{n + 1}")] * 10, name=f"c{n}") for n in range(9)]
    config = replace(CONFIG, include=IncludeLimits(max_depth=20))
    with pytest.raises(InvalidError, match="more steps than the limit"):
        snapshot(tmp_path, *files, flow(command("a"), name="c9"), config=config)


def test_a_damaged_snapshot_is_a_reasoned_failure():
    with pytest.raises(ReasonedError, match="cannot be read"):
        from_snapshot("steps: [")


def test_any_workflow_comes_back_from_its_snapshot_the_same():
    chance = random.Random(6)
    awkward = ["no", "null", "~", "<<", "1.10", "- a", "a: b", " #", "\n", "\t", "\r", "\x85", "\u2028", "😀"]
    awkward += ["'", '"', "\\", " ", "\x1b", "\ufeff", "---", "*a", "!", "|", "{{ task.id }}"]

    def text():
        return "".join(chance.choices(awkward, k=chance.choice([0, 1, 1, 5])))

    def step(step_id, depth):
        timeout = chance.choice([None, Duration.parse(f"{chance.randint(1, 10**7)}ms")])
        if depth and chance.random() < 0.3:
            members = (step("a", depth - 1), step("b", depth - 1))
            lane = schema.Lane(id="on", steps=members, fields={text(): text()}, priority=-1)
            resolver = schema.AgentStep(id=f"{step_id}-fix", prompt=f"x{text()}")
            return schema.FanOutStep(
                id=step_id, lanes=(lane,), merge=schema.Join(on_conflict="agent", agent=resolver)
            )
        run = schema.CommandStep(
            id=f"{step_id}-run", run=f"{text()}x{text()}", env={"A": text()}, timeout=timeout
        )
        items = chance.choice([text(), (text(), text()), ()])
        return chance.choice(
            [
                run,
                schema.AgentStep(id=step_id, name=text(), prompt=f"{text()}x", model=text(), max_retries=0),
                schema.ManualStep(id=step_id, instructions=text(), if_="true"),
                schema.LoopStep(id=step_id, for_each=items, steps=(run,), timeout=timeout),
            ]
        )

    for _ in range(120):
        declared = (schema.Field(name="null", default=text(), label=text()),)
        steps = tuple(step(step_id, 2) for step_id in ("no", "1.10", "null"))
        workflow = schema.Workflow(name=f"{text()}x", description=text(), fields=declared, steps=steps)
        assert from_snapshot(to_text(workflow)) == workflow
