"""A dialog of fields. It stays open until the daemon accepts it, so that nothing typed is lost."""

from abc import abstractmethod
from collections.abc import Callable, Sequence

from vincent.client.table import Values
from vincent.client.views.lines import BAD, BOLD, DIM, INFO, WARN, Line, Span, paragraph, width
from vincent.model.errors import InvalidError
from vincent.tui.bindings import hints
from vincent.tui.canvas import Canvas
from vincent.tui.cells import all_wrapped, padded
from vincent.tui.forms.fields import Field
from vincent.tui.keyboard import Mouse
from vincent.tui.overlays import Dialog, Overlays

Send = Callable[["Form", Values], None]

_WIDEST = 104
_WIDEST_LABEL = 20


class Form(Dialog):
    """A dialog of fields. `send` takes the values, and later has the form closed or calls `refused`."""

    verb = "submit"

    def __init__(self, overlays: Overlays, title: str, send: Send) -> None:
        self.fields: Sequence[Field] = ()
        self.focus: Field | None = None
        self._overlays, self._title, self._send = overlays, title, send
        self._problem = ""
        self.sending = False
        self._top = 0

    @abstractmethod
    def values(self) -> Values:
        """The fields' values. Raises InvalidError, with the focus on the field at fault."""

    def refresh(self) -> None:
        """Brings the fields in line with one another, and with replies that have arrived."""

    def preview(self, cells: int) -> list[Line]:
        return []

    def submit(self) -> None:
        if self.sending:
            return
        self._focused().leave()
        self.refresh()
        try:
            values = self.values()
        except InvalidError as error:
            self._problem = str(error)
        else:
            self._problem, self.sending = "", True
            self._send(self, values)

    def refused(self, problem: str) -> None:
        self._problem, self.sending = problem, False
        if self not in self._overlays.dialogs:
            self._overlays.complain(problem)

    def enter(self) -> None:
        self.submit()

    def move(self, by: int) -> None:
        (field := self._focused()).leave()
        self.refresh()
        self.focus = self.fields[(self.fields.index(field) + by) % len(self.fields)]

    def press(self, key: str) -> None:
        if self._focused().press(key):
            self.refresh()
        elif key == "esc":
            self._overlays.close(self)
        elif key in ("tab", "down", "shift-tab", "up"):
            self.move(1 if key in ("tab", "down") else -1)
        elif key == "enter":
            self.enter()
        elif key == "ctrl-s":
            self.submit()

    def paste(self, text: str) -> None:
        self._focused().paste(text)
        self.refresh()

    def draw(self, body: Canvas, footer: Canvas) -> None:
        self.refresh()
        cells = min(body.width, _WIDEST)
        rows, span, (y, x), caret = self._layout(cells - 4)
        problem = paragraph(self._problem[:1].upper() + self._problem[1:], BAD) if self._problem else []
        below = all_wrapped([*problem, *self.preview(cells - 4)], cells - 4)[: body.height // 3]
        below = [[Span("─" * (cells - 4), DIM)], *below] if below else []
        box = body.dialog(len(rows) + len(below) + 2, cells)
        inside = box.box([Span(self._title, BOLD)]).inset()
        main, rest = inside.above(inside.height - len(below))
        # As much of the focused field as fits, and above all its spot.
        self._top = min(max(min(self._top, len(rows) - main.height), span.stop - main.height, 0), span.start)
        self._top = max(self._top, y + 1 - main.height)
        main.put_all(rows[self._top :])
        rest.put_all(below)
        if caret:
            main.place_caret(y - self._top, x)
        more = [Span("↓ more", DIM)] if self._top + main.height < len(rows) else []
        box.annotate([Span("sending…", WARN)] if self.sending else more)
        box.on_mouse(self._point)
        footer.put(0, hints(*self._hints().items()))

    def _focused(self) -> Field:
        return self.focus if self.focus and self.focus in self.fields else self.fields[0]

    def _point(self, mouse: Mouse) -> None:
        if mouse.wheel:
            self.press("down" if mouse.wheel > 0 else "up")

    def _hints(self) -> dict[str, str]:
        own = self._focused().hints()
        keys = {"enter": self.verb} | ({"ctrl-s": self.verb} if "enter" in own else {})
        return keys | ({"tab": "next"} if len(self.fields) > 1 else {}) | {"esc": "cancel"} | own

    def _layout(self, cells: int) -> tuple[list[Line], range, tuple[int, int], bool]:
        """Every row, those of the focused field, its spot, and whether the caret is shown there."""
        longest = min(max(width(field.label) for field in self.fields), _WIDEST_LABEL)
        column = longest + 3 if longest else 0
        rows: list[Line] = []
        span, spot, caret = range(0), (0, 0), False
        for field in self.fields:
            focused = field is self._focused()
            look = field.look(cells - column, focused)
            if focused:
                span, caret = range(len(rows), len(rows) + len(look.rows)), look.caret
                spot = (len(rows) + look.spot[0], column + look.spot[1])
            label = [Span(field.label, f"{INFO} {BOLD}" if focused else ""), Span("*" * field.required, WARN)]
            rows += [[*padded([] if n else label, column), *row] for n, row in enumerate(look.rows)]
        return rows, span, spot, caret
