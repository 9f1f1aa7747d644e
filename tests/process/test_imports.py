"""A task's Pythons import the project from its worktree, however it was installed."""

import shlex

import pytest

from tests.support.editable import Environment, project
from tests.support.reviewing import answers
from tests.support.steps import agent, command, step

WHOSE = "python -c 'from pkg.core import WHOSE; print(WHOSE)'"
EDIT = "echo \"WHOSE = 'task'\" > src/pkg/core.py"

# The finder of the `editables` package, which hatchling's dev-mode-exact and pdm's `editables` backend use.
REDIRECTOR = """\
import importlib.util, sys

class RedirectingFinder:
    _redirections = {}

    @classmethod
    def map_module(cls, name, path):
        cls._redirections[name] = path

    @classmethod
    def find_spec(cls, fullname, path=None, target=None):
        if fullname in cls._redirections:
            return importlib.util.spec_from_file_location(fullname, cls._redirections[fullname])

    @classmethod
    def install(cls):
        sys.meta_path.append(cls)
"""


def by_path(venv, source):
    """As hatchling, flit, poetry, pdm and uv write it."""
    venv.write({"pkg.pth": str(source)})


def by_editables(venv, source):
    loader = "from editables.redirector import RedirectingFinder as F\nF.install()\n"
    venv.write(
        {
            "editables/redirector.py": REDIRECTOR,
            "_editable_impl_pkg.pth": "import _editable_impl_pkg",
            "_editable_impl_pkg.py": f"{loader}F.map_module('pkg', '{source}/pkg/__init__.py')",
        }
    )


def by_egg_link(venv, source):
    """As `setup.py develop` wrote it, before setuptools 80."""
    venv.write({"easy-install.pth": f"{source}\n", "pkg.egg-link": f"{source}\n../"})
    (source / "pkg.egg-info").mkdir()
    (source / "pkg.egg-info/PKG-INFO").write_text("Metadata-Version: 2.1\nName: pkg\nVersion: 1\n")


INSTALLS = {
    "setuptools path": ("src", lambda venv, source: venv.install(source.parent)),
    "setuptools finder": (".", lambda venv, source: venv.install(source)),
    "setuptools compat": (".", lambda venv, source: venv.install(source, "compat")),
    "setuptools strict": ("src", lambda venv, source: venv.install(source.parent, "strict")),
    "egg-link": ("src", by_egg_link),
    "path": ("src", by_path),
    "editables": ("src", by_editables),
    "flit symlink": ("src", lambda venv, source: (venv.site / "pkg").symlink_to(source / "pkg")),
}


@pytest.fixture
def venv(daemon, tmp_path):
    return Environment(tmp_path / "venv", daemon.env)


@pytest.fixture
def installed(daemon, venv):
    daemon.repository.commit(project())
    by_path(venv, daemon.repository.path / "src")
    return venv


def printed(daemon, venv, *lines, **keys):
    """What a script prints in a step, on either stream, with the environment active."""
    task = daemon.run(command("it", "\n".join(["set -e", *lines]), **keys), env=venv.activated)
    assert task["state"] == "done", task["steps"]
    return task["steps"][-1]["result_summary"].split()


def python(*lines):
    return "python -c " + shlex.quote("\n".join(lines))


def fails_to_import(name):
    return python("try:", f"    import {name}", "except ModuleNotFoundError:", "    print('gone')")


def test_a_breaking_change_is_refused_and_a_good_one_lands(built):
    before = built.repository.commit(project())
    venv = Environment(built.repository.path / ".venv", built.env).install(built.repository.path)
    flags = ("--check", "pytest -q", "--merge")

    bad = built.cli("run", "--command", 'echo "raise SystemExit" > src/pkg/core.py', *flags, **venv.activated)
    assert bad.returncode == 3, bad.stdout
    assert "SystemExit" in bad.stdout
    assert built.repository.git("rev-parse", "main") == before

    good = built.cli("run", "--command", EDIT, *flags, **venv.activated)
    assert good.returncode == 0, good.stdout
    assert built.repository.git("show", "main:src/pkg/core.py") == "WHOSE = 'task'"


@pytest.mark.parametrize("kind", INSTALLS)
def test_what_the_task_changes_adds_and_deletes_is_what_python_sees(daemon, venv, kind):
    source, install = INSTALLS[kind]
    daemon.repository.commit(project(source))
    daemon.repository.write({f"{source}/pkg/_version.py": "NUMBER = 'generated'\n"})
    install(venv, daemon.repository.path / source)
    said = printed(
        daemon,
        venv,
        f"package=$PWD/{source}/pkg; cd /",
        "echo \"WHOSE = 'task'\" > $package/core.py; echo \"print('new')\" > $package/new.py",
        WHOSE,
        python("import pkg.new"),
        python("from pkg._version import NUMBER", "print(NUMBER)"),
        "rm $package/old.py",
        fails_to_import("pkg.old"),
        "rm -r $package",
        fails_to_import("pkg.core"),
        "echo \"print('module')\" > $package.py",
        python("import pkg"),
    )
    assert said == ["task", "new", "generated", "gone", "gone", "module"]


@pytest.mark.parametrize("mode", [None, "strict", "symlink"])
def test_a_package_in_a_namespace_is_redirected(daemon, venv, mode):
    daemon.repository.commit(project("space", '[tool.setuptools]\npackages = ["space.pkg"]\n'))
    if mode == "symlink":
        (venv.site / "space").mkdir()
        (venv.site / "space/pkg").symlink_to(daemon.repository.path / "space/pkg")
    else:
        venv.install(daemon.repository.path, mode)
    edit = "echo \"print('task')\" > space/pkg/core.py; rm space/pkg/old.py; cd /"
    said = printed(daemon, venv, edit, python("import space.pkg.core"), fails_to_import("space.pkg.old"))
    assert said == ["task", "gone"]


