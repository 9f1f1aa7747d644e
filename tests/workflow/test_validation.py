"""A file by itself: every problem, with its path, its line and a way out."""

import random

import pytest
import yaml

from tests.workflow.authoring import agent, command, errors, flow, include, sound, validate, warnings
from vincent.model.shapes import to_data
from vincent.settings import strict_yaml
from vincent.workflow.loading import parse
from vincent.workflow.starters import starters

GATE = "{id: gate, type: manual}"


def group(kind, *members, more=""):
    return f"{{id: {kind}, type: {kind}, {more}{more and ', '}steps: [{', '.join(members)}]}}"


def loop(*members):
    return group("loop", *members, more="count: 2")


def fan_out(*lanes, more=""):
    return f"{{id: spread, type: fan_out, {more}{more and ', '}lanes: [{', '.join(lanes)}]}}"


def test_every_problem_is_reported_at_once_in_file_order():
    source = """\
name: w
defaults: {timeout: 45}
steps:
  - id: one
    type: agent
    promt: hello
  - id: two
    type: command
    run: |
      true
      echo {{ task.titel }}
    check: |
      echo {{.Task.Titel}}
  - {id: two, type: manual}
"""
    assert errors(source) == [
        "line 2: defaults.timeout: must be a duration with its unit, such as 90s, 1h30m or 14d",
        "line 4: steps[0].prompt: prompt is required",
        "line 6: steps[0].promt: unknown key 'promt' in a step of type agent; did you mean 'prompt'?",
        "line 11: steps[1].run: task has no attribute 'titel'; did you mean 'title'?",
        "line 13: steps[1].check: unknown field 'Titel' in .Task.Titel; did you mean 'Title'?",
        "line 14: steps[2].id: the step id 'two' is used twice: at steps[1] and at steps[2]",
    ]


@pytest.mark.parametrize(
    ("step", "path", "complaint"),
    [
        ("{id: a, type: comand, run: x}", ".type", "did you mean 'command'?"),
        ("{id: a, run: x}", ".type", "is required"),
        ("just text", "", "must be a mapping"),
        (command("Build"), ".id", "lower-case"),
        (command("a", more="prompt: x"), ".prompt", "unknown key"),
        (command("a", more="max_retries: -1"), ".max_retries", "at least 0"),
        (command("a", more="timeout: 0s"), ".timeout", "longer than 0s"),
        (command("a", more="shell: fish"), ".shell", "one of sh, bash, pwsh, cmd"),
        (command("a", more="env: {A-B: x}"), ".env.A-B", "variable's name"),
        (command("a", " "), ".run", "must not be empty"),
        (agent("a", "agent: cluade"), ".agent", "did you mean 'claude'?"),
        (agent("a", "agent: script, on_input: require"), ".agent", "cannot ask"),
        ("{id: a, type: condition}", ".if", "needs an if"),
        ("{id: a, type: condition, if: [x]}", ".if", "must be a string"),
        ("{id: a, type: break, if: true}", ".type", "outside a loop"),
        (group("loop", command("a")), "", "exactly one of count and for_each"),
        (group("loop", command("a"), more="count: 1, for_each: x"), "", "exactly one of count and for_each"),
        (group("loop", command("a"), more="count: 0"), ".count", "at least 1"),
        (group("loop", command("a"), more="count: 11"), ".count", "ceiling of 10"),
        (group("loop", command("a"), more="for_each: [a, '{{ x }}']"), ".for_each[1]", "unknown variable"),
        (group("parallel"), ".steps", "must not be empty"),
        (loop(GATE), ".steps[0].type", "cannot hold the manual step"),
        (loop(group("parallel", command("a"))), ".steps[0].type", "cannot hold the parallel step"),
        (loop(fan_out("{id: a, workflow: x}")), ".steps[0].type", "cannot hold the fan_out step"),
        (group("parallel", loop(command("a"))), ".steps[0].type", "cannot hold the loop step"),
        (group("parallel", agent("a", "on_input: require")), ".steps[0].on_input", "cannot hold"),
        (fan_out("{id: a}"), ".lanes[0]", "exactly one of workflow and steps"),
        (fan_out("{id: a, steps: [{id: b, type: x}]}"), ".lanes[0].steps[0].type", "must be one of"),
        (fan_out("{id: a, workflow: x}", "{id: a, workflow: x}"), ".lanes[1].id", "twice"),
        (fan_out(f"{{id: a, agent: nobody, steps: [{agent('b')}]}}"), ".lanes[0].agent", "unknown agent"),
        (fan_out("{id: a, workflow: x}", more="merge: {on_conflict: agent}"), ".merge.agent", "go together"),
    ],
)
def test_one_mistake_in_a_step_is_one_error(step, path, complaint):
    [error] = validate(flow(step)).errors
    assert (error.path, error.line) == (f"steps[0]{path}", 3)
    assert complaint in error.message


