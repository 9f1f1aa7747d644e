"""What every runner gives, and the one that only puts words in front."""

import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason
from vincent.process import environment
from vincent.process.capture import capture

_DEADLINE = 30.0


class UnavailableError(ReasonedError):
    def __init__(self, message: str) -> None:
        super().__init__(Reason.RUNNER_UNAVAILABLE, message)


@dataclass(frozen=True)
class Launch:
    """`prefix` goes before the argv. With none, the process is an ordinary child."""

    prefix: Sequence[str] = ()
    admission: bytes = b""  # The line on stderr that ends a wait in a queue.
    end: Callable[[], None] = lambda: None  # Stops what the death of our own child may not.


def prefixed(command: Sequence[str]) -> Launch:
    return Launch([locate(command[0]), *command[1:]])


def locate(program: str) -> str:
    """On the daemon's own PATH, and never in a worktree."""
    found = shutil.which(os.path.expanduser(program), path=environment.inherited().get("PATH"))
    if found is None:
        raise UnavailableError(f"{program} is not installed, or not on the daemon's PATH")
    return os.path.abspath(found)


def consult(argv: Sequence[str], env: Mapping[str, str]) -> str:
    """What one of a runner's own programs prints. Raises UnavailableError, with its words, if it fails."""
    name = os.path.basename(argv[0])
    try:
        done = capture([locate(argv[0]), *argv[1:]], "/", env, _DEADLINE)
    except OSError as error:
        raise UnavailableError(f"cannot start {name}: {error.strerror}") from error
    if done.stopped or done.exit_code:
        raise UnavailableError(f"{name} fails: {done.stderr[-2000:] or 'it gave no answer'}")
    return done.text.strip()
