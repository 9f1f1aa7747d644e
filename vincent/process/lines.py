"""Cuts a stream into lines and keeps its tail, both in bounded memory."""

import codecs

from vincent.model.text import last_bytes
from vincent.model.units import KIB

_TAIL_LINES = 200
_TAIL_BYTES = 64 * KIB


class Lines:
    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._unfinished: list[str] = []
        self.waiting = 0  # The length of the line that has begun.

    def decode(self, data: bytes, final: bool = False) -> str:
        return self._decoder.decode(data, final)

    def split(self, text: str) -> list[str]:
        """The lines that `text` completes."""
        *lines, rest = text.split("\n")
        if lines:
            lines[0] = self.take_unfinished() + lines[0]
        if rest:
            self._unfinished.append(rest)
            self.waiting += len(rest)
        return lines

    def take_unfinished(self) -> str:
        text = "".join(self._unfinished)
        self._unfinished.clear()
        self.waiting = 0
        return text


class Tail:
    """The last 200 lines, up to 64 KiB."""

    def __init__(self) -> None:
        self._kept = ""
        self._dropped = False

    def add(self, text: str) -> None:
        self._kept += text
        if len(self._kept) > 4 * _TAIL_BYTES:
            self._kept = self._kept[-2 * _TAIL_BYTES :]
            self._dropped = True

    @property
    def text(self) -> str:
        lines = self._kept.rstrip("\r\n").split("\n")[-_TAIL_LINES:]
        return last_bytes("\n".join(lines), _TAIL_BYTES).replace("\0", "\ufffd")

    @property
    def cut(self) -> bool:
        return self._dropped or len(self.text) < len(self._kept.rstrip("\r\n"))
