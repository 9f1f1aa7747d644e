"""Reads a transcript's records into the shapes that clients see, live and stored alike."""

import json
from collections.abc import Iterator

from vincent.agents.activity import Activity, Detailed
from vincent.agents.adapter import JournalEntry
from vincent.agents.adapters import BY_PROTOCOL
from vincent.model.message import Message

OURS = b'{"type":"vincent.'
_TEXT_KEYS = ("text", "prompt", "command", "message", "error", "warning", "summary")


def activities(line: bytes, protocol: str | None) -> list[Activity]:
    """What one of an agent's own lines means."""
    adapter, message = BY_PROTOCOL.get(protocol or ""), Message.parse(line)
    known = adapter.normalize(message) if adapter and message else None
    return [{"type": "agent.raw", "line": line.decode(errors="replace")}] if known is None else known


def journal_entry(line: bytes, protocol: str | None) -> JournalEntry | None:
    adapter = BY_PROTOCOL.get(protocol or "")
    return adapter.journal_entry(line) if adapter else None


def normalized(records: bytes, protocol: str | None, *, detailed: bool = False) -> bytes:
    """A block of a transcript in the shapes that clients see. Our own records pass through as they are."""
    if protocol is None:
        return records
    lines: list[bytes] = []
    for line in records.split(b"\n")[:-1]:
        if line.startswith(OURS):
            lines.append(line)
        else:
            found = activities(line, protocol)
            lines.extend(map(encoded, map(_with_details, found) if detailed else found))
    return b"".join(line + b"\n" for line in lines)


def readable(line: bytes, protocol: str | None) -> Iterator[str]:
    """The texts that a person is shown of one line."""
    ours = line.startswith(OURS)
    for record in (
        [Message.parse(line)] if ours else map(Message, map(_with_details, activities(line, protocol)))
    ):
        if record:
            yield from (record[key].text for key in _TEXT_KEYS)
            yield from (side.text for edit in record["edits"].items for side in edit.items)


def _with_details(activity: Activity) -> Activity:
    return activity | activity.details if isinstance(activity, Detailed) else activity


def encoded(document: object) -> bytes:
    return json.dumps(document, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
