"""Values reach real shells unchanged, and never run."""

import random
import shutil
import subprocess

import pytest

from tests.workflow.authoring import command, context, flow, warnings
from vincent.model.text import literal_template
from vincent.workflow import shells
from vincent.workflow.templates.errors import TemplateError
from vincent.workflow.templates.template import template

PIECES = [
    *"'\"`\\$*?[]{}()<>|&;#~!%=-, \t\n\r\x01\x7fé—😀‘’“”",  # noqa: RUF001
    *("$(touch ran)", "`touch ran`", "; touch ran;", "'; touch ran; '", '"; touch ran; "', "a[$(touch ran)]"),
    *("\nEOF\ntouch ran\n", "EOF", "$HOME", "${IFS}", "\\\n", "word", "done", "2", "-n", "{{ 1 }}", "x=1"),
]
SIMPLE = ["", "plain", "EOF", "two  words", "*", "7", "-n", "~", "$(touch ran)", "a[$(touch ran)]", "\\"]

# In a script, § is the value. Each prints it between < and >.
CONTEXTS = {
    "bare": "printf '<%s>' §",
    "bare, inside a word": r"printf %s \<§\>",
    "single": "printf %s '<§>'",
    "double": 'printf %s "<§>"',
    "assignment": "v=§; printf '<%s>' \"$v\"",
    "after a variable": 'e=; printf %s "<$e§>"',
    "substitution": "printf %s \"$(printf '<%s>' §)\"",
    "substitution, double": 'printf %s "$(printf %s "<§>")"',
    "substitution, single": "printf %s \"$(printf %s '<§>')\"",
    "substitution, twice": 'printf %s "$(printf %s "$(printf %s "<§>")")"',
    "substitution with a case": "printf %s \"$(case a in b) ;; a) printf '<%s>' §;; esac)\"",
    "after a case": "printf %s \"$(case a in (a) printf '<';; esac)§>\"",
    "substitution with a subshell": "printf %s \"$( (true); printf '<%s>' §)\"",
    "backticks": "v=`printf '<%s>' §`; printf %s \"$v\"",
    "backticks in double": "printf %s \"`printf '<%s>' §`\"",
    "backticks with escaped double": r'printf %s "`printf %s \"<§>\"`"',
    "backticks, twice": r"""v=`printf %s "\`printf '<%s>' §\`"`; printf %s "$v" """,
    "default": 'printf %s "<${unset:-§}>"',
    "default, bare": "printf '<%s>' ${unset:-§}",
    "pattern": "v=§x; [ \"${v#§}\" = x ] && printf '<%s>' §",
    "case pattern": "case §x in §) ;; §x) printf '<%s>' §;; esac",
    "after a comment": "# it's § here\nprintf '<%s>' §",
    "after a hash in a word": "v=a#'b'; : ${#v} $#; printf '<%s>' §",
    "after arithmetic": ": $((1 << (2))); printf '<%s>' §",
    "function": "f() { printf '<%s>' §; }; f",
    "here-document": "cat <<EOF\n<§>\nEOF",
    "here-document, indented": "cat <<-EOF\n\t<§>\n\tEOF",
    "here-document, quoted": "cat <<'EOF'\n<§>\nEOF",
    "here-document, second": ": <<A; cat <<\\B\nit's\nA\n<§>\nB",
    "here-document with a substitution": "cat <<EOF\n$(printf '<%s>' §)\nEOF",
    "here-document with a default": "cat <<EOF\n<${unset:-§}>\nEOF",
    "here-document in a substitution": "printf %s \"$(cat <<'EOF'\n<§>\nEOF\n)\"",
    "here-document in backticks": "v=`cat <<'EOF'\n<§>\nEOF\n`; printf %s \"$v\"",
    "after a here-document": ": <<'EOF'\nit's \"\nEOF\nprintf '<%s>' §",
}
BASH_CONTEXTS = {
    "ANSI-C": r"printf %s $'\x3c§\x3e'",
    "here-string": 'cat <<< "<"§">"',
    "array": "a=(x §); printf '<%s>' \"${a[1]}\"",
    "test": "[[ § == § && -n x ]] && printf '<%s>' §",
    "process substitution": "cat <(printf '<%s>' §)",
    "declared": "f() { local v=§; declare 'a[0]'=§; printf '<%s>' \"$v\"; }; f",
    "read": "IFS= read -rd '' -p § v <<< §; printf '<%s>' \"${v%?}\"",
    "replacement": 'v=x; printf %s "<${v/x/§}>"',
    "counted in a test": "[[ $(printf %s § | wc -c) -ge 0 ]] && printf '<%s>' §",
}
EVALUATED = [
    "echo $((§ + 1))",
    'echo "$(( (§) ))"',
    "echo $[§]",
    "((§))",
    "for ((i = 0; i < §; i++)); do :; done",
    "let x=§",
    "if true; then let 'x = §'; fi",
    "declare -i x=§",
    "declare -a x=§",
    "[[ § -eq 1 ]]",
    '[[ a == a && ( 1 -lt "§" ) ]]',
    "[[ -v § ]]",
    "printf -v § x",
    "printf -v§ x",
    'declare "§=1"',
    "declare x_§=1",
    'typeset "a[i=§]=1"',
    "f() { local §=1; }; f",
    "read -r § <<< x",
    'IFS= read -p ask "a[§]" <<< x',
    "a=(x); unset §",
    ": & wait -n -p §",
    "export -a x=§",
    '[ "-v" § ]',
    "2>/dev/null command -p \\read § <<< x",
    "a[§]=1",
    "a=(x [§]=1)",
    "echo ${a[§]}",
    "echo ${PATH:§}",
    "echo x >&§",
    "echo `echo $((§))`",
    "cat <<EOF\n$((§))\nEOF",
]


