"""Talks to the adapter: one JSON object a line, in on stdin and out on stdout.

The daemon stores every line of output in the attempt's transcript. That is the agent's only storage, so it
needs to write nothing outside the worktree, even in a sandbox.
"""

import json
import os
import queue
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterable

from vincent.builtin.documents import Json, encoded
from vincent.builtin.failures import Stopped
from vincent.model.keys import MASK, Keys
from vincent.model.message import Message
from vincent.model.units import timestamp


class Channel:
    def __init__(self, lines: Iterable[bytes], key_variables: Iterable[str]) -> None:
        self.keys = Keys(os.environ.get(it, "") for it in key_variables)
        self.steers: deque[str] = deque()
        self._replies: queue.SimpleQueue[Json] = queue.SimpleQueue()
        self._kind, self._pieces = "", list[str]()  # Streamed text that is yet to be sent.
        threading.Thread(target=self._read, args=[lines], daemon=True).start()

    def fit_to_send(self, text: str) -> str:
        """The text without keys, and without what an API refuses, such as half a surrogate pair."""
        return Message(self.keys.masked(text)).text

    def send(self, kind: str, /, **keys: object) -> None:
        line = encoded({"type": kind, **keys})
        for key in self.keys.values:
            line = line.replace(encoded(key)[1:-1], MASK.encode())
        try:
            sys.stdout.buffer.write(line + b"\n")
            sys.stdout.buffer.flush()
        except BrokenPipeError:
            raise Stopped from None

    def event(self, name: str, /, **fields: object) -> None:
        """Adds a record to the task's journal."""
        self.send("event", name=name, ts=timestamp(), fields=fields)

    def notice(self, text: str) -> None:
        """Tells whoever watches what the agent itself is doing."""
        self.send("notice", text=text)

    def stream(self, kind: str, text: str) -> None:
        """Sends the model's words a paragraph at a time, so that a transcript has no line for each token."""
        if not text:
            return
        if kind != self._kind:
            self.end_stream()
        self._kind, before = kind, self._pieces[-1][-1] if self._pieces else ""
        self._pieces.append(text)
        if "\n\n" in before + text:
            paragraphs, gap, rest = "".join(self._pieces).rpartition("\n\n")
            self.send(kind, text=paragraphs + gap, partial=True)
            self._pieces = [rest] if rest else []

    def end_stream(self) -> None:
        if self._pieces:
            self.send(self._kind, text="".join(self._pieces), partial=False)
        self._pieces = []

    def ask(self, kind: str, /, **keys: object) -> Json:
        """Sends a line that the adapter answers, and waits for that."""
        self.send(kind, **keys)
        return self._replies.get()

    def sync(self) -> None:
        """Returns once all output so far is stored, and every steer so far has arrived."""
        self.ask("sync")

    def _read(self, lines: Iterable[bytes]) -> None:
        for message in (json.loads(it) for it in lines if it.endswith(b"\n")):
            if message["type"] == "steer":
                self.steers.append(message["text"])
            else:
                self._replies.put(message)
        # Nobody would store what it does from here on.
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
