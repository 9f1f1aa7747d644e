import subprocess

import pytest

from tests.support.daemon import ROOT


@pytest.fixture(scope="session")
def clone(tmp_path_factory):
    """Makes a fresh checkout of a commit of this repository."""

    def make(commit):
        path = tmp_path_factory.mktemp("clone")
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, path], check=True)
        subprocess.run(["git", "checkout", "--quiet", "--detach", commit], cwd=path, check=True)
        return path

    return make
