"""Records each HTTP attempt, so that the records grow with the conversation and not with its square.

A message is stored once, as an object that names the message before it. A request then only names its last.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime

from vincent.builtin.channel import Channel
from vincent.builtin.documents import Json, encoded

_STORED_APART = ("system", "instructions", "tools")
_SECRET_HEADERS = ("authorization", "key", "cookie", "secret")


class Recorder:
    def __init__(self, channel: Channel, stored: set[str]) -> None:
        self._channel = channel
        self._stored = stored
        self._latest: list[tuple[bytes, str]] = []  # The last request's messages, with their ids.

    def request(
        self,
        about: Json,
        url: str,
        headers: Mapping[str, str],
        body: Json,
        key: str,
        messages: Sequence[bytes],
    ) -> None:
        """Records what is about to be sent. `messages` go under `key` in the body."""
        apart = {it: {"$ref": self._store(encoded(body[it]), "")} for it in _STORED_APART if it in body}
        body = body | apart | {key: {"$list": self._store_list(messages)}}
        ts = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        request = {"url": url, "headers": _masked(headers.items()), "body": body}
        self._channel.send("request", **about, ts=ts, request=request)

    def response(self, about: Json, status: int, headers: Iterable[tuple[str, str]], body: object) -> None:
        response = {"status": status, "headers": _masked(headers), "body": body}
        self._channel.send("response", **about, response=response)

    def _store_list(self, messages: Sequence[bytes]) -> str:
        pairs = zip(self._latest, messages, strict=False)
        common = min(len(self._latest), len(messages))
        same = next((n for n, (known, message) in enumerate(pairs) if known[0] != message), common)
        del self._latest[same:]
        for message in messages[same:]:
            self._latest.append((message, self._store(message, self._latest[-1][1] if self._latest else "")))
        return self._latest[-1][1]

    def _store(self, value: bytes, after: str) -> str:
        name = hashlib.blake2b(after.encode() + value, digest_size=12).hexdigest()
        if name not in self._stored:
            self._stored.add(name)
            self._channel.send("object", id=name, after=after, value=json.loads(value))
        return name


def _masked(headers: Iterable[tuple[str, str]]) -> dict[str, str]:
    return {
        name: "[masked]" if any(word in name.lower() for word in _SECRET_HEADERS) else str(value)
        for name, value in headers
    }
