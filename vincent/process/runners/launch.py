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
_ADMITTED = "vincent: the runner has started the process"


class UnavailableError(ReasonedError):
    def __init__(self, message: str) -> None:
        super().__init__(Reason.RUNNER_UNAVAILABLE, message)


@dataclass(frozen=True)
class Launch:
    """How a runner starts a process. `prefix` goes before the argv; with none, it is an ordinary child."""

    prefix: Sequence[str] = ()
    admission: bytes = b""  # The line on stderr that says that the process itself has begun.
    queues: bool = False  # The wait for that line is no part of the step's time.
    end: Callable[[], None] = lambda: None  # Stops what the death of our own child may not.


def prefixed(command: Sequence[str], required: Sequence[str] = ()) -> Launch:
    """A launch behind `command`.

    A shell after it announces the start, since an exit code cannot tell whether the process ran.

    That shell refuses to go on without the `required` variables.
    """
    guards = "".join(f': "${{{name}?the runner must pass this variable on}}"; ' for name in required)
    announce = ["/bin/sh", "-c", f'{guards}echo "{_ADMITTED}" >&2; exec "$@"', "sh"]
    return Launch([locate(command[0]), *command[1:], *announce], f"{_ADMITTED}\n".encode())


def locate(program: str) -> str:
    """Finds a program on the daemon's own PATH, and never in a worktree."""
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