def titles(seed, count):
    chance = random.Random(seed)
    return SIMPLE + ["".join(chance.choices(PIECES, k=chance.randint(1, 8))) for _ in range(count)]


def assemble(text, title, shell="sh", value="{{ task.title }}"):
    return shells.assemble(shell, template(text.replace("§", value)).parts(context(title)))


def output(program, script, directory):
    if not (path := shutil.which(program)):
        pytest.skip(f"{program} is not installed")
    (directory / "matched-by-a-glob").touch()
    home = directory / "home"
    home.mkdir(exist_ok=True)
    environment = {"PATH": "/usr/bin:/bin", "HOME": str(home), "POWERSHELL_TELEMETRY_OPTOUT": "1"}
    done = subprocess.run(
        [path, *script.argv[1:]],
        env=environment | {"POWERSHELL_UPDATECHECK": "Off", **script.variables},
        cwd=directory,
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    assert not (directory / "ran").exists(), script
    assert done.stderr == b"", script
    return done.stdout.decode()


def for_each(values, text, shell):
    """One script that takes each value in turn, since a process for each would be slow."""
    source = "".join(text.replace("§", f"{{{{ task.fields.v{n} }}}}") for n in range(len(values)))
    fields = {f"v{n}": value for n, value in enumerate(values)}
    return shells.assemble(shell, template(source).parts(context(**fields)))


@pytest.mark.parametrize(
    ("program", "name"),
    [*(("dash", name) for name in CONTEXTS), *(("bash", name) for name in CONTEXTS | BASH_CONTEXTS)],
)
def test_any_title_reaches_a_command_unchanged(program, name, tmp_path):
    values = titles(name, 20)
    script = for_each(values, (CONTEXTS | BASH_CONTEXTS)[name] + "\nprintf @\n", "sh")
    printed = [piece.removesuffix("\n") for piece in output(program, script, tmp_path).split("@")[:-1]]
    assert printed == [f"<{value}>" for value in values]


@pytest.mark.parametrize("program", ["dash", "bash"])
def test_a_title_survives_any_nesting_of_quotes_and_substitutions(program, tmp_path):
    chance = random.Random(5)
    leaves = ["printf '<%s>' §", "printf %s '<§>'", 'printf %s "<§>"', "cat <<'END'\n<§>\nEND\n"]
    wrappers = [
        lambda inner, _: f'printf %s "$( {inner}\n)"',
        lambda inner, _: f'v=$( {inner}\n); printf %s "$v"',
        lambda inner, _: f'printf %s "${{unset:-$( {inner}\n)}}"',
        lambda inner, _: f"case a in a) {inner}\n;; esac",
        lambda inner, _: f"( {inner}\n)",
        lambda inner, _: "v=`" + inner.replace("\\", "\\\\").replace("`", "\\`") + '\n`; printf %s "$v"',
        lambda inner, depth: f"cat <<END{depth}\n$( {inner}\n)\nEND{depth}\n",
    ]
    for title in titles(program, 60):
        text = chance.choice(leaves)
        for depth in range(chance.randint(1, 4)):
            text = chance.choice(wrappers)(text, depth)
        assert output(program, assemble(text, title), tmp_path).rstrip("\n") == f"<{title}>", text


@pytest.mark.parametrize("program", ["dash", "bash"])
def test_a_quoted_here_document_keeps_its_own_text(program, tmp_path):
    script = assemble("cat <<'EOF'\n$HOME `id` \\n \\\n§ \\§ $§\nEOF", "a b")
    assert output(program, script, tmp_path) == "$HOME `id` \\n \\\na b \\a b $a b\n"


@pytest.mark.parametrize("program", ["dash", "bash"])
def test_a_dollar_or_backslash_before_a_value_does_not_act_on_it(program, tmp_path):
    script = assemble('printf \'%s|\' $§ "$§" \\§ "\\§"', "HOME")
    assert output(program, script, tmp_path) == "$HOME|$HOME|HOME|\\HOME|"


def test_a_value_never_becomes_a_redirection_or_a_brace_expansion(tmp_path):
    script = assemble("echo §>file; cat file", "2")
    assert output("bash", script, tmp_path) == "2\n"
    assert output("bash", assemble("echo {1..§}", "3"), tmp_path) == "{1..3}\n"


@pytest.mark.parametrize("text", EVALUATED)
def test_where_the_shell_evaluates_only_a_number_is_taken(text):
    assert assemble(text, "41").text == text.replace("§", "41")
    with pytest.raises(TemplateError, match="only a number is safe"):
        assemble(text, "a[$(touch ran)]")


@pytest.mark.parametrize(
    ("text", "title", "complaint"),
    [
        ("cat <<§\nx\n", "EOF", "delimiter"),
        ("echo ${MY_§}", "HOME", "variable's name"),
        ("echo §", "a\0b", "NUL"),
        ("echo §", "x " * 70_000, "128 KiB"),
        ("$(" * 2000 + "§", "x", "nested too deeply"),
    ],
    ids=["delimiter", "name", "NUL", "long", "deep"],
)
def test_what_no_shell_can_take_is_refused(text, title, complaint):
    with pytest.raises(TemplateError, match=complaint):
        assemble(text, title)


def test_a_plain_word_is_written_as_it_is():
    script = assemble("git push origin §", "vincent/7-fix")
    assert (script.text, script.variables) == ("git push origin vincent/7-fix", {})


@pytest.mark.parametrize(
    "value", ["{{ task.title | raw }}", "{{ .Task.Title | raw }}", "{{raw .Task.Title}}"]
)
def test_raw_lets_a_value_be_code(value, tmp_path):
    assert output("sh", assemble("§", "echo a; echo b", value=value), tmp_path) == "a\nb\n"


@pytest.mark.parametrize(
    "value",
    [
        "{{.Task.Title}}",
        '{{ printf "%s%s" (raw "") .Task.Title }}',
        "{{with .Task.Title}}{{.}}{{end}}",
        "{{ ('' | raw) ~ task.title }}",
        "{{ ('' | raw) + task.title }}",
        "{{ ('x' | raw).replace('x', task.title) }}",
        "{{ task.title | safe }}",
        "{% set v %}{{ task.title }}{% endset %}{{ v }}",
        "{% macro m(v) %}{{ v }}{% endmacro %}{{ m(task.title) }}",
        "{% filter trim %}{{ task.title }}{% endfilter %}",
    ],
)
def test_no_detour_turns_a_value_into_code(value, tmp_path):
    title = "a $(touch ran) 'b"
    assert output("sh", assemble("printf '<%s>' §", title, value=value), tmp_path) == f"<{title}>"


def test_literal_text_is_run_exactly_as_typed():
    chance = random.Random(3)
    pieces = [*PIECES, "{{", "}}", "{%", "%}", "{#", "{{.Task.Title}}", "{% endraw %}", "{{ $x }}", "\r\n"]
    for text in ["{{" * 5000, *("".join(chance.choices(pieces, k=8)) for _ in range(300))]:
        compiled = template(literal_template(text))
        assert compiled.render(context()) == text
        script = shells.assemble("sh", compiled.parts(context()))
        assert (script.text, script.variables) == (text, {})


@pytest.mark.parametrize("run", ["eval §", "sh -c §", 'bash -e -c "echo §"', "true && ssh host echo §"])
def test_validation_warns_where_text_is_parsed_again(run):
    [warning] = warnings(flow(command("a", run.replace("§", "{{ task.title }}"))))
    assert "a second time" in warning
    assert warnings(flow(command("a", run.replace("§", "{{ task.title | raw }}")))) == []


def test_validation_warns_when_a_value_is_the_command():
    [warning] = warnings(flow(command("a", "{{ task.fields.check }}")))
    assert "| raw" in warning


def test_cmd_takes_plain_words_only():
    assert assemble("echo §", "main", "cmd").text == "echo main"
    with pytest.raises(TemplateError, match="only plain words"):
        assemble("echo §", "a & b", "cmd")


def test_any_title_reaches_powershell_unchanged(tmp_path):
    contexts = [
        "Show §",
        "Show '§'",
        'Show "§"',
        "$v = §; Show $v",
        'Show "$(Write-Output -InputObject §)"',
        "Show ('it''s $x §'.Substring(8))",
        "Show @'\n§\n'@",
        'Show @"\n§\n"@',
        "<# it's #> Show § # it's",
        "/usr/bin/printf '<%s>@' §",
    ]
    values = titles("pwsh", 15)
    define = 'function Show { [Console]::Out.Write("<$($args[0])>@") }\n'
    script = for_each(values, define + "\n".join(contexts) + "\n", "pwsh")
    printed = output("pwsh", script, tmp_path).split("@")[:-1]
    assert printed == [f"<{value}>" for value in values for _ in contexts]


def test_a_value_inside_a_powershell_word_stays_in_that_word(tmp_path):
    values = ["a b", "*", "$(touch ran)", ""]
    script = for_each(values, "/usr/bin/printf '<%s>' m§ §.txt m§d --name=§ ./§/x\n", "pwsh")
    expected = "".join(f"<m{it}><{it}.txt><m{it}d><--name={it}><./{it}/x>" for it in values)
    assert output("pwsh", script, tmp_path) == expected
