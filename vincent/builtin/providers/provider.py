"""What the loop needs of an API."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from email.message import Message as Headers
from typing import Literal

from vincent.builtin.documents import Json
from vincent.builtin.history import Call, Reply, Result
from vincent.model.assignment import Route
from vincent.model.message import Message
from vincent.model.records import Usage

# How a reply ended: whole, cut off by the cap on its length, at the end of the context, or refused.
End = Literal["whole", "cut", "overflow", "refused"]


@dataclass
class Incoming:
    """A reply as it arrives. What has come is known even if the stream then breaks."""

    show: Callable[[Literal["text", "thinking"], str], None]
    status: int = 0
    headers: Headers = field(default_factory=Headers)
    body: object = field(default_factory=dict)  # The reply put together, for the record.
    usage: Usage | None = None
    stop_reason: str = ""  # In the provider's word.
    end: End | None = None  # None until the stream's own end marker.
    text: str = ""
    calls: list[Call] = field(default_factory=list)
    native: list[Json] = field(default_factory=list)
    _delivered: set[Call] = field(default_factory=set)

    def add_call(self, given: Call) -> Call | None:
        """Gives the call as it was added, or None if it has no name or the very same one has come before.

        Some servers give a call no id, or give every call the same one. Those get an id of their own.
        """
        if not given.name or (given.id and given in self._delivered):
            return None
        self._delivered.add(given)
        is_unique = given.id and all(given.id != it.id for it in self.calls)
        self.calls.append(given if is_unique else replace(given, id=f"call_{secrets.token_hex(8)}"))
        return self.calls[-1]

    def take_openai_usage(self, usage: Message, prompt: str, output: str) -> None:
        """Reads the counts with these names. The prompt's size includes its cached tokens."""
        details = usage[f"{prompt}_details"]
        read, written = count(details["cached_tokens"]), count(details["cache_write_tokens"])
        fresh = max(count(usage[prompt]) - read - written, 0)
        self.usage = Usage(fresh, count(usage[output]), read, written, usage["cost"].number)


class Provider(ABC):
    path: str
    messages_key = "messages"
    usual_context = 128_000
    ties_reasoning_to_prompt = False

    def __init__(self, route: Route, effort: str) -> None:
        self.route = route
        self.effort = effort
        self.window = route.context or self.usual_context

    @property
    def url(self) -> str:
        return self.route.base_url + self.path

    def headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key else {}

    @abstractmethod
    def body(self, system: str, tools: list[Json]) -> Json:
        """A request, but for its messages. Each tool has a `name`, a `description` and `parameters`."""

    def opening(self, system: str) -> list[Json]:
        """The messages that come before the conversation."""
        return []

    @abstractmethod
    def from_user(self, results: list[Result], said: str) -> list[Json]:
        """The messages for all that lies between two of the model's turns."""

    @abstractmethod
    def from_model(self, reply: Reply) -> list[Json]:
        """The messages for a reply that cannot go back as it came, because another model wrote it."""

    @abstractmethod
    def read(self, events: Iterable[Message], incoming: Incoming) -> None:
        """Reads a stream to its end. Raises ProviderError for an error that the stream reports."""


def data_url(image: dict[str, str]) -> str:
    return f"data:{image['media_type']};base64,{image['data']}"


def piece(value: Message) -> str:
    """Part of a streamed text, untouched, since it may end between the halves of a surrogate pair."""
    return value.value if isinstance(value.value, str) else ""


def count(value: Message) -> int:
    """A number of tokens, which some servers send as text."""
    text = value.text
    return int(text) if text.isascii() and text.isdigit() and len(text) < 16 else value.count
