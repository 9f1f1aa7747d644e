"""Makes one HTTP request, and reads its reply as server-sent events."""

import ssl
import time
import urllib.error
import urllib.request
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message as Headers
from http.client import HTTPException, HTTPResponse

from vincent.builtin import documents
from vincent.builtin.providers import errors
from vincent.builtin.providers.errors import ProviderError
from vincent.model.message import Message
from vincent.model.units import KIB, MIB, Duration

_LONGEST_ERROR = 256 * KIB
_LONGEST_EVENT = 4 * MIB
_LONGEST_STREAM = 64 * MIB


@dataclass
class Received:
    """What is known of a reply, however its reading ends."""

    status: int = 0
    headers: Headers = field(default_factory=Headers)
    error_body: object = None


class Transport:
    def __init__(self, url: str, timeout: float) -> None:
        self._url = url
        self._timeout = timeout
        # It follows no redirect, since the key would go along to wherever one points.
        self._opener = urllib.request.OpenerDirector()
        self._opener.add_handler(urllib.request.ProxyHandler())
        self._opener.add_handler(urllib.request.HTTPHandler())
        self._opener.add_handler(urllib.request.UnknownHandler())
        if url.startswith("https:"):  # Loading the certificates is slow, so that is done once.
            self._opener.add_handler(urllib.request.HTTPSHandler(context=ssl.create_default_context()))

    @contextmanager
    def post(
        self, headers: Mapping[str, str], body: bytes, received: Received
    ) -> Iterator[Iterator[Message]]:
        """Gives the reply's events. Raises ProviderError for whatever goes wrong."""
        request = urllib.request.Request(self._url, body, dict(headers))
        try:
            reply = self._opener.open(request, timeout=self._timeout)
        except urllib.error.URLError as error:
            dropped = isinstance(error.reason, BrokenPipeError | ConnectionResetError)
            raise ProviderError("retry" if dropped else "unreachable", str(error.reason)) from error
        except (OSError, HTTPException) as error:
            raise self._broken(error) from error
        with reply:
            received.status, received.headers = reply.status, reply.headers
            yield self._events(reply, received)

    def _events(self, reply: HTTPResponse, received: Received) -> Iterator[Message]:
        kind = reply.headers.get_content_type()
        try:
            if reply.status != 200:
                body = reply.read(_LONGEST_ERROR)  # A longer one is dropped, since a cut could split a key.
                received.error_body = _document(body) if len(body) < _LONGEST_ERROR else "a very long error"
                raise errors.reported(Message(received.error_body), reply.status)
            if kind == "text/html":
                raise ProviderError("no_api", "it answered with a web page", reply.status)
            if kind == "application/json":  # An error, or a server that does not stream.
                yield Message(_document(reply.read(_LONGEST_EVENT)))
            else:
                yield from self._stream(reply)
        except (OSError, HTTPException) as error:
            raise self._broken(error) from error

    def _stream(self, reply: HTTPResponse) -> Iterator[Message]:
        data: list[bytes] = []
        size, last_news = 0, time.monotonic()
        while True:
            line = reply.readline(_LONGEST_EVENT)
            if (size := size + len(line)) > _LONGEST_STREAM or len(line) == _LONGEST_EVENT:
                raise ProviderError("refused", "the reply is too large")
            if line.startswith(b"data:"):
                data.append(line[5:].strip())
            elif data and not line.strip():
                event, data = Message(_document(b"\n".join(data))), []
                if isinstance(event.value, str) and event.value not in ("", "[DONE]"):
                    # Skipping it could leave a hole in the middle of a tool's arguments.
                    raise ProviderError("retry", "the stream had an event that is not JSON")
                if event["type"].text != "ping":
                    last_news = time.monotonic()
                    yield event
            if not line:
                return
            if time.monotonic() - last_news > self._timeout:  # Heartbeats keep the socket from timing out.
                raise TimeoutError

    def _broken(self, error: Exception) -> ProviderError:
        if isinstance(error, TimeoutError):
            return ProviderError("retry", f"it sent nothing for {Duration(self._timeout)}")
        return ProviderError("retry", f"the connection broke ({error or type(error).__name__})")


def _document(data: bytes) -> object:
    """The JSON object or list, or else the text."""
    text = data.decode(errors="replace").strip()
    if text.startswith(("{", "[")):
        with suppress(ValueError):
            return documents.parsed(text)
    return text
