"""Keeps one marked block in the user's crontab, and every other byte as it is."""

import os
import re
import shlex
from collections.abc import Sequence

from vincent.model.errors import InvalidError, VincentError
from vincent.ops import host

_BEGIN, _END = "# BEGIN vincent (managed by `vincent cron`)", "# END vincent"
_MARKER = re.compile(rb"^# (BEGIN|END) vincent\b.*\n?", re.MULTILINE)
_NO_TABLE = re.compile(rb"no crontab for|can't open .*No such file")  # The second is BusyBox's.
_LONGEST_COMMAND = 990  # Vixie cron and its heirs refuse, or silently cut, a command at 1000 bytes.
_SYSTEM_DIRECTORIES = ("/usr/bin", "/bin")


def block(hour: int, minute: int, argv: Sequence[str]) -> tuple[str, list[str]]:
    """The lines that run `argv` daily, and the directories of PATH that they had no room for."""
    kept, dropped = list(filter(os.path.isdir, host.search_path())), list[str]()
    host.require_plain((*kept, *argv), "a crontab")
    while len((command := _command(kept, argv)).encode()) > _LONGEST_COMMAND:
        if not (spare := [it for it in kept if it not in _SYSTEM_DIRECTORIES]):
            raise InvalidError("these paths make a line that is too long for cron; choose shorter ones")
        kept.remove(spare[-1])
        dropped.insert(0, spare[-1])
    return f"{_BEGIN}\n{minute} {hour} * * * {command}\n{_END}\n", dropped


def installed() -> str | None:
    return _split(_read())[1].decode(errors="replace") or None


def replace(lines: str) -> bool:
    """Puts `lines` in place of our block. False if the crontab was already so."""
    before, ours, after = _split(_read())
    if changed := ours != lines.encode():
        host.require("crontab", "-", stdin=before + lines.encode() + after)
    return changed


def _command(path: Sequence[str], argv: Sequence[str]) -> str:
    # Through env, which any SHELL can run. A PATH= line of its own would reach the user's later jobs.
    return " ".join(map(_quote, ("/usr/bin/env", f"PATH={os.pathsep.join(path)}", *argv)))


def _quote(word: str) -> str:
    """Quotes a word for both cron and the shell.

    Cron ends a command at a bare %. Some crons take the backslash off an escaped one and some do not, so
    it goes outside the quotes, where the shell reads both alike. Some also halve two backslashes in a row,
    so each gets quotes of its own.
    """
    parts = filter(None, re.split(r"([%\\])", word))
    return "".join(r"\%" if part == "%" else shlex.quote(part) for part in parts) or "''"


def _read() -> bytes:
    """The user's crontab. A failure raises, since taking it for an empty one would erase theirs."""
    done = host.run("crontab", "-l")
    if done.returncode and not _NO_TABLE.search(done.stderr):
        raise host.failure(done)
    return done.stdout


def _split(table: bytes) -> tuple[bytes, bytes, bytes]:
    """What comes before our block, the block, and what comes after."""
    markers = list(_MARKER.finditer(table))
    if not markers:
        # Before a last line that has no newline, which then needs none added.
        start = end = table.rfind(b"\n") + 1
    elif [it[1] for it in markers] == [b"BEGIN", b"END"]:
        start, end = markers[0].start(), markers[1].end()
    else:
        raise VincentError(
            "your crontab's `# BEGIN vincent` and `# END vincent` lines are not one pair; "
            "mend them with `crontab -e`"
        )
    return table[:start], table[start:end], table[end:]
