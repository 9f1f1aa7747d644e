"""Go's text/template, translated. The expected output is what Go prints."""

import random

import pytest

from tests.workflow.authoring import context, problems, render
from vincent.model.errors import InvalidError
from vincent.model.report import Report
from vincent.settings.config import Config
from vincent.workflow import branch_names
from vincent.workflow.context import ProjectFacts, TaskFacts
from vincent.workflow.templates.errors import TemplateError
from vincent.workflow.templates.template import holds, template

SAME_AS_GO = {
    "{{.Task.ID}} {{ .Task.Title }} {{.Task.BaseBranch}} {{.Task.BranchName}}": (
        "7 Fix the bug main vincent/7-fix"
    ),
    "{{.Project.Name}} {{.Project.DefaultBranch}} {{.Workflow.Name}} {{.Worktree.Path}}": (
        "app main w /trees/7"
    ),
    "{{.Step.ID}} {{.Step.Attempt}} {{.LastFailure.Reason}} {{.LastFailure.Output}}": (
        "now 2 check_failed boom"
    ),
    "{{.Loop.Index}} {{.Loop.Item}} {{.Loop.IsFirst}} {{.Loop.IsLast}}": "3 c false true",
    "{{.Issue.Number}}[{{.Issue.URL}}]{{.Issue.Labels}}": "0[][]",
    "{{.Task.Fields.ticket}} {{.Task.Fields.items}}": "OPS-1 three",
    "{{.Task.Fields}} {{.Conflicts}}": "map[empty: items:three ticket:OPS-1] [a.py b c.py]",
    '{{.Steps.plan.Status}} {{(index .Steps "run-tests").ExitCode}}': "succeeded 2",
    '[{{index .Task.Fields "absent"}}{{(index .Steps "absent").Result}}]': "[]",
    '{{ eq (index .Steps "absent").ExitCode 0 }} {{index .Conflicts 1}}': "true b c.py",
    "{{if .Task.Description}}a{{else if .Task.Fields.empty}}b{{else if .Task.ID}}c{{else}}d{{end}}": "c",
    "{{with .Task}}{{.Title}}{{$.Step.ID}}{{end}}{{.Task.ID}}": "Fix the bugnow7",
    "{{with .Task.Description}}a{{else}}{{.Task.ID}}{{end}}": "7",
    "{{with .Task.Description}}a{{else with .Step}}{{.ID}}{{end}}": "now",
    '{{with $t := .Task.Title}}{{$t = "new"}}{{$t}} {{.}}{{end}}': "new Fix the bug",
    "{{range .Conflicts}}<{{.}}{{$.Loop.Index}}>{{end}}": "<a.py3><b c.py3>",
    "{{range $i, $f := .Conflicts}}{{if $i}}, {{end}}{{$i}}={{$f}}{{end}}": "0=a.py, 1=b c.py",
    "{{range $k, $v := .Task.Fields}}{{$k}}={{$v}};{{end}}": "empty=;items=three;ticket=OPS-1;",
    "{{range $id, $s := .Steps}}{{$id}}:{{$s.ExitCode}}:{{.Status}} {{end}}": (
        "plan:0:succeeded run-tests:2:failed "
    ),
    "{{range .Issue.Labels}}a{{else}}none {{.Task.ID}}{{end}}": "none 7",
    "{{range $a := .Conflicts}}{{range $.Step.Attempt}}{{.}}{{end}}{{$a}}{{end}}": "01a.py01b c.py",
    "{{$n := 0}}{{range .Conflicts}}{{$n = .}}{{end}}{{$n}}": "b c.py",
    "{{$x := 1}}{{if true}}{{$x := 2}}{{$x}}{{end}}{{$x}}": "21",
    "{{$root := .}}{{with .Step}}{{$root.Task.ID}}{{end}}": "7",
    "{{if $t := .Task.Description}}a{{else}}[{{$t}}]{{end}}": "[]",
    '{{.Task.Title | len | printf "%03d"}} {{(len (slice .Task.Title 4))}}': "011 7",
    "a {{/* it's }} {{ .Nope */}} b {{- /* c\n */ -}} \n c": "a  bc",
    "a \n {{- .Task.ID -}} \n b {{- -3 }} { {{- 1}}": "a7b-3 {1",
    '{{and .Task.ID "x"}} [{{and "" .Task.Fields.absent}}] {{or .Task.Description "y" 0}}': "x [] y",
    "{{not .Task.Title}} {{not .Issue.Labels}} {{not (not 0)}}": "false true false",
    '{{eq .Task.ID 1 7}} {{ne .Step.ID "now"}} {{lt 1 2}} {{le 2 2}} {{gt "a" "b"}} {{ge 1.5 2.0}}': (
        "true false true true false false"
    ),
    '{{len "é"}} {{len .Conflicts}} {{len .Task.Fields}}': "2 2 3",
    "{{slice .Task.Title 0 3}} {{slice .Conflicts 1}} {{index (slice .Conflicts 1) 0}}": (
        "Fix [b c.py] b c.py"
    ),
    '{{print .Task.ID 1 "a" "b" 2 true 2.0}}|{{println .Task.ID "a"}}': "7 1ab2 true 2|7 a\n",
    '{{printf "%s|%5s|%-5s|%.3s|%v|%t|100%%" "a" "b" "c" .Task.Title .Conflicts true}}': (
        "a|    b|c    |Fix|[a.py b c.py]|true|100%"
    ),
    '{{printf "%d|%04d|%03v|%+d|%x|%X|%o|%c|%.2f|%x" .Task.ID 5 5 5 255 255 8 65 1.5 "hi"}}': (
        "7|0005|005|+5|ff|FF|10|A|1.50|6869"
    ),
    r'{{printf "%q %q" .Steps.plan.Result "é\"\\\x1b\u00a0"}}': r'"one\ntwo" "é\"\\\x1b\u00a0"',
    '{{urlquery .Task.Title "&é/~*"}}': "Fix+the+bug%26%C3%A9%2F~%2A",
    "{{.Task.Title | slug}} {{raw .Task.ID}}": "fix-the-bug 7",
    '{{"{{"}}.ID}} {{`}} "\\`}} {{.Task.ID}}': '{{.ID}} }} "\\ 7',
    "--format {{`{{.Names}}`}}": "--format {{.Names}}",
    "{% if %} {# ${#x} {%s} {{.Task.ID}} 5%}": "{% if %} {# ${#x} {%s} 7 5%}",
}


