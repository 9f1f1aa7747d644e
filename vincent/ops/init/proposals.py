"""Proposes a setup and a check from the files that a repository's last commit has."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from vincent.git import trees, untracked
from vincent.git.command import Git
from vincent.model.message import Message
from vincent.model.path_kinds import is_test

# By lock file: what installs exactly what it names, and what runs the tests.
_NODE = {
    "pnpm-lock.yaml": ("pnpm", "pnpm install --frozen-lockfile", "pnpm test"),
    "yarn.lock": ("yarn", "yarn install --frozen-lockfile", "yarn test"),
    "package-lock.json": ("npm", "npm ci", "npm test"),
}
_NO_TESTS = "no test specified"  # In the script that `npm init` writes.
_LOCAL_SETTINGS = re.compile(r"(?:^|/)\.env(?:\.[\w.-]+)?$")
_TEST_EXTRAS = ("test", "tests", "testing", "dev")


@dataclass(frozen=True)
class Proposal:
    tool: str
    setup: str
    check: str


class _Files:
    def __init__(self, git: Git) -> None:
        self.git, self.paths = git, trees.paths(git, "HEAD")

    def text(self, path: str) -> str:
        found = self.git.attempt("cat-file", "blob", f"HEAD:{path}").stdout if path in self.paths else b""
        return found.decode("utf-8-sig", "replace")


def for_repository(git: Git) -> list[Proposal]:
    """What is worth trying, the likeliest first."""
    files = _Files(git)
    return [it for find in (_python, _node, _compiled, _recipes) for it in find(files)]


def local_settings(git: Git) -> list[str]:
    """The ignored files, such as `.env`, that a new worktree would lack."""
    return sorted(it for it in untracked.ignored(git) if _LOCAL_SETTINGS.search(it) and it.isprintable())


def _python(files: _Files) -> Iterator[Proposal]:
    if not any(it.endswith(".py") and is_test(it) for it in files.paths):
        return
    caches_are_ignored = untracked.among_ignored(files.git, ["__pycache__/module.pyc"])
    options = "-m" if caches_are_ignored else "-B -m"
    if "uv.lock" in files.paths:
        yield Proposal("uv", "uv sync --frozen", f"uv run --frozen python {options} pytest -q")
    if "poetry.lock" in files.paths:
        yield Proposal(
            "Poetry",
            "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install",
            f"poetry run python {options} pytest -q",
        )
    yield Proposal("pytest", "", f"python3 {options} pytest -q")
    yield Proposal("unittest", "", f"python3 {options} unittest -q")
    install = " ".join([*_python_packages(files), "pytest"])
    setup = f"python3 -m venv .venv && .venv/bin/pip install -q {install}"
    yield Proposal("pip", setup, f".venv/bin/python {options} pytest -q")


def _python_packages(files: _Files) -> Iterator[str]:
    lists = (
        it for it in sorted(files.paths) if re.fullmatch(r"requirements(?:[-_](?:dev|tests?))?\.txt", it)
    )
    yield from (f"-r {it}" for it in lists)
    project: dict[str, object] = {}
    with suppress(tomllib.TOMLDecodeError):
        project = tomllib.loads(files.text("pyproject.toml"))
    declared = Message(project)
    if "setup.py" in files.paths or "project" in project or "build-system" in project:
        extra = next(
            (it for it in _TEST_EXTRAS if declared["project"]["optional-dependencies"][it].items), None
        )
        yield f"-e '.[{extra}]'" if extra else "-e ."


def _node(files: _Files) -> Iterator[Proposal]:
    package = Message.parse(files.text("package.json"))
    if package is None or not (script := package["scripts"]["test"].text) or _NO_TESTS in script:
        return
    needs_packages = any(package[it].value for it in ("dependencies", "devDependencies"))
    unlocked = ("npm", "npm install --no-package-lock" if needs_packages else "", "npm test")
    yield Proposal(*next((it for lock, it in _NODE.items() if lock in files.paths), unlocked))


def _compiled(files: _Files) -> Iterator[Proposal]:
    if "Cargo.toml" in files.paths:
        yield Proposal("Cargo", "", "cargo test -q")
    if "go.mod" in files.paths:
        yield Proposal("Go", "", "go test ./...")


def _recipes(files: _Files) -> Iterator[Proposal]:
    for tool, names in (
        ("just", ("justfile", "Justfile", ".justfile")),
        ("make", ("GNUmakefile", "makefile", "Makefile")),
    ):
        text = next((files.text(it) for it in names if it in files.paths), "")
        targets = (
            it for it in ("test", "check") if re.search(rf"^@?{it}(?: [^:\n]*)?:(?!=)", text, re.MULTILINE)
        )
        yield from (Proposal(tool, "", f"{tool} {it}") for it in targets)
