"""The conversation, in a form that belongs to no provider. It is only appended to, in memory and on disk."""

import json
import secrets
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from vincent.builtin import documents
from vincent.builtin.channel import Channel
from vincent.builtin.documents import Json
from vincent.builtin.failures import RunError
from vincent.model.message import Message

_CHARS_PER_TOKEN = 4
_IMAGE_TOKENS = 1600
_STORED = (b'{"type":"entry"', b'{"type":"object"', b'{"type":"session"')


@dataclass(frozen=True)
class Said:
    """What the user says, or the loop in the user's turn. What is `pinned` outlasts every summary."""

    text: str
    pinned: bool = False


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: str  # As the model wrote them, which may not be JSON.

    def input(self) -> Json:
        """Raises ValueError for anything but a JSON object."""
        if not isinstance(value := documents.parsed(self.arguments.strip() or "{}"), dict):
            raise ValueError("it is not an object")
        return value

    def input_to_replay(self) -> Json:
        """Servers refuse a history with broken arguments, so those go back as none."""
        try:
            return self.input()
        except ValueError:
            return {}

    def arguments_to_replay(self) -> str:
        """The model's own text where that is strict JSON, which keeps a local server's cache valid."""
        is_sound = Message.parse(self.arguments) is not None
        return self.arguments if is_sound else documents.encoded(self.input_to_replay()).decode()


@dataclass(frozen=True)
class Reply:
    """The model's turn. `native` has it as it came, reasoning included, and is valid only under `binding`."""

    text: str
    calls: list[Call]
    native: list[Json]
    binding: str


@dataclass(frozen=True)
class Result:
    text: str
    is_error: bool = False
    pinned: bool = False
    image: dict[str, str] | None = None  # Its `media_type`, and its `data` in base64.
    call_id: str = ""


@dataclass(frozen=True)
class Plan:
    items: list[Json]


@dataclass(frozen=True)
class Restart:
    """Ends all that came before it. The conversation begins again with `text`."""

    text: str
    summary: str


Turn = Said | Reply | Result
Entry = Turn | Plan | Restart
_KINDS: dict[str, Any] = {kind.__name__.lower(): kind for kind in (Said, Reply, Result, Plan, Restart)}


class History:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self.turns: list[Turn] = []  # Since the last restart, which makes a new list.
        self.pins: list[str] = []
        self.plan: list[Json] = []
        self.summary = ""
        self.restarts = 0
        self.unanswered: list[Call] = []
        self.tokens = 0  # An estimate of `turns`.
        self.tools_used: set[str] = set()
        self.edits = 0
        self.stored_objects: set[str] = set()  # What the request records of earlier attempts hold already.

    def add(self, entry: Entry) -> None:
        if isinstance(entry, Said | Result):
            entry = replace(entry, text=self._channel.fit_to_send(entry.text))
        self._channel.send("entry", kind=type(entry).__name__.lower(), **asdict(entry))
        self._apply(entry)
        if isinstance(entry, Said | Result) and entry.pinned:
            self._channel.event("pin.added", text=entry.text, chars=len(entry.text), count=len(self.pins))

    def last_turn(self) -> list[Turn]:
        """The model's last reply and all that follows it. Empty if it has yet to reply."""
        replies = (n for n in reversed(range(len(self.turns))) if isinstance(self.turns[n], Reply))
        return self.turns[next(replies, len(self.turns)) :]

    def announce(self, transcript: Path, resumed: str | None) -> None:
        """Gives the conversation so far an id, by which it can be resumed. The id names its transcript."""
        self._channel.send("session", id=f"{transcript.stem}:{secrets.token_hex(4)}", resumes=resumed)

    def restore(self, directory: Path, conversation: str) -> None:
        """Reads back a conversation from the transcripts of the attempts that have carried it on."""
        entries: list[Entry] = []
        wanted: str | None = conversation
        while wanted:
            try:
                earlier, wanted = self._read(directory, wanted)
            except (OSError, ValueError) as error:
                raise RunError(f"cannot read the conversation {wanted}: {error}", lost=True) from error
            entries = earlier + entries
        for entry in entries:
            self._apply(entry)
        self._channel.event("pin.restored", pins=self.pins, count=len(self.pins))
        if self.restarts:
            self._channel.event("compact.restored", elided=0, gists=0, summaries=self.restarts)

    def _read(self, directory: Path, conversation: str) -> tuple[list[Entry], str | None]:
        """One attempt's entries, and the conversation that it resumed."""
        entries: list[Entry] = []
        session: Json = {}
        with open(directory / f"{conversation.rpartition(':')[0]}.jsonl", "rb") as transcript:
            whole = (line for line in transcript if line.startswith(_STORED) and line.endswith(b"\n"))
            for stored in map(json.loads, whole):
                if (kind := stored.pop("type")) == "session":
                    session = stored
                elif kind == "object":
                    self.stored_objects.add(stored["id"])
                else:
                    calls = {"calls": [Call(**it) for it in stored["calls"]]} if "calls" in stored else {}
                    entries.append(_KINDS[stored.pop("kind")](**stored | calls))
        if session.get("id") != conversation:
            raise ValueError("no transcript has it")
        return entries, session["resumes"]

    def _apply(self, entry: Entry) -> None:
        if isinstance(entry, Plan):
            self.plan = entry.items
            return
        if isinstance(entry, Restart):
            self.turns, self.tokens, self.summary = [], 0, entry.summary
            self.restarts += 1
            entry = Said(entry.text)
        self.turns.append(entry)
        self.tokens += tokens_in(entry.text)
        if isinstance(entry, Reply):
            self.unanswered = list(entry.calls)
            self.tokens += sum(tokens_in(it.arguments) for it in entry.calls)
            return
        if isinstance(entry, Result):
            tool = self.unanswered.pop(0).name  # Calls are answered in order.
            if tool == "run" or not entry.is_error:  # A command that fails has still run.
                self.tools_used.add(tool)
                self.edits += tool in ("edit", "write")
            self.tokens += _IMAGE_TOKENS if entry.image else 0
        if entry.pinned:
            self.pins = [*(it for it in self.pins if it != entry.text), entry.text]


def tokens_in(text: str) -> int:
    return len(text) // _CHARS_PER_TOKEN + 4
