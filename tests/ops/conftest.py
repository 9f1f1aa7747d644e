import os
import sys

import pytest

from tests.support.daemon import ROOT
from vincent.cli import main
from vincent.settings.paths import Paths


@pytest.fixture
def paths(site):
    return Paths(site.config_dir, site.data_dir)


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
