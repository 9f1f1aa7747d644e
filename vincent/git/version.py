"""The oldest git that vincent works with, and the check of the one that is installed."""

import re
from dataclasses import dataclass
from pathlib import Path

from vincent.git.command import Git, GitError

OLDEST = "2.38"  # The first with `merge-tree --write-tree`.

_REMEDY = f"install git {OLDEST} or newer, put it first on the PATH, and start the daemon again"


@dataclass(frozen=True)
class Installed:
    version: str | None
    error: str | None  # Why vincent cannot work with it, and what to do.


def installed() -> Installed:
    try:
        said = Git(Path("/"), confinable=False).run("version")
    except GitError as error:
        return Installed(None, f"{error}; {_REMEDY}")
    if (found := re.match(r"git version (\d+(?:\.\d+)+)", said)) is None:
        return Installed(None, f"`git version` printed {said[:100]!r}, which is no version; {_REMEDY}")
    too_old = _numbers(found[1]) < _numbers(OLDEST)
    return Installed(found[1], f"git {found[1]} is too old; {_REMEDY}" if too_old else None)


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
