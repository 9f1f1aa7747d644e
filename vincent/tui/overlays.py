"""What lies over the screen: dialogs, of which the last has the keyboard, and a notice, which never has."""

import math
import time
from abc import ABC, abstractmethod

from vincent.client.views.lines import BAD, Line, paragraph
from vincent.tui.canvas import Canvas
from vincent.tui.cells import all_wrapped

_NOTICE_SECONDS = 5
_NOTICE_ROWS = 6


class Dialog(ABC):
    @abstractmethod
    def draw(self, body: Canvas, footer: Canvas) -> None: ...

    @abstractmethod
    def press(self, key: str) -> None: ...

    def paste(self, text: str) -> None:  # noqa: B027
        """Passes pasted text to a dialog.

        Where there is nowhere to type it is dropped, since it must never act as keys.
        """


class Overlays:
    def __init__(self) -> None:
        self.dialogs: list[Dialog] = []
        self._notice: list[Line] = []
        self._until = 0.0

    def open(self, dialog: Dialog) -> None:
        self.dialogs.append(dialog)

    def open_behind(self, dialog: Dialog) -> None:
        """Opens a dialog behind the others.

        That is for one that a reply brings, when the user may be typing in another.
        """
        self.dialogs.insert(0, dialog)

    def close(self, dialog: Dialog) -> None:
        self.dialogs = [it for it in self.dialogs if it is not dialog]

    def tell(self, lines: list[Line], *, lasting: bool = False) -> None:
        """Shows a notice for a few seconds, or if it is `lasting` until the next key."""
        self._notice = [*self._notice, *lines] if time.time() < self._until else lines
        if lasting or self._until == math.inf:
            self._until = math.inf
        else:
            self._until = time.time() + _NOTICE_SECONDS

    def complain(self, problem: str) -> None:
        self.tell(paragraph(problem[:1].upper() + problem[1:], BAD), lasting=True)

    def dismiss(self) -> None:
        self._until = 0

    def draw_notice(self, canvas: Canvas) -> Canvas:
        """Draws the notice in rows from the bottom, and gives what is left."""
        if time.time() >= self._until or not self._notice:
            return canvas
        rows = all_wrapped(self._notice[-_NOTICE_ROWS:], canvas.width - 2)[-_NOTICE_ROWS:]
        rest, strip = canvas.above(-len(rows))
        strip.inset().put_all(rows)
        canvas.expire_at(self._until)
        return rest
