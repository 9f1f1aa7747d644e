"""What a task changed, as a patch that `git apply` takes."""

from typing import IO

from vincent.git.command import Git


def write_diff(git: Git, since: str, until: str, out: IO[bytes]) -> None:
    git.run("diff", "--binary", since, until, "--", stdout=out)
