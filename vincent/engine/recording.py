"""Writes a process's output to the transcript as it arrives, and keeps its tails."""

import threading
import time
from collections import deque
from contextlib import nullcontext

from vincent.model.keys import Keys
from vincent.model.message import Message
from vincent.model.units import KIB, MIB
from vincent.process.child import Stream
from vincent.process.lines import Lines, Tail
from vincent.process.transcript import Transcript

_LONGEST_TEXT = 64 * KIB
_LONGEST_JSON = 16 * MIB
_LONGEST_WAIT = 1.0  # How long a line without its newline, such as a prompt, stays unseen.
_FLOOD = 8 * KIB  # So much in one read means that the process prints as fast as we store.

# Floods take turns. Otherwise every other thread queues behind all of them for the interpreter's lock after
# each system call, and a cancel, which makes hundreds, takes a second.
_flood_turn = threading.Lock()


class Recording:
    """The output of one process.

    With `json_lines`, an agent's own lines are stored unchanged and queued in `messages`.
    """

    def __init__(self, transcript: Transcript, phase: str, json_lines: bool = False) -> None:
        self.phase = phase
        self.tails: dict[Stream, Tail] = {"stdout": Tail(), "stderr": Tail()}
        self.both = Tail()
        self.keys = Keys(())  # Those to mask in the transcript and in `both`.
        self.messages: deque[Message] = deque()
        self._transcript = transcript
        self._json_stream = "stdout" if json_lines else None
        self._lines: dict[Stream, Lines] = {"stdout": Lines(), "stderr": Lines()}
        self._waiting_since: dict[Stream, float] = {}

    def take(self, stream: Stream, data: bytes) -> None:
        lines = self._lines[stream]
        with _flood_turn if len(data) >= _FLOOD else nullcontext():
            complete = lines.split(lines.decode(data))
            self._store(stream, complete)
        if complete:
            self._waiting_since.pop(stream, None)
        if lines.waiting > (_LONGEST_JSON if stream == self._json_stream else _LONGEST_TEXT):
            self._store_piece(stream)
        elif lines.waiting and stream != self._json_stream:
            self._waiting_since.setdefault(stream, time.monotonic())

    def show_stalled(self) -> float:
        """Stores lines that have waited long enough for their end, and says when to look again."""
        now = time.monotonic()
        for stream, since in list(self._waiting_since.items()):
            if now - since >= _LONGEST_WAIT:
                self._store_piece(stream)
        return min(self._waiting_since.values(), default=float("inf")) + _LONGEST_WAIT - now

    def finish(self) -> None:
        for stream, lines in self._lines.items():
            if last := lines.take_unfinished() + lines.decode(b"", final=True):
                self._store(stream, [last])

    def agent_line(self, line: str) -> None:
        message = Message.parse(line) if line.lstrip().startswith("{") else None
        # Only our own records may claim to be ours.
        if message is None or message["type"].text.startswith("vincent."):
            self._store_text("stdout", [line])
        else:
            self._transcript.agent_line(line)
            self.messages.append(message)

    def _store(self, stream: Stream, lines: list[str]) -> None:
        if stream == self._json_stream:
            for line in lines:
                self.agent_line(line)
        elif lines:
            self._store_text(stream, lines)

    def _store_piece(self, stream: Stream) -> None:
        self._waiting_since.pop(stream, None)
        text = self._lines[stream].take_unfinished()
        end = len(text) - self.keys.unfinished(self.keys.masked(text))
        self._lines[stream].split(text[end:])  # What may be the start of a key waits for the rest.
        if end:
            self._store_text(stream, [text[:end]], partial=True)

    def _store_text(self, stream: Stream, lines: list[str], partial: bool = False) -> None:
        text = self.keys.masked(given := "\n".join(lines))
        self._transcript.output(self.phase, stream, lines if text == given else text.split("\n"), partial)
        end = "" if partial else "\n"
        self.tails[stream].add(given + end)  # A later step may write a result into a file.
        self.both.add(text + end)
