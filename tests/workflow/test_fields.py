"""Declared fields, and the values that a task gives them."""

import pytest

from tests.workflow.authoring import command, errors, flow, sound
from vincent.model.report import Report
from vincent.workflow import fields


def declaring(*declarations):
    return flow(command("a"), head=f"fields: [{', '.join(declarations)}]")


def complete(declaration, **given):
    report = Report()
    values = fields.complete(sound(declaring(declaration)).fields, given, report)
    return values, [str(error) for error in report.errors]


def test_defaults_are_filled_in_and_undeclared_values_kept():
    assert complete("{name: n, type: integer, default: 3}", other="x") == ({"n": "3", "other": "x"}, [])
    assert complete("{name: n, default: 3}", n="4") == ({"n": "4"}, [])


@pytest.mark.parametrize("given", [{}, {"ticket": " "}])
def test_a_required_field_says_how_to_give_it(given):
    _, [error] = complete("{name: ticket, required: true}", **given)
    assert "--field ticket=VALUE" in error


@pytest.mark.parametrize(
    ("keys", "good", "bad"),
    [
        ("type: integer", "-12", "1.5"),
        ("type: number", "1.5e3", "nan"),
        ("type: boolean", "false", "yes"),
        ("type: enum, values: [low, no]", "no", "high"),
        ("pattern: 'OPS-'", "see OPS-1", "ops-1"),
        (r"pattern: '^a$|^OPS-\d+$'", "OPS-1", "a\n"),
        (r"pattern: '^\d+\z'", "12", "१२"),
        (r"pattern: '^[$]\$$'", "$$", "$"),
        ("pattern: '(?m)^b$'", "a\nb\nc", "abc"),
    ],
)
def test_a_value_must_fit_its_field(keys, good, bad):
    assert complete(f"{{name: v, {keys}}}", v=good)[1] == []
    [error] = complete(f"{{name: v, {keys}}}", v=bad)[1]
    assert error.startswith("fields.v: must ")


def test_a_pattern_that_would_run_for_ever_is_stopped():
    _, [error] = complete("{name: v, pattern: '^(a+)+$'}", v="a" * 100 + "!")
    assert "simplify the pattern" in error


@pytest.mark.parametrize(
    ("declaration", "complaint"),
    [
        ("{name: a}, {name: a}", "declared twice"),
        ("{name: a, type: enum}", "needs values"),
        ("{name: a, values: [x]}", "only an enum"),
        ("{name: a, type: integer, pattern: x}", "only a string"),
        ("{name: a, pattern: '('}", "not a regular expression"),
        ("{name: a, pattern: '[[:alpha:]]'}", "[:alpha:] is not supported"),
        ("{name: a, pattern: x, default: y}", "fields[0].default: must match"),
        (", ".join(f"{{name: f{n}}}" for n in range(101)), "at most 100"),
    ],
    ids=lambda text: text[:40],
)
def test_a_declaration_must_agree_with_itself(declaration, complaint):
    [error] = errors(declaring(declaration))
    assert complaint in error