def test_an_empty_file_and_a_list_say_what_is_missing():
    assert errors("") == ["line 1: name: name is required", "line 1: steps: steps is required"]
    assert errors("- a") == ["line 1: must be a mapping of keys to values"]


def test_a_scalar_is_the_text_as_typed():
    workflow = sound(
        flow(
            "{id: no, type: command, run: true, env: {A: 0755, B: 1:30, C: off}, allow_failure: yes}",
            agent("1.10", "model: 4.10"),
        )
    )
    first, second = workflow.steps
    assert (first.id, first.run, first.allow_failure) == ("no", "true", True)
    assert first.env == {"A": "0755", "B": "1:30", "C": "off"}
    assert (second.id, second.model) == ("1.10", "4.10")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_means_the_same_however_it_was_saved(encoding, newline):
    clean = starters()["fix-until-green"].replace("all is well", "tout va très bien")
    saved = clean.replace("\n", newline).encode(encoding)
    assert sound(saved) == sound(clean) == sound(parse(saved).text)


def uses(step_id, other):
    return command(step_id, f"echo {{{{ steps.{other}.result }}}}")


@pytest.mark.parametrize(
    ("steps", "complaint"),
    [
        ([command("plan"), uses("b", "plna")], "there is no step 'plna'; did you mean 'plan'?"),
        ([command("b", "echo {{.Steps.a.Result}}"), command("a")], "'a' has not run yet"),
        ([uses("a", "a")], "'a' has not run yet"),
        ([group("parallel", command("a"), uses("b", "a"))], "runs at the same time"),
        ([command("a"), fan_out(f"{{id: x, steps: [{uses('b', 'a')}]}}")], "there is no step 'a'"),
        ([command("a"), agent("b", "continue_from: a")], "not an agent step"),
        (["{id: a, type: comand}", uses("b", "a")], "did you mean 'command'?"),
    ],
)
def test_a_step_can_refer_only_to_steps_that_have_run(steps, complaint):
    [error] = errors(flow(*steps))
    assert complaint in error


@pytest.mark.parametrize(
    "steps",
    [
        [group("parallel", command("a")), uses("b", "a"), uses("c", "parallel")],
        [loop(uses("a", "b"), command("b"))],
        [include("other"), uses("b", "brought")],
        [command("a"), fan_out(*(f"{{id: {lane}, steps: [{command('a')}]}}" for lane in "xy"))],
        [group("loop", command("a"), more="count: 50, max_iterations: 50")],
    ],
)
def test_these_are_sound(steps):
    assert warnings(flow(*steps)) == []


def test_a_lookup_that_may_be_empty_is_only_a_warning():
    [warning] = warnings(flow(command("a", 'echo {{(index .Steps "gone").Result}}')))
    assert "there is no step 'gone'" in warning


def test_braces_where_no_template_is_rendered_get_a_warning():
    steps = command("a", more="env: {A: '{{ x }}'}"), fan_out("{id: a, workflow: x, fields: {b: '{{ x }}'}}")
    assert [it.path for it in validate(flow(*steps)).warnings] == [
        "steps[0].env.A",
        "steps[1].lanes[0].fields.b",
    ]


def test_a_flood_of_mistakes_is_cut_short():
    assert len(errors(flow(*["{id: a, type: manual, x: 1}"] * 500))) == 100


def test_any_damage_to_a_file_is_reported_and_never_raised():
    chance = random.Random(4)
    junk = [None, "", [], {}, ["x"], [[]], {"type": "loop"}, {"id": "x"}, "{{", "-1", "agent", "break", True]

    def damage(value):
        key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if isinstance(value[key], dict | list) and value[key] and chance.random() < 0.85:
            damage(value[key])
        else:
            value[key] = chance.choice(junk)

    files = [strict_yaml.dump(to_data(sound(text))) for text in starters().values()]
    refused = 0
    for _ in range(100):
        data = yaml.safe_load(chance.choice(files))
        damage(data)
        report = validate(strict_yaml.dump(data))
        assert all(problem.line and problem.path for problem in report.errors)
        refused += bool(report.errors)
    assert refused > 50
