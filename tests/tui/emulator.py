"""The TUI on a pseudo-terminal, seen through a screen emulator."""

import os
import pty
import re
import select
import signal
import subprocess
import termios
import time

import pyte

from tests.support.waiting import PATIENCE

ENTER, TAB, ESC, BACKSPACE, CLEAR, SUBMIT = "\r", "\t", "\x1b", "\x7f", "\x15", "\x13"
UP, DOWN, HOME, PAGE_UP = "\x1b[A", "\x1b[B", "\x1b[H", "\x1b[5~"


def pasted(text):
    return f"\x1b[200~{text}\x1b[201~"


def wheel_up(y, x):
    return f"\x1b[<64;{x + 1};{y + 1}M"


def click(y, x):
    return f"\x1b[<0;{x + 1};{y + 1}M\x1b[<0;{x + 1};{y + 1}m"


class _Screen(pyte.Screen):
    """With the scrolling sequences that curses uses and pyte lacks."""

    bells = 0

    def bell(self):
        self.bells += 1

    def scroll_up(self, count=1):
        self._scroll(self.delete_lines, count)

    def scroll_down(self, count=1):
        self._scroll(self.insert_lines, count)

    def _scroll(self, shift, count):
        place = self.cursor.y, self.cursor.x
        self.cursor.y = self.margins.top if self.margins else 0
        for y in range(self.lines):
            self.buffer[y]  # pyte shifts only the rows that it has touched.
        shift(count)
        self.cursor.y, self.cursor.x = place


class _Stream(pyte.ByteStream):
    csi = pyte.ByteStream.csi | {"S": "scroll_up", "T": "scroll_down"}
    events = pyte.ByteStream.events | {"scroll_up", "scroll_down"}


class Tui:
    def __init__(self, site, size=(30, 120), cwd=None, arguments=(), **variables):
        self._master, self._slave = pty.openpty()
        termios.tcsetwinsize(self._master, size)
        self.settings_before = self.settings
        self.screen = _Screen(size[1], size[0])
        self._stream = _Stream(self.screen)
        self.sent = b""
        self.process = subprocess.Popen(
            [*site.program, *arguments],
            cwd=cwd or site.repository.path,
            env=site.env | {"TERM": "screen-256color"} | variables,
            stdin=self._slave,
            stdout=self._slave,
            stderr=self._slave,
            process_group=0,
        )

    @property
    def settings(self):
        return termios.tcgetattr(self._slave)

    @property
    def rows(self):
        cells = self.screen.buffer
        return [
            "".join(cells[y][x].data for x in range(self.screen.columns)) for y in range(self.screen.lines)
        ]

    @property
    def text(self):
        return "\n".join(self.rows)

    def press(self, *keys):
        os.write(self._master, "".join(keys).encode())
        return self

    def shows(self, *patterns, without=None):
        """Waits until every regular expression is on the screen at once, and `without` is not."""

        def shown():
            text = self.text
            found = all(re.search(pattern, text, re.MULTILINE) for pattern in patterns)
            return found and not (without and re.search(without, text, re.MULTILINE))

        return self.until(shown, f"{patterns} without {without}")

    def offers(self, *actions):
        """Waits until the footer's left side is exactly these."""
        return self.shows(rf"^ {'  '.join(actions)}   .*\? help \Z")

    def until(self, condition, what="a condition"):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, f"waited for {what}:\n{self.text}"
            assert self._read() or self.process.poll() is None or condition(), f"it exited:\n{self.text}"
        return self

    def place(self, text):
        """The row and the cell at which ASCII text begins."""
        for y in range(self.screen.lines):
            cells = "".join(self.screen.buffer[y][x].data[:1] or " " for x in range(self.screen.columns))
            if text in cells:
                return y, cells.index(text)
        raise AssertionError(f"no {text!r} in:\n{self.text}")

    def cell(self, text):
        y, x = self.place(text)
        return self.screen.buffer[y][x]

    def resize(self, rows, columns):
        self.screen.resize(rows, columns)
        termios.tcsetwinsize(self._master, (rows, columns))
        self.process.send_signal(signal.SIGWINCH)
        return self

    def exit_code(self):
        self.until(lambda: self.process.poll() is not None, "its exit")
        while self._read():
            pass
        return self.process.returncode

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._master)
        os.close(self._slave)

    def _read(self):
        ready = select.select([self._master], [], [], 0.01)[0]
        if ready:
            self.sent += (data := os.read(self._master, 1 << 16))
            self._stream.feed(data)
        return ready
