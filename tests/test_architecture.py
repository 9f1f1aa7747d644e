"""Imports point one way, and client commands start without the heavy ones."""

import ast
import subprocess
import sys

from tests.support.daemon import ROOT

BASE = {"model", "settings"}
TOOLS = {"workflow", "agents", "git", "process", "store", "shims"}
MAY_IMPORT = {
    "model": set(),
    "settings": {"model"},
    "process": BASE,
    "store": BASE,
    "shims": BASE,
    "workflow": BASE | {"process"},
    "git": BASE | {"process"},
    "agents": BASE | {"process", "git"},
    "engine": BASE | TOOLS,
    "ops": BASE | TOOLS,
    "server": BASE | TOOLS | {"engine", "ops"},
    "client": BASE,
    "tui": BASE | {"client"},
    "cli": BASE | {"client", "tui"},
}
# The commands that work without a daemon import what they need when they run.
WITHOUT_A_DAEMON = {"authoring", "backup", "cron", "daemon", "doctor", "drafting", "service"}


def packages_imported_by(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = (f"{prefix}{alias.name}".split(".") for alias in node.names)
            yield from (
                parts[1] for parts in names if parts[0] == "vincent" and parts[1:2] and parts[1] in MAY_IMPORT
            )


def test_imports_point_one_way():
    wrong = [
        (str(path.relative_to(ROOT)), imported)
        for path in (ROOT / "vincent").glob("*/**/*.py")
        if (package := path.relative_to(ROOT).parts[1]) != "cli" or path.stem not in WITHOUT_A_DAEMON
        for imported in packages_imported_by(path)
        if imported not in MAY_IMPORT[package] | {package}
    ]
    assert wrong == []


def test_a_client_command_loads_nothing_heavy():
    program = (
        "import sys; before = set(sys.modules); import vincent.cli.main; print(*set(sys.modules) - before)"
    )
    loaded = subprocess.run(
        [sys.executable, "-S", "-c", program], cwd=ROOT, capture_output=True, text=True, check=True
    )
    assert "vincent.client.api" in loaded.stdout.split()
    assert not {"yaml", "jinja2", "sqlite3", "dataclasses", "typing", "curses"} & set(loaded.stdout.split())
