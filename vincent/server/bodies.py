"""Reads a request's body: bounded, labelled as JSON, and exactly one document."""

import json
import re
from email.message import Message
from io import BufferedIOBase

from vincent.model.errors import InvalidError
from vincent.server.exchange import HttpError

_LONGEST_CHUNK_LINE = 1024
_MOST_TRAILERS = 100


def is_announced(headers: Message) -> bool:
    return "Transfer-Encoding" in headers or headers.get("Content-Length", "0") != "0"


def receive(stream: BufferedIOBase, headers: Message, limit: int) -> bytes:
    lengths, codings = set(headers.get_all("Content-Length", [])), headers.get_all("Transfer-Encoding", [])
    if codings:
        if lengths or [coding.strip().lower() for coding in codings] != ["chunked"]:
            raise InvalidError("Transfer-Encoding: must be chunked alone, without a Content-Length")
        return _chunks(stream, limit)
    if len(lengths) > 1 or not re.fullmatch(r"[0-9]{1,30}", length := next(iter(lengths), "0").strip()):
        raise InvalidError("Content-Length: must be one whole number")
    if int(length) > limit:
        raise _too_large(limit)
    return _exactly(stream, int(length))


def parse(body: bytes, headers: Message) -> object:
    if not body:
        return {}
    label = headers.get("Content-Type", "").partition(";")[0].strip().lower()
    if label and not label.endswith(("/json", "+json")):
        raise HttpError(415, "unsupported_media_type", "send the body with Content-Type: application/json")
    try:
        return json.loads(body, parse_constant=_refuse_constant, object_pairs_hook=_unique_keys)
    except RecursionError as error:
        raise _invalid("it is nested too deeply") from error
    except ValueError as error:
        raise _invalid(str(error)) from error


def _chunks(stream: BufferedIOBase, limit: int) -> bytes:
    body = bytearray()
    while True:
        head = re.fullmatch(rb"([0-9a-fA-F]{1,16})[ \t]*(?:;.*)?\r?\n", stream.readline(_LONGEST_CHUNK_LINE))
        if not head:
            raise _invalid("a chunk has no valid size")
        if (size := int(head[1], 16)) == 0:
            break
        if len(body) + size > limit:
            raise _too_large(limit)
        body += _exactly(stream, size)
        if stream.readline(2).strip():
            raise _invalid("a chunk is longer than its size")
    for _ in range(_MOST_TRAILERS):
        if not stream.readline(_LONGEST_CHUNK_LINE).strip():
            return bytes(body)
    raise _invalid("it has too many trailers")


def _exactly(stream: BufferedIOBase, size: int) -> bytes:
    if len(data := stream.read(size)) < size:
        raise _invalid("it ends before its stated length")
    return data


def _unique_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """Refuses a key that appears twice. Keeping the last would silently discard the first."""
    found: dict[str, object] = {}
    for key, value in pairs:
        if key in found:
            raise InvalidError(f"the key {key[:80]!r} is given twice")
        found[key] = value
    return found


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON value")


def _invalid(why: str) -> HttpError:
    return HttpError(400, "invalid_json", f"the body is not one JSON document: {why}")


def _too_large(limit: int) -> HttpError:
    return HttpError(413, "payload_too_large", f"the body is larger than this route's limit of {limit} bytes")
