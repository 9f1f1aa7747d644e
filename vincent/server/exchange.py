"""Requests and replies, as routes see them."""

import re
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from email.message import Message
from typing import Any, TypeVar

from vincent.agents.records import encoded
from vincent.model import shapes, units
from vincent.model.errors import InvalidError, VincentError
from vincent.model.replies import without_empty
from vincent.model.replies.daemon import ErrorReply, Refusal
from vincent.model.units import KIB, MIB

T = TypeVar("T")

SMALL_BODY = 64 * KIB
LARGE_BODY = 4 * MIB


class HttpError(VincentError):
    """A request that is refused before it reaches its route."""

    def __init__(
        self, status: int, code: str, message: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.code, self.headers = status, code, headers or {}


@dataclass(frozen=True)
class Request:
    parts: Mapping[str, str]  # What the route's {placeholders} matched.
    query: Mapping[str, str]
    headers: Message
    data: Any  # The JSON body. An absent one is an empty object.
    hang_up: Callable[[], None]  # May be called from any thread.
    has_stopped_sending: Callable[[], bool]  # The client has gone, or has closed only its own side.
    session_id: int | None  # Of the browser that sends it.

    @property
    def id(self) -> int:
        return int(self.parts["id"])

    def body(self, shape: type[T]) -> T:
        return shapes.require(shape, self.data)

    def text(self, name: str) -> str:
        """A query's value, which must be given."""
        if not (text := self.query.get(name)):
            raise InvalidError(f"{name}: {name} is required")
        return text

    def listed(self, name: str) -> list[str]:
        """A query's values, which commas separate."""
        return [value for it in self.query.get(name, "").split(",") if (value := it.strip())]

    def number(self, name: str) -> int | None:
        text = self.query.get(name)
        if text and not re.fullmatch(r"[0-9]{1,18}", text):
            raise InvalidError(f"{name}: must be a whole number, 0 or more")
        return int(text) if text else None

    def word(self, name: str, known: Sequence[T]) -> T | None:
        """A query's value, which must be one of `known`."""
        text = self.query.get(name)
        if (found := next((it for it in known if it == text), None)) is None and text:
            raise InvalidError(f"{name}: must be one of {', '.join(map(str, known))}")
        return found

    def moment(self, name: str) -> str | None:
        """A query's time ago, date or time, as a timestamp."""
        try:
            return units.moment(text) if (text := self.query.get(name)) else None
        except ValueError as error:
            raise InvalidError(f"{name}: {error}") from None

    def flag(self, name: str, default: bool = False) -> bool:
        """A query's true or false. `?force` alone means true."""
        text = self.query.get(name)
        if text not in (None, "", "true", "1", "false", "0"):
            raise InvalidError(f"{name}: must be true or false")
        return default if text is None else text not in ("false", "0")


@dataclass(frozen=True)
class Reply:
    body: bytes | Generator[bytes, None, None] = b""
    status: int = 200
    content_type: str = "application/json"
    headers: Mapping[str, str] = field(default_factory=dict)
    afterwards: Callable[[], None] | None = None  # Runs once the reply has gone, or failed to.


@dataclass(frozen=True)
class Route:
    """One method and path.

    A placeholder is a whole segment. One that ends in `id` or `seq` matches only a number.
    """

    method: str
    path: str
    answer: Callable[[Request], Reply]
    body_limit: int = SMALL_BODY
    raw: bool = False  # Its body is bytes, and not JSON.


def document(value: object, status: int = 200) -> Reply:
    return Reply(encoded(value), status)


def refusal(error: VincentError) -> Reply:
    said: ErrorReply = {"code": error.code, "message": str(error), "details": error.details}
    body = encoded(Refusal(error=without_empty(said, "details")))
    return Reply(body, error.status, headers=error.headers if isinstance(error, HttpError) else {})
