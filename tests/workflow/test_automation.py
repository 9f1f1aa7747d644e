"""Mistakes in machines, waits, outputs, metrics and lanes are refused when they are written."""

import json
import random

import pytest

from tests.workflow.authoring import command, errors, flow, sound, warnings
from vincent.client.views.graph import mermaid, text_graph
from vincent.model import shapes
from vincent.model.errors import ReasonedError
from vincent.workflow import guide, metrics, outputs
from vincent.workflow.loading import parse, to_text
from vincent.workflow.schema import OutputKey
from vincent.workflow.starters import starters

END = "{id: over, type: end}"
LANE = f"steps: [{command('x')}]"


def needing(lane, other):
    return f"{{id: {lane}, needs: [{other}], {LANE}}}"


def machine(*states, initial="a"):
    """The first state is on line 7."""
    listed = "".join(f"\n      - {it}" for it in states)
    return flow(f"id: m\n    type: machine\n    initial: {initial}\n    states:{listed}")


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        (
            machine(command("a", more="next: ovr"), END),
            "line 7: steps[0].states[0].next: there is no state 'ovr'",
        ),
        (
            machine(command("a", more="next: a"), initial="b"),
            "line 5: steps[0].initial: there is no state 'b'",
        ),
        (machine(command("a", more="next: a"), END), "line 8: steps[0].states[1].id: no path leads from 'a'"),
        (machine(command("a")), "the state 'a' needs a next"),
        (machine(command("a", more="next: {succeeded: a, approved: a}")), "not 'approved'"),
        (machine(command("a", more="next: [a]")), "next: must be a string"),
        (machine("{id: a, type: end, next: a}"), "a state of type end takes no next"),
        (machine("{id: a, type: include, workflow: x, next: a}"), "cannot be a state"),
        (machine("{id: a, type: break, if: 'true', next: a}"), "outside a loop"),
        (
            machine(
                "{id: a, type: notify, message: m, next: b}",
                "{id: b, type: branch, when: [{if: 'true', goto: a}], else: over}",
                END,
            ),
            "nothing takes time in the cycle a -> b -> a",
        ),
        (flow(END), "outside a machine"),
        (flow(command("a", more="next: a")), "next goes only with a state of a machine"),
        (flow("{id: w, type: wait}"), "exactly one of for, until, poll and poke"),
        (flow("{id: w, type: wait, for: 1h, poke: true}"), "exactly one of for, until, poll and poke"),
        (flow("{id: w, type: wait, for: 1h, every: 1m}"), "every goes with poll"),
        (flow("{id: w, type: wait, until: '0 25 * * *'}"), "steps[0].until: "),
        (flow("{id: w, type: wait, until: tomorrow}"), "must be a cron expression"),
        (flow("{id: w, type: wait, until: '9:00', timezone: Europe/Pariss}"), "steps[0].timezone: "),
        (flow(command("a", more="output: [{name: v, type: enum}]")), "an enum field needs values"),
        (
            flow(
                command("a", more="output: [{name: verdict}]"), command("b", "{{ steps.a.output.verdikt }}")
            ),
            "declares no 'verdikt'",
        ),
        (flow(command("a"), head="fields: [{name: f, type: list}]"), "must be one of string"),
        (flow(f"{{id: l, type: loop, metric: {{run: x, goal: low}}, {LANE}}}"), "must be one of min, max"),
        (flow("{id: f, type: fan_out, for_each: x}"), "either lanes, or for_each and lane"),
        (flow(f"{{id: f, type: fan_out, lanes: [{needing('a', 'b')}]}}"), "there is no lane 'b'"),
        (
            flow(f"{{id: f, type: fan_out, lanes: [{needing('a', 'b')}, {needing('b', 'a')}]}}"),
            "wait for each other: a -> b -> a",
        ),
    ],
)
def test_a_mistake_is_one_error_that_says_where(source, problem):
    [error] = errors(source)
    assert problem in error


def test_a_lane_elsewhere_that_never_lands_and_a_success_without_an_edge_are_warned_of():
    [elsewhere] = warnings(flow(f"{{id: f, type: fan_out, lanes: [{{id: a, project: api, {LANE}}}]}}"))
    assert "no merge or pull_request step" in elsewhere
    [no_edge] = warnings(machine(command("a", more="next: {failed: a}")))
    assert "no edge for succeeded" in no_edge


