"""A Python project, and a virtual environment in which it is installed as editable, without the network."""

import os
import subprocess
import sysconfig
import venv
from pathlib import Path

_PYPROJECT = """\
[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"

[project]
name = "pkg"
version = "1"
"""
_IGNORED = "__pycache__/\n*.egg-info/\nbuild/\n.venv/\n_version.py\n"


def project(source="src", settings=""):
    """The files of a project whose package `pkg` is in the directory `source`."""
    return {
        "pyproject.toml": _PYPROJECT + settings,
        ".gitignore": _IGNORED,
        f"{source}/pkg/__init__.py": "",
        f"{source}/pkg/core.py": "WHOSE = 'user'\n",
        f"{source}/pkg/old.py": "",
        "tests/test_core.py": "def test_core():\n    from pkg import core\n    assert core.WHOSE\n",
    }


class Environment:
    """It borrows pip, setuptools and pytest from the one that runs the tests."""

    def __init__(self, path, env):
        venv.create(path, symlinks=True)
        self.path, self.python, self._env = path, path / "bin/python", env
        self.site = Path(sysconfig.get_path("purelib", "venv", {"base": str(path)}))
        self.write({"tools.pth": f"{sysconfig.get_path('purelib')}\n"})
        (path / "bin/pytest").write_text(f"#!{self.python}\nimport pytest\nexit(pytest.console_main())\n")
        (path / "bin/pytest").chmod(0o755)
        self.activated = {"PATH": f"{path / 'bin'}{os.pathsep}{env['PATH']}", "VIRTUAL_ENV": str(path)}

    def install(self, source, mode=None):
        offline = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation"]
        settings = ["--config-settings", f"editable_mode={mode}"] if mode else []
        install = [self.python, "-m", "pip", "install", *offline, *settings, "-e", source]
        subprocess.run(install, env=self._env, check=True)
        return self

    def write(self, files):
        for name, text in files.items():
            (self.site / name).parent.mkdir(parents=True, exist_ok=True)
            (self.site / name).write_text(text)
        return self
