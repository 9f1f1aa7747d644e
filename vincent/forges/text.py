"""Keeps what goes to a forge from acting there or naming local paths, and finds the end of a job's log."""

import re
from pathlib import Path

from vincent.model.text import last_bytes
from vincent.model.units import KIB
from vincent.settings.paths import Paths

_NO_WIDTH = "\u200b"
_PATH_BEGINS = r"""(?:(?<![^\s"'`(\[<=:,])|(?<=-[IL])|(?<=file://))"""
_CLOSING = re.compile(
    r"""(?<![a-z0-9])
    (?: clos(?:e[sd]?|ing) | fix(?:e[sd]|ing)? | resolv(?:e[sd]?|ing) | implement(?:s|ed|ing)? )
    (?= [\s:*_`\[(<]+ (?:issues?\s+)?
        (?: [\w./-]{0,300}\#\d | GH-\d | https?://\S{1,300}/(?:issues|work_items)/\d ) | \#\d )""",
    re.VERBOSE | re.IGNORECASE,
)
_MENTION = re.compile(r"(?<![A-Za-z0-9])(?:@|&(?:#0*64|#[xX]0*40|commat);)(?=\w)")
_COMMAND = re.compile(r"(?:^|(?<=\r))([ \t]*)(?=/[A-Za-z])", re.MULTILINE)
_NOISE = re.compile(
    (
        r"^\d{4}-\d\d-\d\dT[\d:.]+Z (?:\d\d[OE]\+? "
        r"?)?|\x1b\[[0-9;]*[A-Za-z]|section_(?:start|end):\d+:\S+|##\[\w*group\]|[\r\0]"
    ),
    re.MULTILINE,
)
_LOG_LINES, _LOG_BYTES = 100, 8 * KIB


def is_commit(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", text))


def closing_nothing(text: str) -> str:
    """The text, with "Refs" for each word that would close the issue after it."""
    return _CLOSING.sub("Refs", text)


def for_a_commit(text: str) -> str:
    """The text, such that it closes no issue and mentions no one."""
    return _MENTION.sub(rf"\g<0>{_NO_WIDTH}", closing_nothing(text))


def harmless(text: str) -> str:
    """As `for_a_commit`, and with no line that GitLab would take for a command."""
    return _COMMAND.sub(rf"\1{_NO_WIDTH}", for_a_commit(text))


def without_local_paths(text: str, paths: Paths, checkout: Path) -> str:
    """The text, with paths in any worktree or checkout made relative, and `~` for the home directory."""
    roots = rf"(?:{_directory(paths.worktrees)}|{_directory(paths.reviews)})/[\w.-]*\w|{_directory(checkout)}"
    text = re.sub(rf"(?:{roots})(/(?=[\w.]))?", lambda found: "" if found[1] else ".", text)
    return re.sub(_directory(Path.home()), "~", text)


def _directory(path: Path) -> str:
    """A pattern for the directory where a path begins, also with its links resolved.

    One at the top, such as /app, never matches: it gives nothing away, and may as well be part of a URL.
    """
    forms = [re.escape(str(it)) for it in (path.resolve(), path) if it.parent.name]
    return rf"{_PATH_BEGINS}(?:{'|'.join(forms)})(?![\w-]|\.\w)" if forms else "(?!)"


def end_of_log(text: str) -> str:
    lines = [it for it in _NOISE.sub("", text[-20 * _LOG_BYTES :]).split("\n") if it.strip()]
    return last_bytes("\n".join(lines[-_LOG_LINES:]), _LOG_BYTES)
