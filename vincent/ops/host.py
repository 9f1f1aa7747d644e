"""What cron and the service managers have in common: their own programs, and a bare environment."""

import os
import re
import subprocess
from collections.abc import Iterable

from vincent.model.errors import InvalidError, VincentError

_TIMEOUT = 120.0


def run(*argv: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    """Runs one of the system's programs in English, since what it says is matched."""
    try:
        return subprocess.run(
            argv, input=stdin, capture_output=True, env=os.environ | {"LC_ALL": "C"}, timeout=_TIMEOUT
        )
    except FileNotFoundError as error:
        raise VincentError(f"{argv[0]} is not installed here, or is not on your PATH") from error
    except subprocess.TimeoutExpired as error:
        raise VincentError(f"`{' '.join(argv)}` gave no answer in {_TIMEOUT:g}s") from error


def require(*argv: str, stdin: bytes = b"") -> None:
    if (done := run(*argv, stdin=stdin)).returncode:
        raise failure(done)


def failure(done: subprocess.CompletedProcess[bytes]) -> VincentError:
    said = (done.stderr or done.stdout).decode(errors="replace").strip() or f"exit status {done.returncode}"
    return VincentError(f"`{' '.join(done.args)}` failed: {said}")


def search_path() -> list[str]:
    """PATH as it is now, for a daemon that starts with no login shell and must still find the agents."""
    return [it for it in dict.fromkeys(os.get_exec_path()) if os.path.isabs(it)]


def require_plain(words: Iterable[str], where: str) -> None:
    for word in words:
        if re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", word):
            raise InvalidError(f"{word!r} has a character that {where} cannot hold; use another path")
