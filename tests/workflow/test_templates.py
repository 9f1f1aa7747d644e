"""Jinja templates: what they print, what they refuse, and what they may cost."""

import pytest

from tests.workflow.authoring import command, context, errors, flow, problems, render
from vincent.workflow.templates.errors import TemplateError, TooCostlyError
from vincent.workflow.templates.template import holds, template
from vincent.workflow.templates.values import Unusable
from vincent.workflow.templates.vocabulary import FOR_STEPS


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("{{ task.id }}: {{ task.title }}\n", "7: Fix the bug\n"),
        ("{{ loop.first }} {{ 'is ' ~ loop.last }} {{ loop.last | string }}", "false is true true"),
        ("{{ [true, 1] | join(' ') }} [{{ none }}]", "true 1 []"),
        ("{{ task.fields.items }}", "three"),
        ("{% for key, value in task.fields.items() %}{{ loop.index }}{{ key[0] }}{% endfor %}", "1t2i3e"),
        ("{{ task.fields.absent | default('-') }}{{ task.fields.get('absent', '+') }}", "-+"),
        ("{{ steps.later is defined }} {{ 'plan' in steps }}", "false true"),
        ("{{ (steps['run-tests'].result | fromjson).failed }}", '["a", "b"]'),
        ("{{ task.title | slug }} {{ task.title.split()[-1].upper() }}", "fix-the-bug BUG"),
        ("{{ conflicts | map('upper') | join(', ') }}", "A.PY, B C.PY"),
        ("{{ steps.plan.result | indent(2) }}", "one\n  two"),
        ("{{ '%03d' % task.id }} {{ 2 ** 10 }} {{ '-' * 3 }}", "007 1024 ---"),
        ("{% if issue %}yes{% else %}no{{ issue.title }}{% endif %}", "no"),
        ("${#name} {# kept #} {{ 1 }}", "${#name} {# kept #} 1"),
        (
            "{% set n = namespace(v=0) %}{% for _ in range(3) %}{% set n.v = n.v + 1 %}{% endfor %}{{ n.v }}",
            "3",
        ),
    ],
)
def test_a_template_prints(source, expected):
    assert render(source) == expected


def test_every_name_that_validation_allows_is_there_when_a_step_runs():
    names = context()
    assert names.keys() == FOR_STEPS.keys()
    for name, form in FOR_STEPS.items():
        if isinstance(form, dict):
            assert names[name].keys() == form.keys()


def test_a_list_for_for_each_is_one_item_to_a_line():
    assert template("{{ conflicts }}").render(context(), lists_as_lines=True) == "a.py\nb c.py"


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("{{ tsak.title }}", "unknown variable 'tsak'; did you mean 'task'?"),
        ("{{ steps.plan.stdout }}", "steps.plan has no attribute 'stdout'"),
        ("{{ steps.run-tests.result }}", "steps['my-step']"),
        (
            "{% if task.id %}{{ task.title | slugg }}{% endif %}",
            "unknown filter 'slugg'; did you mean 'slug'?",
        ),
        ("{% if task.id is defind %}{% endif %}", "did you mean 'defined'?"),
        ("{{ '{}'.format(1) }}", "format() is not available"),
        ("{{ task.__class__ }}", "no attribute '__class__'"),
        ("{% include 'other' %}", "cannot load"),
        ("{% call task.get() %}{% endcall %}", "not supported"),
        ("{{ task.title", "bad template"),
        ("{{ " + "(" * 1000 + "1" + ")" * 1000 + " }}", "too complex"),
        ("{% if 1 %}" * 500 + "{% endif %}" * 500, "too complex"),
        ("{{ 1 }}" * 3000, "more tags"),
    ],
    ids=lambda text: text[:40],
)
def test_what_cannot_work_is_found_without_rendering(source, complaint):
    [problem] = problems(source)
    assert complaint in problem


@pytest.mark.parametrize(
    "source",
    [
        "{{ task.fields.absent }}",
        "{{ [task.fields.absent] }}",
        "{{ ''.__class__ }}",
        "{{ 1 / 0 }}",
        "{{ dict }}",
    ],
)
def test_rendering_is_strict(source):
    with pytest.raises(TemplateError):
        render(source)


def test_a_result_that_was_cut_says_so_when_it_is_used():
    names = {**context(), "steps": {"list": {"status": "succeeded", "result": Unusable("it was cut")}}}
    assert template("{{ steps.list.status }}").render(names) == "succeeded"
    for source in ("{{ steps.list.result }}", '{{(index .Steps "list").Result}}'):
        with pytest.raises(TemplateError, match="it was cut"):
            template(source).render(names)


def test_a_guard_must_be_exactly_true_or_false():
    assert holds("task.id == 7", context())
    assert not holds("{{ loop.first }}\n", context())
    with pytest.raises(TemplateError, match="must give true or false, and gave '7'"):
        holds("task.id", context())


@pytest.mark.parametrize(
    "source",
    [
        "{{ 'x' * 10 ** 10 }}",
        "{{ 9 ** (9 ** 9) }}",
        "{{ ['x' * 1000] * 10 ** 7 }}",
        "{{ 'x' | center(10 ** 10) }}",
        "{{ ['x'] | map('center', 10 ** 10) | list }}",
        "{{ '%9999999999d' % 1 }}",
        "{{ ('x' * 100000).replace('x', 'y' * 100000) }}",
        "{{ range(99999) | join('x' * 100000) }}",
        "{{ range(10 ** 10) }}",
        "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
        "{% for a in range(99999) %}" + "x" * 1000 + "{% endfor %}",
        "{% set n = namespace(v='x') %}{% for _ in range(64) %}{% set n.v = n.v ~ n.v %}{% endfor %}",
        "{% set n = namespace(v=1) %}{% for _ in range(64) %}{% set n.v = [n.v, n.v] %}{% endfor %}",
        "{% set v = 'x' * 10 ** 7 %}" + "{% set w = v[1:] %}" * 100,
        "{% set v = 'x' * 10 ** 7 %}{% for _ in range(99999) %}{% if 'xy' in v %}{% endif %}{% endfor %}",
        "{% macro m() %}{{ m() }}{{ m() }}{% endmacro %}{{ m() }}",
        "{{range $i := 10000000000}}x{{end}}",
        '{{$v := "x"}}{{range 64}}{{$v = print $v $v}}{{end}}',
    ],
    ids=lambda text: text[:60],
)
def test_a_template_that_would_make_gigabytes_fails_validation(source):
    with pytest.raises(TooCostlyError):
        render(source)
    [error] = errors(flow(command("a", source)))
    assert "steps[0].run: the template" in error
