"""Reads a transcript's records into the shapes that clients see, live and stored alike."""

import json

from vincent.agents.activity import Activity
from vincent.agents.adapters import BY_PROTOCOL
from vincent.model.message import Message

OURS = b'{"type":"vincent.'


def activities(line: bytes, protocol: str | None) -> list[Activity]:
    """What one of an agent's own lines means."""
    adapter, message = BY_PROTOCOL.get(protocol or ""), Message.parse(line)
    known = adapter.normalize(message) if adapter and message else None
    return [{"type": "agent.raw", "line": line.decode(errors="replace")}] if known is None else known


def normalized(records: bytes, protocol: str | None) -> bytes:
    """A block of a transcript in the shapes that clients see. Our own records pass through as they are."""
    if protocol is None:
        return records
    lines: list[bytes] = []
    for line in records.split(b"\n")[:-1]:
        if line.startswith(OURS):
            lines.append(line)
        else:
            lines.extend(map(encoded, activities(line, protocol)))
    return b"".join(line + b"\n" for line in lines)


def encoded(document: object) -> bytes:
    return json.dumps(document, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
