"""The commands for a workflow's author."""

import json
import re

from tests.support.steps import step
from vincent.workflow.starters import starters


def test_validate_needs_no_daemon_and_reports_as_a_compiler_would(site):
    site.repository.write({"bad.yaml": "name: bad\nsteps:\n  - id: a\n    type: command\n    rn: make\n"})
    site.add_workflow("lonely", step("include", "it", workflow="missing"))
    done = site.cli("wf", "validate", "bad.yaml", ".vincent/workflows/lonely.yaml")
    assert done.returncode == 1
    assert re.search(r"bad.yaml:5: error: steps\[0\].rn: unknown key .* did you mean 'run'", done.stdout)
    assert "warning: a task could not be created from it here" in done.stdout
    assert "lonely.yaml: valid" in done.stdout
    assert not site.data_dir.exists()


def test_each_starter_can_be_written_listed_shown_drawn_and_rendered(daemon):
    for name in starters():
        assert daemon.cli("workflow", "init", name).returncode == 0
    assert "already exists" in daemon.cli("workflow", "init", name).stderr
    listed = json.loads(daemon.cli("workflow", "ls", "--json").stdout)["workflows"]
    assert {it["name"] for it in listed if not it.get("errors")} == {"adhoc", *starters()}
    assert "fix-until-green.yaml" in daemon.cli("workflow", "show", "fix-until-green").stdout
    assert daemon.cli("workflow", "graph", "fan-out", "--mermaid").stdout.startswith("flowchart")
    assert daemon.get("/projects") == []
    assert (
        "Mend the parser"
        in daemon.cli("workflow", "render", "implement-check-gate", "--title", "Mend the parser").stdout
    )


def test_the_schema_is_json(site):
    assert "steps" in json.loads(site.cli("workflow", "schema").stdout)["properties"]


def test_a_starter_takes_the_projects_check(site):
    site.repository.write({".vincent/project.yaml": '''check: "pytest -k 'a: b'"'''})
    site.cli("workflow", "init", "prove")
    assert (
        """default: "pytest -k 'a: b'"\n"""
        in (site.repository.path / ".vincent/workflows/prove.yaml").read_text()
    )
