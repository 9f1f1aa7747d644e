"""The built file, and the other ways to install."""

import shutil
import subprocess
import sys
import zipfile
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

from tests.support.daemon import BUILT, ROOT
from tests.support.manual import assert_shows
from tests.support.steps import command


def test_the_file_is_small_pure_python_and_reproducible(tmp_path):
    for name in ("one", "two"):
        subprocess.run(
            [sys.executable, ROOT / "scripts/pack.py", tmp_path / name],
            check=True,
            umask=0o077 * (name == "two"),
        )
    assert (tmp_path / "one").read_bytes() == (tmp_path / "two").read_bytes()
    assert (tmp_path / "one").stat().st_size < 2_000_000
    assert [
        name for name in zipfile.ZipFile(tmp_path / "one").namelist() if name.endswith((".so", ".pyc"))
    ] == []


def test_the_file_ignores_pythonpath_and_its_daemon_outlives_the_unpacked_cache(built, tmp_path):
    (tmp_path / "yaml.py").write_text("raise SystemExit('shadowed')")
    built.program = [shutil.copy(BUILT[0], tmp_path / "my vincent")]
    built.env |= {"SHIV_ROOT": str(tmp_path / "cache"), "PYTHONPATH": str(tmp_path)}
    assert built.cli("daemon", "start", cwd="/").returncode == 0
    shutil.rmtree(tmp_path / "cache")
    task = built.run(
        command("first", "echo {{ task.title | slug }}"), command("talk", "vincent status hello")
    )
    assert (task["state"], task["status_message"]) == ("done", "hello")
    assert built.get("/workflows/starters")[0]["name"] == "implement-check-gate"
    assert built.post("/daemon/backup", dir=str(built.home))["database_bytes"] > 0


def test_a_daemon_that_unpacks_the_file_lets_go_of_its_starter_and_keeps_the_bytecode(built, tmp_path):
    built.start(SHIV_ROOT=str(tmp_path / "cache"), PYTHONDONTWRITEBYTECODE="1")
    assert built.get("/health")["status"] == "ok"
    assert list((tmp_path / "cache").rglob("vincent/server/__pycache__/daemon.*.pyc"))


def test_a_cache_that_is_damaged_or_cannot_be_made_gets_one_line_with_the_remedy(built, tmp_path):
    built.env |= {"SHIV_ROOT": str(tmp_path / "cache"), "VINCENT_TRACEBACK": ""}
    assert built.cli("version").returncode == 0
    (copy,) = tmp_path.glob("cache/vincent_*")
    for missing in ("cli/verbs/work.py", "launch.py"):  # A command imports the one, and the start the other.
        (copy / "site-packages/vincent" / missing).unlink()
        (line,) = built.cli("version").stderr.splitlines()
        assert f"files are missing from {copy}; delete" in line
    (tmp_path / "file").touch()
    built.env["SHIV_ROOT"] = str(tmp_path / "file/cache")
    (line,) = built.cli("version").stderr.splitlines()
    assert "set SHIV_ROOT to another directory" in line


def test_a_start_with_no_path_says_so(built):
    del built.env["PATH"]
    argv = ["python3", *BUILT, "daemon", "start"]
    done = subprocess.run(argv, executable=sys.executable, env=built.env, capture_output=True, text=True)
    assert (done.returncode, "PATH is not set" in done.stderr) == (1, True)


def test_the_demo_catches_a_weakened_test_and_merges_proven_work(built):
    done = subprocess.run(
        [sys.executable, ROOT / "scripts/demo.py"], env=built.env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    story = [
        "scripted stand-in",
        "run failed (check_failed)",
        "run succeeded",
        "tests_changed",
        "I put the test back",
        "prove: proven",
        "committed",
        "merged into main",
        "Receipt",
        "git revert",
    ]
    assert sorted(story, key=done.stdout.index) == story
    assert_shows(ROOT / "README.md", done.stdout)


def test_pip_installs_a_vincent_that_works(site, tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT / "vincent", source / "vincent")
    shutil.copytree(ROOT / "scripts", source / "scripts")
    for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE", "vincent.py"):
        shutil.copy(ROOT / name, source)
    shutil.copytree(site.repository.path / ".git", source / ".git")
    offline = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--no-compile"]
    install = [sys.executable, "-m", "pip", "install", *offline, "--target", tmp_path / "installed", source]
    subprocess.run(install, env=site.env, check=True)
    site.program = [tmp_path / "installed/bin/vincent"]
    site.env["PYTHONPATH"] = str(tmp_path / "installed")
    assert site.cli("run", "--command", "vincent status hello").returncode == 0
    assert site.cli("workflow", "init", "fan-out").returncode == 0
    assert site.repository.git("rev-parse", "--short=12", "main") in site.cli("version").stdout
    for path in filter(Path.is_file, (ROOT / "vincent/web").rglob("*")):
        with closing(HTTPConnection("127.0.0.1", site.port)) as connection:
            connection.request("GET", f"/{path.relative_to(ROOT / 'vincent/web')}")
            assert connection.getresponse().read() == path.read_bytes()