@pytest.mark.parametrize("source", SAME_AS_GO)
def test_a_go_template_prints_what_go_does(source):
    assert render(source) == SAME_AS_GO[source]


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("{{.Task.Titel}}", "did you mean 'Title'?"),
        ("{{.task.title}}", "did you mean 'Task'?"),
        ("{{.Loop.First}}", "did you mean 'IsFirst'?"),
        ("{{with .Task}}{{.Step.ID}}{{end}}", "unknown field 'Step'"),
        ("docker ps --format '{{.Names}}'", "between {% raw %} and {% endraw %}"),
        ("{{html .Task.Title}}", "'html' is not supported"),
        ('{{template "x" .}}', "'template' is not supported"),
        ("{{range .Conflicts}}{{break}}{{end}}", "'break' is not supported"),
        ("{{eq .Task.ID 010}}", "'010' is not supported"),
        ("{{eq .Task.ID 'a'}}", "'a'"),
        ('{{printf "%T" .Task.ID}}', "%T"),
        ("{{if .Task.ID}}", "no {{end}}"),
        ("{{.Task.ID}}{{end}}", "has no if, with or range"),
        ("{{$x}}", "undefined variable $x"),
        ("{{len .Task.ID 2}}", "wrong number of arguments"),
        ("{{.Task.ID 2}}", "only a function takes arguments"),
        ("{{(.Task.ID}}", "never closed"),
        ("{{.Task.ID}} {{/* open", "never closed"),
        (r'{{print .Task.ID "\q"}}', "bad string"),
    ],
)
def test_what_cannot_be_translated_is_named(source, complaint):
    [problem] = problems(source)
    assert complaint in problem


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("{{.Task.Fields.tiket}}", "did you mean 'ticket'"),
        ("{{if .Task.Fields.absent}}{{end}}", "'absent' is not set"),
        ('{{eq .Task.ID "7"}}', "cannot compare"),
        ("{{slice .Task.Title 0 99}}", "out of range"),
        ("{{index .Conflicts 5}}", "not set"),
    ],
)
def test_what_fails_in_go_fails_here(source, complaint):
    with pytest.raises(TemplateError, match=complaint):
        render(source)


def test_a_problem_keeps_its_line_through_trimming_and_comments():
    [problem] = template("a\n{{- /* b\nc */ -}}\n\n{{if\n.Task.ID}}\n{{.Nope}}{{end}}").problems
    assert problem.line == 7
    [reference] = template("a\n{{- /* b\nc */ -}}\n\n{{.Steps.plan.Result}}").step_references
    assert (reference.step_id, reference.line) == ("plan", 5)


