"""Takes the terminal over with curses, paints frames on it, and gives it back."""

import codecs
import curses
import locale
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from vincent.client.views.lines import BAD, BOLD, DIM, GOOD, INFO, WARN, width
from vincent.model.errors import InvalidError
from vincent.tui.canvas import Frame
from vincent.tui.cells import CHOSEN, FOUND

# Bracketed paste, and reports of the mouse's buttons in their long form.
_MODES_ON, _MODES_OFF = b"\x1b[?2004h\x1b[?1000h\x1b[?1006h", b"\x1b[?1006l\x1b[?1000l\x1b[?2004l"
_STAND_INS = dict(zip("─│╭╮╰╯├└▸▾●○◆◇✓✗…·›↳↑↓←→■‖•", "-|++++|`>v*o#:+x~->>^v<>#=*", strict=True))  # noqa: RUF001
# Terminals and curses disagree on how wide these make an emoji, and every later cell would be out of place.
_EMOJI_JOINERS = dict.fromkeys((0x200D, 0xFE0F))


class Terminal:
    def __init__(self) -> None:
        self.encoding = locale.getencoding()
        codecs.register_error("stand-in", _stand_in)
        try:
            curses.setupterm()
            capable = curses.tigetstr("cup")
        except curses.error:
            capable = None
        if not capable:
            raise InvalidError(
                f"this terminal (TERM={os.environ.get('TERM', '')}) cannot show a full screen; "
                "`vincent --help` lists the commands"
            )
        self._window = curses.initscr()
        self._styles: dict[str, int] = {}
        self._painted: Frame | None = None

    @property
    def size(self) -> tuple[int, int]:
        return self._window.getmaxyx()

    @contextmanager
    def taken(self) -> Iterator[None]:
        try:
            self._styles = _styles()
            self._take()
            yield
        finally:
            self._release()

    @contextmanager
    def lent(self) -> Iterator[None]:
        """Lends the terminal to an editor, or to the shell.

        Ctrl-C is then meant for that, and reaches us too.
        """
        self._release()
        interrupt = signal.signal(signal.SIGINT, lambda *_: None)
        suspend = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, interrupt)
            signal.signal(signal.SIGTSTP, suspend)
            self._take()

    def suspend(self) -> None:
        with self.lent():
            os.kill(os.getpid(), signal.SIGTSTP)

    def refit(self) -> None:
        """Adopts the present size, and has the next frame painted from nothing."""
        columns, rows = os.get_terminal_size(sys.stdout.fileno())
        if columns and rows:
            curses.resize_term(rows, columns)
        self._window.clearok(True)
        self._painted = None

    def ring(self) -> None:
        curses.beep()

    def paint(self, frame: Frame) -> None:
        if self._painted and (frame.strokes, frame.caret) == (self._painted.strokes, self._painted.caret):
            return
        self._painted = frame
        self._window.erase()
        for y, x, text, style in frame.strokes:
            if not text.isascii():
                text = text.translate(_EMOJI_JOINERS).encode(self.encoding, "stand-in").decode(self.encoding)
            try:  # noqa: SIM105
                self._window.addstr(y, x, text, self._attributes(style))
            except curses.error:
                pass  # It draws the screen's last cell, and then complains that the cursor cannot advance.
        with suppress(curses.error):
            self._window.move(*frame.caret or (0, 0))
            curses.curs_set(frame.caret is not None)
        self._window.refresh()

    def _attributes(self, style: str) -> int:
        if style not in self._styles:
            self._styles[style] = 0
            for word in style.split():
                self._styles[style] |= self._styles.get(word, 0)
        return self._styles[style]

    def _take(self) -> None:
        self._window.refresh()
        curses.raw()
        curses.noecho()
        curses.nonl()
        curses.typeahead(-1)
        os.write(sys.stdout.fileno(), _MODES_ON)
        self.refit()

    def _release(self) -> None:
        """Gives the terminal back, if it is still there."""
        with suppress(OSError):
            os.write(sys.stdout.fileno(), _MODES_OFF)
        with suppress(curses.error):
            curses.endwin()


def _styles() -> dict[str, int]:
    """The attributes of each style.

    Text keeps the terminal's own background, and every colour can be read on a dark or a light one.
    """
    styles = {BOLD: curses.A_BOLD, DIM: curses.A_DIM, CHOSEN: curses.A_REVERSE, FOUND: curses.A_REVERSE}
    if os.environ.get("NO_COLOR") or not curses.has_colors():
        return styles | {BAD: curses.A_BOLD, WARN: curses.A_BOLD}
    curses.start_color()
    with suppress(curses.error):
        curses.use_default_colors()
        # The basic yellow and cyan fade into white.
        rich = curses.COLORS >= 256
        colours = {
            GOOD: (curses.COLOR_GREEN, -1),
            BAD: (curses.COLOR_RED, -1),
            WARN: (172 if rich else curses.COLOR_YELLOW, -1),
            INFO: (32 if rich else curses.COLOR_CYAN, -1),
            CHOSEN: (231, 25) if rich else (curses.COLOR_WHITE, curses.COLOR_BLUE),
            FOUND: (16, 220) if rich else (curses.COLOR_BLACK, curses.COLOR_YELLOW),
        }
        for number, (style, (ink, paper)) in enumerate(colours.items(), 1):
            curses.init_pair(number, ink, paper)
            styles[style] = curses.color_pair(number)
    return styles


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    """Replaces characters that the locale lacks with others that take as many cells."""
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end]
    return "".join(_STAND_INS.get(char) or "?" * width(char) for char in lacking), error.end
