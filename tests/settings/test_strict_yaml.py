"""The YAML loader: scalars as typed, causes named, and cost bounded."""

import json
import random

import pytest

from vincent.model.report import Report
from vincent.model.shapes import Unquoted
from vincent.settings.strict_yaml import dump, load


def loaded(source):
    data = load(source, report := Report())
    assert report.errors == []
    return data


def refusal(source):
    report = Report()
    assert load(source, report) is None
    [error] = report.errors
    return error


def test_scalars_stay_as_typed():
    data = loaded("on: [no, 1:30, 1.10, 0755, 2026-01-02, 'no', !!str no]")
    assert data == {"on": ["no", "1:30", "1.10", "0755", "2026-01-02", "no", "no"]}
    assert [isinstance(item, Unquoted) for item in data["on"]] == [True] * 5 + [False] * 2


def test_anchors_and_merges_work():
    data = loaded("a: &a {x: 1, y: 1}\nb: &b {x: 2, z: 2}\nc: {y: 3, <<: [*a, *b]}\nd: {'<<': *a}")
    assert data["c"] == {"x": "1", "y": "3", "z": "2"}
    assert data["d"] == {"<<": data["a"]}


@pytest.mark.parametrize("source", ["", "# nothing\n", "---\n", "{}\n---\n"])
def test_an_empty_file_is_an_empty_mapping(source):
    assert loaded(source) == {}


def test_json_is_yaml():
    assert loaded(json.dumps({"a": ["😀\n/"]})) == {"a": ["😀\n/"]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("source", "line", "cause"),
    [
        ("a:\n\t- b", 2, "a tab"),
        ("a: 1\nb:\tc", 2, "a tab"),
        ("a: 1\nb: 2\na: 3", 3, "duplicate key 'a': it is already given on line 1"),
        ("a: 1\nb: {{ task.title }}", 2, "must be in quotes"),
        ("a: 1\nb: {{ task.title }} now", 2, "must be in quotes"),
        ("a: 1\nb: {{.Task.Title | slug}}", 2, "must be in quotes"),
        ("a: 1\nb: {% if x %}", 2, "must be in quotes"),
        ("a: 1\nb: {run: echo {{ task.title }}}", 2, "must be in quotes"),
        ("a: 1\nb: fix: it", 2, "quote a value that contains ': '"),
        ("a: 1\nb: ! grep x", 2, "quote a value that starts with !"),
        ("a: 1\nb: *glob", 2, "quote a value that starts with *"),
        ("a: 1\nb: [ -f x ] && make", 2, "for text that starts with [, write |"),
        ('a: 1\nb: "$CC" -v', 2, 'for text that starts with ", write |'),
        ("a: 1\nb: `which cc` -v", 2, "for text that starts with `, write |"),
        ("a: &a {x: 1}\nb: {<<: [*a, x]}", 2, "<< takes a mapping"),
        ("a:\xa01\nb: 2", 1, "no-break space"),
        ("```yaml\na: 1\n```", 1, "Markdown fence"),
        ("a: &a [*a]", 1, "names no anchor"),
        ("a: !!python/object:os.system x", 1, "tags are not supported"),
        ("a: 1\n---\nb: 2", 3, "one document"),
        ("a: 1\nb: 'open\nc: 2", 3, "starts on line 2"),
        ('a: "\\UFFFFFFFF"', 1, "out of range"),
    ],
)
def test_a_mistake_is_named_with_its_line(source, line, cause, encoding):
    error = refusal(source.encode(encoding))
    assert error.line == line
    assert cause in error.message


def test_what_is_not_text_is_named():
    assert str(refusal("a: 1\nb: é!".encode("latin-1"))).startswith("line 2: the file is not UTF-8")
    assert str(refusal("a: ééé\nb: \x1b")).startswith("line 2: the file holds the control character U+001B")


def bomb(seed, levels):
    lines = (f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]" for n in range(levels))
    return "\n".join([f"a0: &a0 {seed}", *lines])


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (bomb("x", 12), "aliases expanded"),
        (bomb("x" * 100_000, 3), "aliases expanded"),
        ("[" * 1000 + "]" * 1000, "nesting is deeper"),
        ("- " * 1000 + "x", "nesting is deeper"),
        ("".join(" " * n + "a:\n" for n in range(1000)), "nesting is deeper"),
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(1000)), "nesting is deeper"),
        ("#" * (2**20 + 1), "1 MiB"),
    ],
    ids=["values", "text", "brackets", "dashes", "indents", "aliased depth", "size"],
)
def test_what_would_cost_too_much_is_refused(source, cause):
    assert cause in refusal(source).message


PIECES = [
    *"-:#&*!|>'\"%@`[]{},?\\ \t\n\r\x85\u2028\ufeff\xa0é😀",
    "a",
    "no",
    "<<",
    "---",
    ": ",
    "\n  ",
    "- ",
    "~",
]


def test_any_data_comes_back_from_its_dump():
    chance = random.Random(1)

    def text():
        return "".join(chance.choices(PIECES, k=chance.randint(0, 5)))

    def value(depth):
        size = range(chance.randint(0, 3))
        if not depth or chance.random() < 0.3:
            return text()
        return (
            [value(depth - 1) for _ in size]
            if chance.random() < 0.5
            else {text(): value(depth - 1) for _ in size}
        )

    for _ in range(500):
        data = {"root": value(3)}
        assert loaded(dump(data)) == data


def test_any_jumble_is_read_or_refused_with_a_line():
    chance = random.Random(2)
    for _ in range(3000):
        source = "".join(chance.choices([*PIECES, "&a ", "*a", "\0", "\ud800"], k=chance.randint(1, 10)))
        data = load(source, report := Report())
        assert (data is None) == bool(report.errors)
        assert all(error.line for error in report.errors)


def test_a_question_mark_may_stand_in_a_bare_scalar_between_braces():
    assert loaded("{ask: Ship it?, urls: [a?b=1, c ? d]}") == {
        "ask": "Ship it?",
        "urls": ["a?b=1", "c ? d"],
    }
