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

from vincent.builtin.documents import Json, encoded
from vincent.builtin.failures import Stopped
from vincent.builtin.keys import MASK, Keys
from vincent.model.message import Message
from vincent.model.units import timestamp


class Channel:
    def __init__(self) -> None:
        # Not sys.stdin, whose lock a thread that is still reading would hold as Python exits.
        self._input = open(os.dup(0), "rb")  # noqa: SIM115
        self.keys = Keys(())  # The assignment names them.
        self._replies: queue.SimpleQueue[Json] = queue.SimpleQueue()
        self.steers: deque[str] = deque()

    def first_line(self) -> bytes:
        return self._input.readline()

    def listen(self) -> None:
        threading.Thread(target=self._read, daemon=True).start()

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

    def ask(self, kind: str, /, **keys: object) -> Json:
        """Sends a line that the adapter answers, and waits for that."""
        self.send(kind, **keys)
        return self._replies.get()

    def sync(self) -> None:
        """Returns once all output so far is stored, and every steer so far has arrived."""
        self.ask("sync")

    def _read(self) -> None:
        for line in self._input:
            if not line.endswith(b"\n"):
                break
            if (message := json.loads(line))["type"] == "steer":
                self.steers.append(message["text"])
            else:
                self._replies.put(message)
        # Nobody would store what it does from here on.
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
