"""Problems found in a document, each with its path and, where the document has lines, its line."""

from collections.abc import Mapping
from dataclasses import dataclass

from vincent.model.errors import InvalidError

KeyPath = tuple[str | int, ...]

_MOST_PROBLEMS = 100
_LONGEST_KEY = 80


@dataclass(frozen=True)
class Problem:
    message: str
    path: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        line = f"line {self.line}" if self.line else None
        return ": ".join(part for part in (line, self.path, self.message) if part)


@dataclass(frozen=True)
class Position:
    line: int
    text_line: int | None = None  # Where a `|` block's text begins. Only there do its lines match the file's.


class Report:
    def __init__(self) -> None:
        self.positions: Mapping[KeyPath, Position] = {}
        self.errors: list[Problem] = []
        self.warnings: list[Problem] = []
        self.unread: set[KeyPath] = set()  # Values left blank. What follows only from a blank is no problem.

    def copy(self) -> "Report":
        report = Report()
        report.positions = self.positions
        report.errors = self.errors.copy()
        report.warnings = self.warnings.copy()
        report.unread = self.unread.copy()
        return report

    @property
    def full(self) -> bool:
        return len(self.errors) >= _MOST_PROBLEMS

    def error(self, path: KeyPath, message: str, text_line: int | None = None) -> None:
        """Records an error. `text_line` is the line within the value, for a problem in a long text."""
        self._add(self.errors, path, message, text_line)

    def warn(self, path: KeyPath, message: str) -> None:
        self._add(self.warnings, path, message, None)

    def raise_errors(self, subject: str = "") -> None:
        if self.errors:
            listed = "; ".join(map(str, self.errors))
            raise InvalidError(f"{subject}: {listed}" if subject else listed)

    def _add(self, problems: list[Problem], path: KeyPath, message: str, text_line: int | None) -> None:
        problem = Problem(message, spell(path) or None, self._line(path, text_line))
        if len(problems) < _MOST_PROBLEMS and problem not in problems:
            problems.append(problem)

    def _line(self, path: KeyPath, text_line: int | None) -> int | None:
        for length in range(len(path), -1, -1):
            if position := self.positions.get(path[:length]):
                if text_line and position.text_line:
                    return position.text_line + text_line - 1
                return position.line
        return None


def spell(path: KeyPath) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f".{part[:_LONGEST_KEY]}" for part in path)
    return "".join(parts).removeprefix(".").encode(errors="backslashreplace").decode()
