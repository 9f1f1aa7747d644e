"""The form for an agent's questions, or for its request to use a tool."""

from collections.abc import Sequence

from vincent.client.table import Values
from vincent.client.views import needs
from vincent.client.views.lines import BOLD, DIM, GOOD, WARN, Line, Span, paragraph
from vincent.model.errors import InvalidError
from vincent.model.replies.tasks import QuestionReply, TaskSummary
from vincent.tui.cells import all_wrapped, as_chosen, padded, wrapped
from vincent.tui.daemon_state import DaemonState
from vincent.tui.forms.fields import Field, Look
from vincent.tui.forms.form import Form, Send
from vincent.tui.overlays import Overlays
from vincent.tui.typing_area import TypingArea

_MOVES = {"down": 1, "j": 1, "up": -1, "k": -1}
_MOVED_ON = "The task has moved on from this question."


class Options(Field):
    """A row for each option, and a last one for the user's own words, which `invitation` describes."""

    def __init__(
        self, asked: list[Line], options: Sequence[str], *, several: bool = False, invitation: str = ""
    ) -> None:
        super().__init__("", "")
        self._asked, self._options, self._several = asked, options, several
        self._invitation = invitation or ("or your own words" if options else "your answer")
        self._row = 0
        self._ticked: set[int] = set()
        self._words = TypingArea(multiline=True)

    @property
    def words(self) -> str:
        return self._words.text.strip()

    @property
    def ticked(self) -> list[str]:
        return [self._options[index] for index in sorted(self._ticked)]

    @property
    def chosen(self) -> list[str]:
        return self.ticked + ([self.words] if self._has_words else [])

    def look(self, cells: int, focused: bool) -> Look:
        rows, spot = all_wrapped(self._asked, cells), (0, 0)
        for index, option in enumerate(self._options):
            lead = [Span(f"{index + 1:2} ", DIM), self._box(index in self._ticked)]
            lines = _led(lead, wrapped([Span(option)], cells - 7))
            if focused and index == self._row:
                lines, spot = [as_chosen(it, cells) for it in lines], (len(rows), 0)
            rows += lines
        lines, (y, x) = self._words.rows(cells - 7, 6, self._invitation)
        spot = (len(rows) + y, x + 7) if self._typing else spot
        rows += _led([Span("   "), self._box(self._has_words)], lines)
        return Look([*rows, []], spot, caret=self._typing)

    def press(self, key: str) -> bool:
        if self._typing and self._words.press(key):
            self._wrote()
        elif key in _MOVES:
            if not 0 <= self._row + _MOVES[key] <= len(self._options):
                return False
            self._row += _MOVES[key]
        elif key == " " or key in [str(number + 1) for number in range(len(self._options))]:
            self._row = self._row if key == " " else int(key) - 1
            self._ticked = self._ticked ^ {self._row} if self._several else {self._row}
        elif len(key) == 1:
            self.paste(key)
        else:
            if key == "enter" and not self._typing and not (self._several and self.chosen):
                self._ticked = {self._row}
            return False
        return True

    def hints(self) -> dict[str, str]:
        if self._typing:
            return {"ctrl-j": "new line"}
        return {"↑↓": "move", "space": "tick several" if self._several else "choose"}

    def paste(self, text: str) -> None:
        self._row = len(self._options)
        self._words.insert(text)
        self._wrote()

    @property
    def _typing(self) -> bool:
        return self._row == len(self._options)

    @property
    def _has_words(self) -> bool:
        return bool(self.words) and (self._several or not self._ticked)

    def _wrote(self) -> None:
        self._ticked = self._ticked if self._several else set()

    def _box(self, ticked: bool) -> Span:
        return Span(("[{}] " if self._several else "({}) ").format("x" if ticked else " "), GOOD * ticked)


class Answer(Form):
    verb = "answer"

    def __init__(self, overlays: Overlays, daemon: DaemonState, task: TaskSummary, send: Send) -> None:
        super().__init__(overlays, f"Task {task['id']} asks: {task['title']}", send)
        self._daemon, self._task_id, self._pending = daemon, task["id"], task["pending_input"]
        if "permission" in self._pending:
            invitation = "or deny, and say what to do instead"
            self._questions = [
                Options(needs.enquiry(self._pending), ("allow", "deny"), invitation=invitation)
            ]
        else:
            self._questions = list(map(_question, self._pending["questions"]))
        self.fields = self._questions

    def enter(self) -> None:
        """Goes on to the next question that has no answer, and after the last sends them all."""
        if unanswered := [it for it in self._questions if not it.chosen]:
            self.focus = unanswered[0]
        else:
            self.submit()

    def values(self) -> Values:
        if self._moved_on():  # What was meant for one request must not reach the next.
            raise InvalidError("nothing was sent")
        for question in self._questions:
            if not question.chosen:
                self.focus = question
                raise InvalidError("every question needs an answer")
        if "permission" in self._pending:
            (asked,) = self._questions
            return {"allow" if asked.ticked == ["allow"] else "deny": True, "answers": [asked.words]}
        return {"answers": [question.chosen for question in self._questions]}

    def preview(self, cells: int) -> list[Line]:
        return paragraph(_MOVED_ON, WARN) if self._moved_on() and not self.sending else []

    def _moved_on(self) -> bool:
        task = self._daemon.tasks.get(self._task_id)
        return not task or task.get("pending_input") != self._pending


def _question(asked: QuestionReply) -> Options:
    heading = [[Span(asked["header"], DIM)]] if asked.get("header") else []
    lines = [*heading, *paragraph(asked["text"], BOLD)]
    return Options(lines, asked.get("options", ()), several=asked.get("multi_select", False))


def _led(lead: Line, rows: list[Line]) -> list[Line]:
    return [[*padded([] if index else lead, 7), *row] for index, row in enumerate(rows)]
