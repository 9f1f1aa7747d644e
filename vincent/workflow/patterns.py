"""A field's regular expression, searched within a bound on time."""

import re
import signal
import subprocess
import sys

_CPU_SECONDS = 1
_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^]\\])*+\]?|\$", re.DOTALL)
# A search can take exponential time, holds the interpreter's lock, and cannot be interrupted in a thread.
_SEARCH = f"""
import re, signal, sys
pattern, value = sys.stdin.buffer.read().decode().split("\\0", 1)
signal.setitimer(signal.ITIMER_PROF, {_CPU_SECONDS})
print(re.search(pattern, value, re.ASCII) is not None)
"""


def fault(pattern: str) -> str | None:
    """What keeps it from being a pattern."""
    if named := re.search(r"\[:[a-z]+:\]", pattern):
        return f"{named[0]} is not supported; list the characters, as in [A-Za-z]"
    try:
        re.compile(_strict(pattern), re.ASCII)
    except (re.error, ValueError, OverflowError, RecursionError) as error:
        return f"is not a regular expression: {error}"
    return None


def mismatch(pattern: str, value: str) -> str | None:
    search = subprocess.run(
        [sys.executable, "-I", "-S", "-c", _SEARCH],
        input=f"{_strict(pattern)}\0{value}".encode(errors="replace"),
        capture_output=True,
        start_new_session=True,
    )
    if search.returncode == -signal.SIGPROF:
        return f"the pattern {pattern} takes more than {_CPU_SECONDS}s on this value; simplify the pattern"
    search.check_returncode()
    if search.stdout.strip() != b"True":
        return f"must match the pattern {pattern}, and {value[:80]!r} does not"
    return None


def _strict(pattern: str) -> str:
    """The pattern with $ matching only at the very end. Python's also matches before a final newline."""
    ends = (r"\z",) if re.search(r"\(\?[a-z]*m", pattern) else (r"\z", "$")
    return _TOKEN.sub(lambda token: r"\Z" if token[0] in ends else token[0], pattern)
