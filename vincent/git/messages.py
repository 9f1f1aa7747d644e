"""Writes the message of a squash from those of the commits that it replaces."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from vincent.git.command import Git

_MOST_COMMITS = 200


@dataclass(frozen=True)
class Message:
    text: str  # Without its trailers.
    trailers: tuple[str, ...]


def of_commits(git: Git, tip: str, without: Iterable[str]) -> Iterator[Message]:
    """The messages of the commits that `tip` has and none of `without` has, the oldest first."""
    options = ("--no-merges", "--reverse", "--ignore-missing", "--no-commit-header", "--encoding=UTF-8")
    form = "--format=%B%x00%(trailers:only,unfold)%x00"
    others = (f"^{it}" for it in without)
    fields = git.entries("rev-list", *options, f"--max-count={_MOST_COMMITS}", form, tip, *others, "--")
    for whole, trailers in zip(fields[::2], fields[1::2], strict=True):
        yield _message(whole, trailers.splitlines())


def of_text(git: Git, text: str) -> Message:
    trailers = git.run("interpret-trailers", "--parse", "--no-divider", stdin=f"{text}\n".encode())
    return _message(text, trailers.splitlines())


def squash(own: Message, parts: Iterable[Message], skipped: Collection[str], trailers: Sequence[str]) -> str:
    """`own`, the parts, and then every trailer once. A part with a `skipped` subject gives only its body."""
    paragraphs, found = [own.text], list(own.trailers)
    for part in parts:
        subject, _, body = part.text.partition("\n")
        text = body.strip() if subject in (*skipped, own.text.partition("\n")[0]) else f"* {part.text}"
        paragraphs += [text] if text not in own.text else []
        found += part.trailers
    ending = "\n".join(dict.fromkeys([*found, *trailers]))
    return "\n\n".join([*dict.fromkeys(paragraphs), ending])


def _message(whole: str, trailers: Sequence[str]) -> Message:
    """Takes the trailers out of the last paragraph, which git lets have other lines too."""
    trailers = [it for it in trailers if not re.match(r"\w+: //", it)]  # Git takes a bare link for one.
    text, gap, last = whole.strip().rpartition("\n\n")
    for key in {it.partition(":")[0] for it in trailers}:
        last = re.sub(rf"^{re.escape(key)}\s*:.*(?:\n[ \t].*)*\n?", "", last, flags=re.MULTILINE)
    return Message(f"{text}{gap}{last}".strip(), tuple(trailers))
