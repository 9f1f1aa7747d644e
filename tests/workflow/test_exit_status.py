"""The warning about a check that hides a failure. Real bash confirms which scripts hide one."""

import json
import subprocess

import pytest

from tests.support.steps import agent, command, lane, step
from tests.workflow.authoring import snapshot, warnings
from vincent.workflow.shells.exit_status import caution

HIDES = [
    "false\necho linted",
    "false; echo linted",
    "true && false\ntrue",
    "true &&\n  false\ntrue",
    "false || false\ntrue",
    "X=1 false\ntrue",
    "false # set -e &&\ntrue",
    "echo 'set -e'\nfalse\ntrue",
    "#!/bin/sh -e\nfalse\ntrue",
    "false\nset -e\ntrue",
    "set -e\nset +e\nfalse\ntrue",
    "set -u -o pipefail\nfalse\ntrue",
    "false <<EOF\ntext\nEOF\ntrue",
    "if true; then\n  false\nfi\ntrue",
    "for it in if done; do false; done\ntrue",
    "case a in\n  a) false;;\n  (b) true;;\nesac\ntrue",
    "(false)\ntrue",
    "{ false; }\ntrue",
    "(( 0 ))\ntrue",
    "[[ a == b ]]\ntrue",
    "f() {\n  false\n}\nf\ntrue",
    "false 2>&1 >/dev/null\ntrue",
]
FAILS = [
    "false",
    "\n# Lint.\nfalse;\n\n# Done.\n",
    "set -e\nfalse\necho linted",
    "set -euo pipefail; false; true",
    "set -u -o errexit\nfalse\ntrue",
    "false &&\n  echo linted",
    "false && # Why.\n\n  echo linted",
    "false \\\n  && echo linted",
    "false \\\n  --flag",
    "true |\n  false",
    "false ||\n  false",
    "false <<'EOF'\none\ntwo\nEOF\n",
    "false <<EOF &&\none\nEOF\ntrue",
    "false 'one\ntwo' \"three\nfour\" $(\ntrue\ntrue\n)",
    "if true\nthen\n  if true; then false; fi\nelse\n  true\nfi",
    "for it in a b\ndo\n  false\ndone",
    "while true; do\n  { exit 1; }\ndone",
    "case a in\n  a) false;;\n  b|c) true;;\nesac",
    "(\n  true\n  false\n)",
    "{\n  true\n  false\n}",
    "[[ a == b\n]]",
    "f()\n{\n  false\n}\nf",
    "function f {\n  false\n}\nf",
    "X=1\nexport Y=2\nZ=(a\nb)\necho Testing\nfalse",
    "false || exit 1\ntrue",
    "false || { echo no; exit 1; }\ntrue",
    "if ! false; then exit 1; fi\ntrue",
    "false\nstatus=$?\nexit $status",
    "status=0\nfalse || status=1\nexit $status",
    "false || true\nfalse",
    "sleep 0 &\nfalse",
]


def passes(script):
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True)
    assert done.stderr == ""
    return done.returncode == 0


def warnings_of(*steps):
    return warnings(json.dumps({"name": "w", "steps": steps}))


@pytest.mark.parametrize("script", HIDES)
def test_a_script_that_hides_a_failure_is_warned_of(script):
    assert passes(script)
    assert "exit status counts" in caution(script)


@pytest.mark.parametrize("script", FAILS)
def test_a_script_that_fails_as_it_should_is_not(script):
    assert not passes(script)
    assert caution(script) is None


@pytest.mark.parametrize("script", ["", "&", "if a\nb", "'a\nb", pytest.param("$(" * 5000, id="deep")])
def test_a_script_that_no_shell_would_run_is_left_to_the_shell(script):
    assert caution(script) is None


def test_validation_names_the_check_and_the_command():
    assert warnings_of(command("it", "false\ntrue", check="ruff check .\necho linted")) == [
        "line 1: steps[0].check: only the last line's exit status counts, so the check can pass when "
        "`ruff check .` fails; start it with `set -e`, or join its commands with &&"
    ]


def test_every_kind_of_check_is_looked_at():
    check = {"check": "false\ntrue"}
    lanes = [lane(it, command(it, "true")) for it in "ab"]
    found = warnings_of(
        agent("work", "Work", **check),
        step("review", "review", reviewers=[{"agent": "claude"}], fix=check),
        step("fan_out", "best", lanes=lanes, merge={"strategy": "rank", **check}),
        step("merge", "land", **check),
    )
    paths = [it.split(": ")[1] for it in found]
    assert paths == ["steps[0].check", "steps[1].fix.check", "steps[2].merge.check", "steps[3].check"]


def test_a_task_is_warned_of_a_check_in_a_workflow_that_it_includes(tmp_path):
    inner = {"name": "inner", "steps": [command("lint", "true", check="lint\ntrue")]}
    steps = [command("own", "true", check="own\ntrue"), step("include", "it", workflow="inner")]
    found = snapshot(tmp_path, json.dumps({"name": "w", "steps": steps}), json.dumps(inner)).warnings
    assert [it.split("`")[1] for it in found] == ["own", "lint"]


def test_a_template_is_judged_by_one_of_its_branches():
    either = "{% if step.attempt > 1 %}\nmake quick\n{% else %}\nmake test\n{% endif %}"
    assert warnings_of(command("it", "true", check=either)) == []
    assert "`lint …`" in warnings_of(command("it", "true", check="lint {{ task.title }}\ntrue"))[0]


def test_another_shells_check_is_not_judged_as_sh():
    assert warnings_of(command("it", "dir", shell="pwsh", check="lint `\n  --all")) == []
