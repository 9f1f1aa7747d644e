"""Each way to install the last commit gives the whole product, under each Python that is named."""

import os
import shutil
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection

import pytest

from tests.support import builtin
from tests.support.daemon import ROOT, Daemon
from tests.support.mock_model import MockModel

pytestmark = pytest.mark.installs
PYTHONS = os.environ.get("VINCENT_TEST_PYTHONS", sys.executable).splitlines()
CHECK = "python3 -B -m unittest -q"
SLUGIFY = "import re\n\n\ndef slugify(title):\n    return '-'.join(re.findall('[a-z]+', title.lower()))\n"
PIP = ["-m", "pip", "--quiet", "--disable-pip-version-check"]


def output(*argv, **options):
    return subprocess.check_output(argv, text=True, **options).strip()


@pytest.fixture(scope="module")
def commit():
    return output("git", "rev-parse", "HEAD", cwd=ROOT)


@pytest.fixture(scope="module", params=PYTHONS)
def python(request):
    """The interpreter itself, since a version manager's shim needs the developer's environment."""
    return output(request.param, "-c", "import os, sys; print(os.path.realpath(sys.executable))")


@pytest.fixture
def zipapp(python, clone, commit, tmp_path):
    source = clone(commit)
    output(source / "build.sh", env=os.environ | {"PYTHON": python})
    program = shutil.copy(source / "dist/vincent", tmp_path)
    shutil.rmtree(source)
    return program


@pytest.fixture
def pip_install(python, tmp_path):
    """Installs into a new virtual environment, and gives the program."""

    def install(requirement):
        output(python, "-m", "venv", tmp_path / "venv")
        output(tmp_path / "venv/bin/python", *PIP, "install", "--no-compile", requirement, cwd=tmp_path)
        return tmp_path / "venv/bin/vincent"

    return install


def build_wheel(source, directory):
    output(sys.executable, *PIP, "wheel", "--no-deps", "--wheel-dir", directory, source)
    return next(directory.glob("*.whl"))


@pytest.fixture(scope="module")
def wheel_file(clone, commit, tmp_path_factory):
    source = clone(commit)
    built = build_wheel(source, tmp_path_factory.mktemp("wheel"))
    shutil.rmtree(source)
    return built


@pytest.fixture(scope="module")
def sdist_wheel_file(clone, commit, tmp_path_factory):
    source, directory = clone(commit), tmp_path_factory.mktemp("sdist")
    build = f"from setuptools import build_meta; build_meta.build_sdist({str(directory)!r})"
    output(sys.executable, "-I", "-c", build, cwd=source)
    shutil.rmtree(source)
    return build_wheel(next(directory.glob("*.tar.gz")), directory)


@pytest.fixture
def wheel(pip_install, wheel_file):
    return pip_install(wheel_file)


@pytest.fixture
def sdist(pip_install, sdist_wheel_file):
    return pip_install(sdist_wheel_file)


@pytest.fixture
def git_url(pip_install, commit):
    return pip_install(f"git+{ROOT.as_uri()}@{commit}")


@pytest.mark.parametrize("way", ["zipapp", "wheel", "sdist", "git_url"])
def test_an_install_names_its_commit_merges_proven_work_and_serves_the_page(
    way, python, commit, request, tmp_path
):
    program = request.getfixturevalue(way)
    with MockModel() as model, closing(Daemon(tmp_path / "site", [program])) as site:
        (site.bin / "python3").unlink()
        (site.bin / "python3").symlink_to(python)
        assert commit[:12] in site.cli("version").stdout

        sample = (ROOT / "testdata/demo/repository").glob("*.py")
        site.repository.commit({path.name: path.read_text() for path in sample})
        site.script_agent(f"vincent status mending; cat >slugify.py <<'END'\n{SLUGIFY}END")
        merge_proven_work(site, 1, "fake")
        assert site.task(1)["steps"][0]["status_message"] == "mending"

        site.repository.commit({"slugify.py": "def slugify(title):\n    return title\n"})
        site.configure(default_agent="builtin")
        builtin.install(site, model)
        model.script = [
            builtin.turn(builtin.call("read", path="slugify.py")),
            builtin.turn(builtin.call("write", path="slugify.py", content=SLUGIFY)),
            builtin.finish(),
        ]
        merge_proven_work(site, 2, "builtin")

        assert site.cli("workflow", "init", "fan-out").returncode == 0
        assert f":{site.port}/#code=" in site.cli("web", "--no-open").stdout
        for name in output("git", "ls-tree", "-r", "--name-only", f"{commit}:vincent/web", cwd=ROOT).split():
            with closing(HTTPConnection("127.0.0.1", site.port)) as connection:
                connection.request("GET", f"/{name}")
                assert connection.getresponse().read() == (ROOT / "vincent/web" / name).read_bytes(), name


def merge_proven_work(site, task_id, agent):
    done = site.cli("run", "Mend slugify", "--agent", agent, "--check", CHECK, "--merge")
    assert done.returncode == 0, done.stdout + done.stderr
    assert site.get(f"/tasks/{task_id}/proof")["verdict"] == "proven"
    assert (site.repository.path / "slugify.py").read_text() == SLUGIFY
