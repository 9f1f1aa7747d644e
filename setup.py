"""Has a wheel and an sdist name their commit. All else is in pyproject.toml."""

import runpy
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py
from setuptools.command.sdist import sdist

ROOT = Path(__file__).resolve().parent


def write_stamp(directory: str) -> None:
    path = Path(directory, "vincent/stamp.py")
    path.unlink()  # It may be a hard link to the source.
    path.write_text(runpy.run_path(str(ROOT / "scripts/stamping.py"))["stamp"](ROOT), "utf-8")


class BuildPy(build_py):
    def run(self) -> None:
        super().run()
        if not self.editable_mode:
            write_stamp(self.build_lib)


class Sdist(sdist):
    def make_release_tree(self, base_dir: str, files: list[str]) -> None:
        super().make_release_tree(base_dir, [*files, "scripts/stamping.py"])
        write_stamp(base_dir)


setup(cmdclass={"build_py": BuildPy, "sdist": Sdist})
