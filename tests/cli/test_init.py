"""`vincent init` writes only what it has seen work."""

import json
import shutil

import pytest
import yaml

from tests.support.proving import FILES, FIX, NEW_TEST
from tests.support.terminal import Terminal

MAKEFILE = {"Makefile": "test:\n\tsh check.sh\n"}
PYTHON = {
    "calc.py": "def twice(x):\n    return 2 * x\n",
    "test_calc.py": (
        "import unittest\nimport calc\n\nclass T(unittest.TestCase):\n    def test(self):\n        assert "
        "calc.twice(2) == 4\n"
    ),
}


def written(site):
    return yaml.safe_load((site.repository.path / ".vincent/project.yaml").read_text())


def test_it_finds_tries_and_writes_a_check_that_a_run_then_proves(site):
    site.repository.commit(FILES | MAKEFILE)
    done = site.cli("init", "--yes")
    assert done.returncode == 0, done.stderr
    accept = ["proven", "unproven", "tests_only", "not_applicable"]
    assert written(site) == {"check": "make test", "proof": {"accept": accept}}
    assert site.repository.git("status", "--porcelain") == "?? .vincent/"
    task = json.loads(site.cli("run", "--command", f"{FIX}; {NEW_TEST}", "--merge", "--json").stdout)
    assert (task["proof"], task["outcome"]) == ("proven", "merged")


def test_it_goes_on_to_the_next_proposal_and_keeps_caches_out(site):
    site.repository.commit(PYTHON)
    (site.home / "hidden").mkdir()
    (site.home / "hidden/pytest.py").write_text("raise SystemExit('no pytest here')")
    done = site.cli("init", "--yes", PYTHONPATH=str(site.home / "hidden"))
    assert "no pytest here" in done.stderr
    assert written(site)["check"] == "python3 -B -m unittest -q"


@pytest.mark.skipif(not shutil.which("npm", path="/usr/bin:/bin"), reason="needs npm")
def test_a_node_project_without_packages_needs_no_setup(site):
    package = json.dumps({"scripts": {"test": "node --test"}})
    site.repository.commit({"package.json": package, "calc.js": "", "calc.test.js": "require('./calc')"})
    assert json.loads(site.cli("init", "--yes", "--json").stdout)["check"] == "npm test"
    assert "setup" not in written(site)


def test_ignored_settings_are_tried_and_named_for_worktrees(site):
    site.repository.commit(
        FILES | {".gitignore": ".env\n", "Makefile": "test:\n\ttest -e .env && sh check.sh\n"}
    )
    site.repository.write({".env": "KEY=1\n"})
    assert site.cli("init", "--yes").returncode == 0
    assert (site.repository.path / ".worktreeinclude").read_text() == "/.env\n"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--check", "false"], "the check exits with status 1"),
        (["--check", "true"], "still passes with all of the code broken"),
        (["--check", "sh check.sh && touch junk"], "leaves files that git does not ignore"),
        (["--check", "sh check.sh", "--setup", "exit 4"], "the setup exits with status 4"),
        ([], "no tests of a kind that vincent knows"),
    ],
)
def test_a_check_that_will_not_do_is_not_written(site, options, cause):
    site.repository.commit(FILES)
    done = site.cli("init", "--yes", *options)
    assert (done.returncode, cause in done.stderr) == (1, True)
    assert site.repository.git("status", "--porcelain") == ""


def test_it_runs_nothing_unasked_and_yes_overwrites_nothing(site):
    site.repository.commit(
        FILES | {"Makefile": "test:\n\ttouch ~/ran; sh check.sh\n", ".vincent/project.yaml": "check: mine\n"}
    )
    assert "--yes" in site.cli("init").stderr
    assert not (site.home / "ran").exists()
    assert site.cli("init", "--yes").returncode == 0
    assert written(site) == {"check": "mine"}
    terminal = Terminal(site, "init")
    terminal.expect("Run that?").type("y")
    terminal.expect("Overwrite it?").type("y")
    assert terminal.finish() == 0
    assert written(site)["check"] == "make test"
