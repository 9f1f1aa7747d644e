"""A git that is too old, or missing, is named before any task meets it."""

import json

import pytest

from tests.support.daemon import ROOT
from vincent.git.version import OLDEST


def replace_git(site, version):
    real = (site.bin / "git").resolve()
    (site.bin / "git").unlink()
    (site.bin / "git").write_text(f'#!/bin/sh\n[ "$1" = version ] || exec {real} "$@"\necho "{version}"\n')
    (site.bin / "git").chmod(0o755)


@pytest.mark.parametrize("command", [("daemon", "start"), ("run", "--command", "true")])
def test_the_daemon_refuses_to_start_with_an_old_git(site, command):
    replace_git(site, "git version 2.9.5")

    done = site.cli(*command)

    assert done.returncode != 0
    assert f"git 2.9.5 is too old; install git {OLDEST} or newer" in done.stderr
    assert not (site.data_dir / "daemon.json").exists()


def test_the_daemon_refuses_to_start_without_git(site):
    (site.bin / "git").unlink()

    done = site.cli("daemon", "start", PATH=str(site.bin))

    assert done.returncode != 0
    assert "git is not installed" in done.stderr


@pytest.mark.parametrize(
    ("said", "version", "problems"),
    [
        ("git version 2.37.3", "2.37.3", ["git"]),
        (f"git version {OLDEST}.0 (Apple Git-150)", f"{OLDEST}.0", []),
        ("git version 3.0.0.rc1", "3.0.0", []),
        ("no developer tools were found", None, ["git"]),
    ],
)
def test_doctor_reports_the_version(site, said, version, problems):
    replace_git(site, said)

    report = json.loads(site.cli("doctor", "--json").stdout)

    assert report["git"]["version"] == version
    assert [it["group"] for it in report["problems"]] == problems


def test_the_page_states_the_oldest_git():
    assert f"git {OLDEST} or newer" in (ROOT / "docs/git.md").read_text()