def test_a_random_machine_is_valid_exactly_when_all_of_it_is_reached_and_no_cycle_is_instant():
    def reached(edges, start, among):
        found = set(start)
        while more := {to for it in found & among for to in edges[it]} - found:
            found |= more
        return found

    verdicts = set()
    for seed in range(150):
        draw = random.Random(seed)
        names = [f"s{n}" for n in range(draw.randint(1, 5))]
        edges = {it: [draw.choice(names), draw.choice(names)] for it in names}
        instant = {it for it in names if draw.random() < 0.4}
        states = [
            f"{{id: {it}, type: branch, when: [{{if: 'true', goto: {one}}}], else: {other}}}"
            if it in instant
            else command(it, more=f"next: {{succeeded: {one}, failed: {other}}}")
            for it, (one, other) in edges.items()
        ]
        spins = any(it in reached(edges, edges[it], instant) for it in instant)
        valid = reached(edges, ["s0"], set(names)) == set(names) and not spins
        source = machine(*states, initial="s0")
        assert (errors(source) == []) == valid, source
        assert parse(to_text(parse(source).workflow)).workflow == parse(source).workflow
        verdicts.add(valid)
    assert verdicts == {True, False}


def test_the_graphs_draw_a_machine_s_edges():
    drawn = shapes.to_data(sound(starters()["keep-main-green"]))
    assert "   ├─ test  (command)  succeeded → rest, failed → mend" in text_graph(drawn)
    assert 'n7 -->|"rejected"| n9' in mermaid(drawn)


KEYS = (
    OutputKey(name="n", type="integer", required=True),
    OutputKey(name="ok", type="boolean", default="true"),
)


@pytest.mark.parametrize(
    "text",
    [
        '{"n": 1}',
        'Like {"n": 2}, but:\r\n```json\r\n{\r\n  "n": 1, "ok": null\r\n}\r\n```\r\n',
        '\ufeff{ "n" : 1 }  ',
    ],
)
def test_the_object_that_ends_a_text_is_the_output(text):
    assert outputs.read(KEYS, text) == {"n": 1, "ok": True}


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('{"n": 1} and more', "does not end with a JSON object"),
        ('{"n": NaN}', "does not end with a JSON object"),
        ("{}", "n is required"),
        ('{"n": true}', "n must be a whole number, not true"),
        ('{"n": "1", "okk": 1}', "not \"1\"; 'okk' is no key of it"),
        ('{"n": 1e999}', "endless number"),
        ('{"cut off": {"n": 1}', "does not end with a JSON object"),
        (json.dumps({"n": "\ud800"}), "lone surrogate"),
    ],
)
def test_an_output_that_does_not_fit_says_why(text, problem):
    with pytest.raises(ReasonedError, match=problem):
        outputs.read(KEYS, text)


@pytest.mark.parametrize(
    ("printed", "number"),
    [
        ("7\n\n", 7),
        ("run 3\ntook 1.5s\r\n", 1.5),
        ("x -2e-3", -0.002),
        ("test-5", 5),
        ("\x1b[32m.5\x1b[0m", 0.5),
        ("10%\r87%", 87),
        ("Done in 12.", 12),
    ],
)
def test_a_metric_is_the_last_number_printed(printed, number):
    assert metrics.last_number(printed)[0] == number


@pytest.mark.parametrize("printed", ["", "3\nok", "1,234", "real 0m1.5s", "1:05", "v1.2.3", "1e999"])
def test_a_number_that_could_be_misread_is_refused(printed):
    with pytest.raises(ReasonedError):
        metrics.last_number(printed)


def test_a_unit_of_time_or_size_is_converted_to_the_first():
    assert metrics.last_number("1 loop, best of 3: 232 usec per loop", "msec") == (0.232, "msec")
    assert metrics.last_number("1.5M\tdist", "K") == (1536, "K")
    assert metrics.last_number("2 errors") == (2, "")


def test_any_number_that_python_prints_is_read_back():
    draw = random.Random(0)
    for value in (draw.uniform(-1, 1) * 10 ** draw.randint(-30, 30) for _ in range(300)):
        assert metrics.last_number(f"1 of 2: {value} ms") == (value, "ms")


def test_the_guide_for_agents_has_every_step_type_and_each_record_once():
    text = guide.guide()
    assert "type: machine." in text
    assert text.count("\nMetric:\n") == 1
    assert "  goal*: min|max." in text
    assert "included" not in text
