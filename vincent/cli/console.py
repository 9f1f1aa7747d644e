"""Prints answers on stdout and notes on stderr, in colour only on a terminal."""

from __future__ import annotations

import json
import os
import select
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from vincent.client.views import lines as styles
from vincent.client.views.lines import Line, Span, paragraph
from vincent.model.errors import VincentError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TextIO

_CODES = {styles.BOLD: 1, styles.DIM: 2, styles.BAD: 31, styles.GOOD: 32, styles.WARN: 33, styles.INFO: 36}
_UNBOUNDED = 100_000


class OvertakenError(VincentError):
    pass


class Console:
    def __init__(self, as_json: bool = False) -> None:
        self.as_json = as_json
        self._noted: set[str] = set()
        self._relevant: Callable[[], bool] = lambda: True

    @property
    def width(self) -> int:
        """The cells that a line may take. Nothing is cut short in a pipe."""
        if not sys.stdout.isatty():
            return _UNBOUNDED
        return os.get_terminal_size(sys.stdout.fileno()).columns or 80

    @property
    def can_ask(self) -> bool:
        return sys.stdin.isatty() and sys.stderr.isatty()

    def answer(self, data: object, lines: Iterable[Line]) -> None:
        """Prints the reply as JSON or as lines, as `--json` decides."""
        if self.as_json:
            print(json.dumps(data, indent=2 if sys.stdout.isatty() else None), flush=True)
        else:
            self.show(lines)

    def say(self, data: object, sentence: str) -> None:
        """As `answer`, for a reply that is one plain sentence."""
        self.answer(data, [[Span(sentence)]])

    def show(self, lines: Iterable[Line]) -> None:
        _write(sys.stdout, lines)

    def tell(self, lines: Iterable[Line]) -> None:
        _write(sys.stderr, lines)

    def note(self, text: str) -> None:
        self.tell(paragraph(text, styles.DIM))

    def note_once(self, text: str) -> None:
        if text and text not in self._noted:
            self._noted.add(text)
            self.note(text)

    def warn(self, warnings: Iterable[str]) -> None:
        self.tell(line for warning in warnings for line in paragraph(f"warning: {warning}", styles.WARN))

    def show_unsent(self, text: str) -> None:
        """Prints what the user wrote for a request that failed, so that it is not lost."""
        self.note("What you wrote:")
        self.tell(paragraph(text))

    def complain(self, problem: object) -> None:
        self.tell(paragraph(f"vincent: {problem}", styles.BAD))

    @contextmanager
    def while_relevant(self, relevant: Callable[[], bool]) -> Iterator[None]:
        """Makes `ask` raise OvertakenError, within the block, once its question is settled another way."""
        before, self._relevant = self._relevant, relevant
        try:
            yield
        finally:
            self._relevant = before

    def ask(self, prompt: str) -> str:
        """Reads an answer. Raises EOFError at the end of input."""
        print(prompt, end=" ", file=sys.stderr, flush=True)
        while not select.select([sys.stdin], [], [], 1)[0] and self._relevant():
            pass
        if not self._relevant():
            raise OvertakenError("\nThat has been dealt with elsewhere.")
        if not (typed := sys.stdin.readline()):
            print(file=sys.stderr)
            raise EOFError
        return typed.strip()

    def agrees(self, question: str) -> bool:
        try:
            return self.ask(f"{question} [y/N]").lower() in ("y", "yes")
        except EOFError:
            return False


class QuietConsole(Console):
    """For `--quiet`: prints only warnings and errors, so that cron mails only when something is wrong."""

    def answer(self, data: object, lines: Iterable[Line]) -> None:
        pass

    def show(self, lines: Iterable[Line]) -> None:
        pass

    def note(self, text: str) -> None:
        pass


class Aside(Console):
    """Shows on stderr what would be the answer of another command."""

    def show(self, lines: Iterable[Line]) -> None:
        self.tell(lines)


def _write(stream: TextIO, lines: Iterable[Line]) -> None:
    coloured = stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    for line in lines:
        spans = (
            f"\x1b[{_CODES[it.style]}m{it.text}\x1b[0m" if coloured and it.style and it.text else it.text
            for it in line
        )
        stream.write("".join(spans) + "\n")
    stream.flush()
