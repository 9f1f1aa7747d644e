"""The kinds of field that a form is made of."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from vincent.client.views.lines import BOLD, DIM, GOOD, Line, Span
from vincent.tui.cells import as_chosen, matcher
from vincent.tui.selection import Selection
from vincent.tui.typing_area import TypingArea

_MOST_ROWS = 6


@dataclass(frozen=True)
class Look:
    """A field as it is drawn. `spot` is the row and column that have the user's attention."""

    rows: list[Line]
    spot: tuple[int, int] = (0, 0)
    caret: bool = False


class Field(ABC):
    def __init__(self, label: str, help: str, required: bool = False) -> None:
        self.label, self.help, self.required = label, help, required

    @abstractmethod
    def look(self, cells: int, focused: bool) -> Look: ...

    @abstractmethod
    def press(self, key: str) -> bool:
        """Handles a key. False leaves it to the form."""

    @abstractmethod
    def hints(self) -> dict[str, str]: ...

    def paste(self, text: str) -> None:  # noqa: B027
        """Takes pasted text. A field that takes no text ignores it."""

    def leave(self) -> None:  # noqa: B027
        """Called when the user moves on, or submits the form."""


class Entry(Field):
    """A field whose value is text."""

    value: str


class Text(Entry):
    """A field to type in. In `prose`, enter begins a new line, and does not submit the form."""

    def __init__(
        self, label: str, help: str, required: bool = False, *, multiline: bool = False, prose: bool = False
    ) -> None:
        super().__init__(label, help, required)
        self.area = TypingArea(multiline=multiline or prose)
        self._prose = prose

    @property
    def value(self) -> str:
        return self.area.text

    @value.setter
    def value(self, text: str) -> None:
        self.area.set(text)

    def look(self, cells: int, focused: bool) -> Look:
        return Look(*self.area.rows(cells, _MOST_ROWS, self.help), caret=True)

    def press(self, key: str) -> bool:
        return self.area.press("ctrl-j" if self._prose and key == "enter" else key)

    def hints(self) -> dict[str, str]:
        return {"enter" if self._prose else "ctrl-j": "new line"} if self.area.multiline else {}

    def paste(self, text: str) -> None:
        self.area.insert(text)


class Switch(Entry):
    value = ""

    def look(self, cells: int, focused: bool) -> Look:
        box = Span("[x] ", GOOD) if self.value else Span("[ ] ")
        return Look([[box, Span(self.help, DIM)]], (0, 1), caret=True)

    def press(self, key: str) -> bool:
        if key == " ":
            self.value = "" if self.value else "on"
        return key == " "

    def hints(self) -> dict[str, str]:
        return {"space": "switch"}


@dataclass(frozen=True)
class Choice:
    value: str
    label: str
    about: Span | None = None

    @property
    def line(self) -> Line:
        return [Span(self.label), *([Span("  "), self.about] if self.about else [])]


class FilteredChoices:
    """Choices that narrow as the user types. Those whose names fit best come first."""

    def __init__(self) -> None:
        self.typed = TypingArea()
        self.selection = Selection()

    def matching(self, choices: Sequence[Choice]) -> list[Choice]:
        query = self.typed.text.strip().casefold()
        matches = matcher(query)
        kept = [it for it in choices if matches(f"{it.label} {it.about.text if it.about else ''}")]
        if query:
            kept.sort(key=lambda it: (query not in it.label.casefold().split(), not matches(it.label)))
        return kept

    def press(self, key: str) -> bool:
        rows = {"down": 1, "ctrl-n": 1, "up": -1, "ctrl-p": -1, "pgdn": _MOST_ROWS, "pgup": -_MOST_ROWS}
        if key in rows:
            self.selection.move(rows[key])
        elif self.typed.press(key):
            self.selection.index = 0
        else:
            return False
        return True


class Picker(Entry):
    """A field to choose in.

    `choices` is asked at every look, since they may still be arriving; `free` takes other values too.
    """

    def __init__(
        self,
        label: str,
        help: str,
        required: bool,
        choices: Callable[[], Sequence[Choice]],
        *,
        free: bool = False,
    ) -> None:
        super().__init__(label, help, required)
        self.value = ""
        self.absence = Span("nothing matches", DIM)
        self._choices, self._free = choices, free
        self._list: FilteredChoices | None = None

    def look(self, cells: int, focused: bool) -> Look:
        if not self._list:
            chosen = next((it for it in self._choices() if it.value == self.value), None)
            shown = chosen.line if chosen else [Span(self.value) if self.value else Span(self.help, DIM)]
            return Look([[Span("▾ ", BOLD if focused else DIM), *shown]], caret=True)
        choices, selection = self._offered(self._list), self._list.selection
        typed, (_, x) = self._list.typed.rows(cells - 2, 1, "type to filter")
        rows = [[Span("▾ ", BOLD), *typed[0]]]
        for index in selection.visible(_MOST_ROWS):
            row = [Span("▸ " if index == selection.index else "  "), *choices[index].line]
            rows.append(as_chosen(row, cells) if index == selection.index else row)
        if len(choices) > _MOST_ROWS:
            rows.append([Span(f"  {selection.index + 1} of {len(choices)}", DIM)])
        return Look(rows if choices else [*rows, [Span("  "), self.absence]], (0, x + 2), caret=True)

    def press(self, key: str) -> bool:
        if self._list and key in ("enter", "esc"):
            if key == "enter":
                self._pick(self._list)
            self._list = None
        elif self._list:
            self._offered(self._list)
            return self._list.press(key)
        elif key in ("backspace", "delete"):
            self.value = ""
        elif len(key) == 1 or key == "right":
            self.paste(key.strip() if len(key) == 1 else "")
        else:
            return False
        return True

    def hints(self) -> dict[str, str]:
        return {"enter": "choose", "esc": "close the list"} if self._list else {"space": "list"}

    def paste(self, text: str) -> None:
        self._list = self._list or FilteredChoices()
        self._list.typed.insert(text)
        values = [it.value for it in self._offered(self._list)]
        self._list.selection.index = values.index(self.value) if not text and self.value in values else 0

    def leave(self) -> None:
        if self._list:
            self._pick(self._list)
        self._list = None

    def _offered(self, listed: FilteredChoices) -> list[Choice]:
        kept, typed = listed.matching(self._choices()), listed.typed.text.strip()
        if self._free and typed and all(it.value != typed for it in kept):
            kept.append(Choice(typed, typed, Span("as typed", DIM)))
        listed.selection.resize(len(kept))
        return kept

    def _pick(self, listed: FilteredChoices) -> None:
        if choices := self._offered(listed):
            self.value = choices[listed.selection.index].value
