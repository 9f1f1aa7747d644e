"""Writes the text of `vincent/stamp.py`, by which a build names its commit."""

import subprocess
import time
from pathlib import Path


def stamp(root: Path) -> str:
    """It has the commit's time and not the build's, so that building twice changes nothing.

    Source that is no checkout, such as an sdist, keeps the stamp that it came with.
    """
    if not (root / ".git").exists():
        return (root / "vincent/stamp.py").read_text("utf-8")
    latest = ["git", "log", "-1", "--no-show-signature", "--format=%h %ct", "--abbrev=12"]
    commit, seconds = subprocess.check_output(latest, cwd=root, text=True).split()
    built = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(int(seconds)))
    return f"COMMIT = {commit!r}\nBUILT = {built!r}\n"
