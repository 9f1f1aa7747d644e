"""Imports point one way, and client commands start without the heavy ones."""

import ast
import re
import subprocess
import sys

from tests.support.daemon import ROOT

BASE = {"model", "settings"}
TOOLS = {"workflow", "agents", "git", "process", "store", "forges"}
MAY_IMPORT = {
    "model": set(),
    "settings": {"model"},
    "process": BASE,
    "store": BASE,
    "workflow": BASE | {"process"},
    "git": BASE | {"process"},
    "agents": BASE | {"process", "git"},
    "forges": BASE | {"process", "git"},
    "engine": BASE | TOOLS,
    "ops": BASE | TOOLS,
    "server": BASE | TOOLS | {"engine", "ops"},
    "builtin": BASE,
    "client": BASE,
    "tui": BASE | {"client"},
    "cli": BASE | {"client", "tui", "builtin"},
}
# The commands that work without a daemon import what they need when they run.
WITHOUT_A_DAEMON = {
    "authoring",
    "backup",
    "cron",
    "daemon",
    "doctor",
    "drafting",
    "initialising",
    "service",
    "workflow_files",
}
ENGINE = ROOT / "vincent/engine"
# From the bottom up. A layer imports only those before it.
ENGINE_LAYERS = ["tasks", "workspace", "evidence", "attempts", "steps", "scheduler", "reports", "actions"]
BESIDE_THE_LAYERS = {"__init__", "halts", "recording", "services"}


def imported_under(package, path):
    """The first part, after `package`, of each name that the file imports from there."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), (
                f"{path} has a relative import, which this test cannot follow"
            )
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for name in (f"{prefix}{alias.name}" for alias in node.names):
                if name.startswith(f"{package}."):
                    yield name.removeprefix(f"{package}.").partition(".")[0]


def folders_with_code(directory):
    return {path.relative_to(directory).parts[0] for path in directory.glob("*/**/*.py")}


def test_imports_point_one_way():
    wrong = [
        (str(path.relative_to(ROOT)), imported)
        for path in (ROOT / "vincent").glob("*/**/*.py")
        if (package := path.relative_to(ROOT).parts[1]) != "cli" or path.stem not in WITHOUT_A_DAEMON
        for imported in imported_under("vincent", path)
        if imported in MAY_IMPORT and imported not in MAY_IMPORT[package] | {package}
    ]
    assert wrong == []


def test_the_engine_is_its_layers_and_a_few_modules_beside_them():
    assert folders_with_code(ENGINE) == set(ENGINE_LAYERS)
    assert {path.stem for path in ENGINE.glob("*.py")} == BESIDE_THE_LAYERS


def test_a_layer_of_the_engine_imports_only_those_below_it():
    def height(name):
        return ENGINE_LAYERS.index(name) if name in ENGINE_LAYERS else -1

    wrong = [
        (str(path.relative_to(ROOT)), imported)
        for path in ENGINE.rglob("*.py")
        for imported in imported_under("vincent.engine", path)
        if height(imported) > height(path.relative_to(ENGINE).parts[0])
    ]
    assert wrong == []


def test_the_engine_s_tests_mirror_its_layers():
    assert folders_with_code(ROOT / "tests/engine") == set(ENGINE_LAYERS)


def test_a_client_command_loads_nothing_heavy():
    program = (
        "import sys; before = set(sys.modules); import vincent.cli.main; print(*set(sys.modules) - before)"
    )
    loaded = subprocess.run(
        [sys.executable, "-S", "-c", program], cwd=ROOT, capture_output=True, text=True, check=True
    )
    assert "vincent.client.api" in loaded.stdout.split()
    assert not {"yaml", "jinja2", "sqlite3", "dataclasses", "typing", "curses"} & set(loaded.stdout.split())


def test_the_daemon_and_the_built_in_agent_load_nothing_of_each_other():
    def loaded_by(*modules):
        program = f"import sys, {', '.join(modules)}; print(*sys.modules)"
        done = subprocess.run(
            [sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True, check=True
        )
        return set(done.stdout.split())

    assert "vincent.builtin" not in loaded_by(
        "vincent.cli.main", "vincent.cli.daemon", "vincent.server.daemon"
    )
    agent = loaded_by("vincent.cli.agent")
    assert "vincent.builtin.loop" in agent
    assert not {"yaml", "jinja2", "sqlite3", "vincent.engine", "vincent.store", "vincent.server"} & agent


def test_every_path_that_the_tour_names_exists():
    named = set(re.findall(r"`([a-z_]+/[\w./]*)`", (ROOT / "docs/architecture.md").read_text()))
    assert len(named) > 50
    assert [
        it for it in sorted(named) if not (ROOT / "vincent" / it).exists() and not (ROOT / it).exists()
    ] == []


def test_every_name_that_a_released_test_imports_is_still_there():
    imports = (ROOT / "testdata/released-names.txt").read_text()
    done = subprocess.run([sys.executable, "-c", imports], cwd=ROOT, capture_output=True, text=True)
    assert done.stderr == ""
