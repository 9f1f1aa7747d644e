"""Finds words in a transcript, which may be far too long to send to a client."""

import json
import re
import time
from collections.abc import Collection, Iterator
from typing import IO

from vincent.agents import records
from vincent.model.replies.transcripts import Match, Matches
from vincent.process import transcript

_MOST_MATCHES = 200
_MOST_SECONDS = 1.0  # After these the client is told where to go on.
_AROUND = 80


def search(file: IO[bytes], protocol: str | None, words: str, offset: int) -> Matches:
    """The records whose text holds the words. The case of ASCII letters is ignored."""
    spellings = {
        json.dumps(words, ensure_ascii=it)[1:-1].encode(errors="replace").lower() for it in (True, False)
    }
    pattern = re.compile(re.escape(words), re.IGNORECASE | re.ASCII)
    span, deadline = transcript.whole_records(file, offset, None), time.monotonic() + _MOST_SECONDS
    matches: list[Match] = []
    at = span.start
    for block in transcript.blocks(file, span):
        if time.monotonic() > deadline:
            return {"matches": matches, "next_offset": at}
        for start, line in _lines_with(block, spellings):
            if found := next(filter(None, map(pattern.search, records.readable(line, protocol))), None):
                if len(matches) == _MOST_MATCHES:
                    return {"matches": matches, "next_offset": at + start}
                text = found.string[max(found.start() - _AROUND, 0) : found.end() + _AROUND]
                matches.append({"offset": at + start, "text": text})
        at += len(block)
    return {"matches": matches, "next_offset": None}


def _lines_with(block: bytes, spellings: Collection[bytes]) -> Iterator[tuple[int, bytes]]:
    """The lines that may hold the words, each with where it starts. Most blocks have none."""
    lowered, start = block.lower(), 0
    if any(it in lowered for it in spellings):
        for line in block.split(b"\n")[:-1]:
            if any(it in line.lower() for it in spellings):
                yield start, line
            start += len(line) + 1
