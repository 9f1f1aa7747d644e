"""Writes a pull request's title and body, and keeps the receipt in the body current."""

import hashlib
import re
from collections.abc import Collection

from vincent.forges import text
from vincent.forges.protocol import Forge
from vincent.git import trees
from vincent.git.command import Git
from vincent.model.delivery import TextMark
from vincent.model.task import Task
from vincent.model.text import one_line

_RECEIPT_LENGTH = 20_000
_RECEIPT_START = re.compile(r"### Receipt for task \d")


def title(forge: Forge, task: Task, chosen: str) -> str:
    return text.harmless(one_line(chosen.strip() or subject(task), 10_000))[: forge.longest_title]


def subject(task: Task) -> str:
    """The task's title, without its issue's number."""
    return task.title.removeprefix(f"#{task.github_issue.number} ") if task.github_issue else task.title


def receipt(written: str) -> str:
    return _cut(text.harmless(written.strip()), _RECEIPT_LENGTH)


def body(forge: Forge, task: Task, template: str, chosen: str | None, its_receipt: str) -> str:
    """The repository's template, the description, the receipt, and what closes the task's issue."""
    closing, issue = "", task.github_issue
    if issue and task.lane:  # It is only a part of the work, and maybe on another forge.
        closing = f"Part of {issue.url}"
    elif issue:
        closing = f"Closes {forge.present_path(issue.repo)}#{issue.number}"
    # A description that came from an issue would only repeat it.
    account = ("" if issue else task.description) if chosen is None else chosen
    opening = text.closing_nothing(f"{template.strip()}\n\n{text.harmless(account)}".strip())
    room = forge.longest_body - _RECEIPT_LENGTH - 500
    return "\n\n".join(filter(None, (_cut(opening, room), its_receipt, closing)))


def template(forge: Forge, git: Git, base: str) -> str:
    """The base's template for a body. The task's own version is an agent's text, and has no say."""
    paths = {it.lower(): it for it in trees.paths(git, base)}
    found = next((paths[it] for it in forge.templates if it in paths), None)
    written = git.attempt("cat-file", "blob", f"{base}:{found}").stdout if found else b""
    return written.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def mark_of(written: str) -> TextMark:
    return TextMark(len(written), hashlib.sha256(written.encode()).hexdigest()[:16])


def with_receipt(forge: Forge, present: str, earlier: Collection[TextMark], new: str) -> str:
    """The body with `new` in place of our receipt. One that a person has edited stays, and `new` follows."""
    present = present.replace("\r\n", "\n")  # As a browser saves it.
    for start in (it.start() for it in _RECEIPT_START.finditer(present)):
        for mark in sorted(earlier, key=lambda it: -it.length):
            if mark_of(present[start : start + mark.length]) == mark:
                fitted = _cut(new, forge.longest_body - len(present) + mark.length)
                return present[:start] + fitted + present[start + mark.length :]
    return f"{present}\n\n{_cut(new, forge.longest_body - len(present) - 2)}".strip()


def _cut(written: str, length: int) -> str:
    """Cuts it, and closes a block of code that is open, which would swallow what follows."""
    if len(written) > length:
        written = f"{written[: length - 20]}…" if length > 20 else ""
    return written + "\n```" * (len(re.findall(r"^```[^`]*$", written, re.MULTILINE)) % 2)
