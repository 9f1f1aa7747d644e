"""Makes one HTTP request, and reads its reply as server-sent events."""

import ssl
import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from functools import cache
from http.client import HTTPException, HTTPResponse
from urllib import request
from urllib.error import URLError

from vincent.builtin import documents
from vincent.builtin.providers.errors import ProviderError, reported
from vincent.builtin.providers.provider import Incoming
from vincent.model.message import Message
from vincent.model.units import KIB, MIB, Duration

_LONGEST_ERROR, _LONGEST_EVENT, _LONGEST_STREAM = 256 * KIB, 4 * MIB, 64 * MIB


def post(
    url: str, headers: dict[str, str], body: list[bytes], timeout: float, reply: Incoming
) -> Generator[Message, None, None]:
    """Gives the reply's events, and notes its status and headers. Raises ProviderError for any failure."""
    sent = request.Request(url, body, headers | {"Content-Length": str(sum(map(len, body)))})
    try:
        with _opener(sent.type).open(sent, timeout=timeout) as response:
            reply.status, reply.headers = response.status, response.headers
            if reply.status != 200:
                # A longer error is dropped, since a cut could split a key.
                said = response.read(_LONGEST_ERROR)
                reply.body = _document(said) if len(said) < _LONGEST_ERROR else "a very long error"
                raise reported(Message(reply.body), reply.status)
            match reply.headers.get_content_type():
                case "text/html":
                    raise ProviderError("no_api", "it answered with a web page", reply.status)
                case "application/json":  # An error, or a server that does not stream.
                    yield Message(_document(response.read(_LONGEST_EVENT)))
                case _:
                    yield from _events(response, timeout)
    except URLError as error:
        dropped = isinstance(error.reason, BrokenPipeError | ConnectionResetError)
        raise ProviderError("retry" if dropped else "unreachable", str(error.reason)) from error
    except TimeoutError as error:
        raise ProviderError("retry", f"it sent nothing for {Duration(timeout)}") from error
    except (OSError, HTTPException) as error:
        raise ProviderError(
            "retry", f"the connection broke ({str(error) or type(error).__name__})"
        ) from error


@cache  # Loading the certificates is slow.
def _opener(scheme: str) -> request.OpenerDirector:
    """It follows no redirect, since the key would go along to wherever one points."""
    opener = request.OpenerDirector()
    for handler in (request.ProxyHandler(), request.HTTPHandler(), request.UnknownHandler()):
        opener.add_handler(handler)
    if scheme == "https":
        opener.add_handler(request.HTTPSHandler(context=ssl.create_default_context()))
    return opener


def _events(response: HTTPResponse, timeout: float) -> Iterator[Message]:
    data: list[bytes] = []
    size, last_news = 0, time.monotonic()
    while True:
        line = response.readline(_LONGEST_EVENT)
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
        if time.monotonic() - last_news > timeout:  # Heartbeats keep the socket from timing out.
            raise TimeoutError


def _document(data: bytes) -> object:
    """The JSON object or list, or else the text."""
    text = data.decode(errors="replace").strip()
    if text.startswith(("{", "[")):
        with suppress(ValueError):
            return documents.parsed(text)
    return text
