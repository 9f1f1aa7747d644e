import os
import sys
from contextlib import closing

import pytest

from tests.support.daemon import ROOT
from vincent.cli import main
from vincent.settings.paths import Paths
from vincent.store import projects, tasks
from vincent.store.database import Store


@pytest.fixture
def paths(site):
    return Paths(site.config_dir, site.data_dir)


@pytest.fixture
def store(paths):
    """The site's database, for a test that needs rows and no daemon."""
    paths.create()
    with closing(Store(paths.database)) as opened:
        yield opened


@pytest.fixture
def add_task(store, paths):
    """Writes a task's row and its transcript directory, and gives its id."""
    with store.write() as tx:
        project = projects.insert(tx, {"name": "p", "path": "/p", "default_branch": "main"})
    texts = dict.fromkeys(("title", "workflow", "base_branch", "branch_name"), "x")

    def add(state, **columns):
        with store.write() as tx:
            row = {"project_id": project.id, "state": state, "step_total": 1, **texts, **columns}
            task_id = tasks.insert(tx, row, "").id
        (paths.transcripts / str(task_id)).mkdir()
        return task_id

    return add


@pytest.fixture
def vincent(site, monkeypatch, capsys):
    """Runs a command in this process, in the site's environment. Gives its exit code, stdout and stderr."""
    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in site.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("vincent.process.environment.inherited", lambda: site.env)
    monkeypatch.setattr(sys, "argv", [str(ROOT / "vincent.py")])
    monkeypatch.chdir(site.repository.path)

    def run(*arguments):
        return main.run(list(map(str, arguments))), *capsys.readouterr()

    return run


@pytest.fixture
def stand_in(site):
    """Puts a shell script on the site's PATH, ahead of the real program of that name."""

    def write(name, script):
        (site.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (site.bin / name).chmod(0o755)

    return write