@pytest.mark.parametrize(
    "source",
    ["{{ '{{.ID}}' }}", "{% raw %}{{.ID}}{% endraw %}", "{% set f = '{{.ID}}' %}{{ f }}", "{{ '{{' }}.ID}}"],
)
def test_jinja_that_quotes_a_go_template_stays_jinja(source):
    assert render(source) == "{{.ID}}"


def test_a_guard_may_be_go_with_or_without_braces():
    assert holds('{{ eq (index .Steps "plan").ExitCode 0 }}', context())
    assert not holds("not .Loop.IsLast", context())


def test_branch_templates_take_both_syntaxes():
    task = TaskFacts(12, "Añadir CSV!", fields={"ticket": "OPS-1"}, base_branch="main")
    for text in (
        "{{.Project.Name}}/{{.BaseBranch}}/{{.Fields.ticket | slug}}-{{.ID}}-{{.Slug}}",
        "{{ project.name }}/{{ base_branch }}/{{ fields.ticket | slug }}-{{ id }}-{{ slug }}",
    ):
        rule = branch_names.rule(None, text, Config())
        assert rule.name(task, ProjectFacts("app")) == "app/main/ops-1-12-anadir-csv"
        with pytest.raises(InvalidError, match="project's branch_template failed: 'ticket' is not set"):
            rule.name(TaskFacts(), ProjectFacts())
    branch_names.check_template("{{.Slugg}}", report := Report())
    assert "did you mean 'Slug'?" in report.errors[0].message


def test_a_branch_is_named_by_the_nearest_level():
    config = Config(branch_template="c/{{ id }}")
    rules = [
        branch_names.rule("{{ as typed }}", "p/{{ id }}", config),
        branch_names.rule(None, "p/{{ id }}", config),
        branch_names.rule(None, None, config),
        branch_names.rule(None, None, Config()),
    ]
    assert [(rule.source, rule.name(TaskFacts(3, "日本語"), ProjectFacts())) for rule in rules] == [
        ("task", "{{ as typed }}"),
        ("project", "p/3"),
        ("config", "c/3"),
        ("default", "vincent/3"),
    ]


def random_template(chance, depth=0):
    """A Go template, and what it must print."""
    source = expected = ""
    for _ in range(chance.randint(1, 3)):
        text = "".join(chance.choices(["a", " ", "\n", "}", "%}", "{%", "{#", "'", '"', "$", "`", "\\"], k=2))
        inner, prints = random_template(chance, depth + 1) if depth < 2 else ("x", "x")
        action, result = chance.choice(
            [
                ("{{$.Task.ID}}", "7"),
                ("{{/* }} */}}", ""),
                ("{{1}} \n{{- `{{` -}}\t {{2}}", "1{{2"),
                (f"{{{{if $.Task.ID}}}}{inner}{{{{else}}}}no{{{{end}}}}", prints),
                (f"{{{{with $.Task.Description}}}}no{{{{else}}}}{inner}{{{{end}}}}", prints),
                (f"{{{{range $.Conflicts}}}}{inner}{{{{.}}}}{{{{end}}}}", f"{prints}a.py{prints}b c.py"),
                (f"{{{{$v := {depth}}}}}{{{{if 1}}}}{inner}{{{{end}}}}{{{{$v}}}}", f"{prints}{depth}"),
            ]
        )
        source, expected = source + text + action, expected + text + result
    return source, expected


def test_any_nesting_of_blocks_and_text_is_translated():
    chance = random.Random(1)
    for _ in range(100):
        source, expected = random_template(chance)
        assert render("{{/**/}}" + source) == expected


def test_any_jumble_of_actions_renders_or_is_refused_cleanly():
    chance = random.Random(2)
    words = """. $ $x := = , ( ) | .Task .Task.ID .Steps .Conflicts .Title "a" `b` 1 -1 nil true if else end
    range with and not eq len index slice printf raw }}{{ }}{{ }}{{end}}{{ " /* */ -""".split()
    outcomes = set()
    for _ in range(1500):
        source = "{{$x := 1}}{{" + " ".join(chance.choices(words, k=chance.randint(1, 5))) + "}}"
        try:
            outcomes.add(type(render(source)))
        except TemplateError:
            outcomes.add(TemplateError)
    assert outcomes == {str, TemplateError}