def test_an_egg_link_keeps_its_metadata_and_lends_no_deleted_module(daemon, venv):
    daemon.repository.commit(project() | {"src/lone.py": ""})
    by_egg_link(venv, daemon.repository.path / "src")
    version = python("from importlib.metadata import version", "print(version('pkg'))")
    assert printed(daemon, venv, "rm src/lone.py", version, fails_to_import("lone")) == ["1", "gone"]


def test_only_an_ignored_version_module_comes_from_the_checkout(daemon, installed):
    daemon.repository.commit({"src/pkg/version.py": "", "src/pkg/.gitignore": "*_pb2.py\n"})
    daemon.repository.write({"src/pkg/api_pb2.py": "", "src/pkg/uncommitted.py": ""})
    imports = (fails_to_import(f"pkg.{it}") for it in ("version", "api_pb2", "uncommitted"))
    assert printed(daemon, installed, "rm src/pkg/version.py", *imports) == ["gone"] * 3


def test_a_deleted_source_directory_does_not_fall_back(daemon, installed):
    assert printed(daemon, installed, "rm -r src", fails_to_import("pkg")) == ["gone"]


def test_a_python_named_by_its_path_is_redirected(daemon, installed):
    task = daemon.run(command("it", EDIT.replace("'task'", "''"), check=f"{installed.path}/bin/pytest -q"))
    assert task["block_reason"] == "check_failed"
    assert "1 failed" in task["steps"][-1]["result_summary"]


def test_setup_agents_reviewers_and_hooks_are_redirected(daemon, installed, tmp_path):
    def note(who):
        return python("import pkg", f"print('{who}', pkg.__path__[0])") + f" >> {tmp_path}/notes"

    daemon.repository.commit({".vincent/project.yaml": "setup: sh setup.sh", "setup.sh": note("setup")})
    daemon.repository.hook("pre-commit", note("hook"))
    daemon.script_agent(f"{EDIT}; {note('agent')}")
    daemon.script_agent(f"{note('reviewer')}; {answers()}", name="critic")
    review = step("review", "review", reviewers=[{"agent": "critic"}])
    task = daemon.run(
        agent("work", "Work"), step("commit", "commit", message="Work"), review, env=installed.activated
    )
    assert task["state"] == "done"
    seen = dict(line.split() for line in (tmp_path / "notes").read_text().splitlines())
    assert seen.pop("reviewer").startswith(str(daemon.data_dir / "reviews"))
    assert seen == dict.fromkeys(("setup", "agent", "hook"), f"{task['worktree_path']}/src/pkg")


def test_a_python_that_starts_in_the_checkout_imports_the_checkout(daemon, installed):
    assert printed(daemon, installed, EDIT, 'cd "$VINCENT_PROJECT_PATH"', WHOSE) == ["user"]


def test_an_install_that_points_at_another_tasks_worktree_is_redirected(daemon, venv):
    daemon.repository.commit(project())
    other = daemon.run(command("install", f'echo "$PWD/src" > {venv.site}/pkg.pth'))
    assert other["state"] == "done"
    assert printed(daemon, venv, EDIT, WHOSE) == ["task"]


def test_an_install_through_a_link_to_the_checkout_is_redirected(daemon, venv, tmp_path):
    daemon.repository.commit(project())
    (tmp_path / "link").symlink_to(daemon.repository.path)
    by_path(venv, tmp_path / "link/src")
    assert printed(daemon, venv, EDIT, WHOSE) == ["task"]


def test_pythonpath_keeps_its_order_and_an_entry_in_the_project_is_redirected(daemon, venv, tmp_path):
    daemon.repository.commit(project() | {"src/mine.py": "print('second')"})
    outside = tmp_path / "site/repo-tools"
    outside.mkdir()
    (outside / "mine.py").write_text("print('first')")
    env = {"PYTHONPATH": f"{outside}:{daemon.repository.path}/src"}
    assert printed(daemon, venv, EDIT, WHOSE, python("import mine"), env=env) == ["task", "first"]


def test_the_users_sitecustomize_runs_and_what_it_adds_is_redirected(daemon, venv):
    daemon.repository.commit(project())
    venv.write({"sitecustomize.py": f"import sys\nsys.path.append('{daemon.repository.path}/src')\nMINE = 1"})
    mine = python("import sitecustomize", "print(sitecustomize.MINE)")
    assert printed(daemon, venv, EDIT, WHOSE, mine) == ["task", "1"]


def test_a_broken_sitecustomize_is_reported_and_imports_are_still_redirected(daemon, installed):
    installed.write({"sitecustomize.py": "import absent"})
    said = printed(daemon, installed, EDIT, WHOSE)
    assert "'absent'" in said
    assert "task" in said


def test_environments_and_ignored_dependencies_inside_the_project_stay(daemon):
    repository = daemon.repository
    repository.commit(project() | {".gitignore": "vendor/\n"})
    venv = Environment(repository.path / "env", daemon.env)  # Git does not ignore it.
    repository.write({"vendor/dep/cloned.py": "", "env/src/dep/fetched.py": ""})
    entries = "\n".join(str(repository.path / it) for it in ("src", "vendor/dep", "env/src/dep"))
    venv.write({"all.pth": entries, "library.py": ""})
    assert printed(daemon, venv, EDIT, python("import library, cloned, fetched"), WHOSE) == ["task"]
