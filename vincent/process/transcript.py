"""An attempt's transcript: JSON lines, appended as they happen and read back in ranges."""

import errno
import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from json.encoder import encode_basestring
from pathlib import Path
from typing import IO

from vincent.model.errors import ReasonedError, StorageError
from vincent.model.reasons import Reason
from vincent.model.units import KIB, timestamp

OUTPUT_RECORD = '{"type":"vincent.output",'  # How every line of plain output begins.
_BLOCK = 256 * KIB


class Transcript:
    """An open transcript. `announce` hears of each write: where it starts, and its whole records."""

    def __init__(self, path: Path, max_bytes: int, announce: Callable[[int, bytes], None]) -> None:
        self.max_bytes = max_bytes
        self.over_limit = False
        self.path = path
        self._announce = announce
        self._size = 0
        with self._storing():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_APPEND, 0o600)

    def note(self, kind: str, /, **keys: object) -> None:
        """Writes one of our own records, even past the limit."""
        record = {"type": f"vincent.{kind}", "ts": timestamp(), **keys}
        line = json.dumps(record, ensure_ascii=False, separators=(",", ":"))
        self._write(f"{line}\n".encode(errors="replace"))

    def output(self, phase: str, stream: str, lines: Sequence[str], partial: bool = False) -> None:
        """Writes lines of output. `partial` says that the last goes on in the stream's next record."""
        if lines:
            # Joining is six times faster than a json.dumps for each line.
            head = f'{OUTPUT_RECORD}"ts":"{timestamp()}","phase":"{phase}","stream":"{stream}","text":'
            end = ',"partial":true}\n' if partial else "}\n"
            self._write_within_limit(
                f"{head}{(end + head).join(map(encode_basestring, lines))}{end}".encode()
            )

    def agent_line(self, line: str) -> None:
        self._write_within_limit(f"{line}\n".encode())

    def close(self) -> None:
        os.close(self._file)

    def _write_within_limit(self, records: bytes) -> None:
        if self.over_limit:
            return
        if not self.max_bytes or self._size + len(records) <= self.max_bytes:
            self._write(records)
            return
        self._write(records[: records.rfind(b"\n", 0, max(self.max_bytes - self._size, 0)) + 1])
        self.over_limit = True
        self.note("transcript_limit", max_bytes=self.max_bytes)

    def _write(self, records: bytes) -> None:
        with self._storing():
            try:
                unwritten = memoryview(records)
                while unwritten:
                    unwritten = unwritten[os.write(self._file, unwritten) :]
            except OSError:
                with suppress(OSError):
                    os.ftruncate(self._file, self._size)
                raise
        self._announce(self._size, records)
        self._size += len(records)

    @contextmanager
    def _storing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            problem = f"cannot write {self.path}: {error.strerror}"
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise StorageError(problem) from error
            raise ReasonedError(Reason.INTERNAL_ERROR, problem) from error


def whole_records(
    file: IO[bytes], offset: int | None, tail: int | None, limit: int | None = None, before: int | None = None
) -> range:
    """The bytes to serve. They end on a complete record, and a tail opens at the start of one.

    They stop with the record that passes `limit`, or where the record at `before` begins.
    """
    size = file.seek(0, os.SEEK_END)
    end = _record_start(file, size if before is None else min(before, size))
    start = min(offset or 0, end) if tail is None else _record_start(file, max(end - tail, 0))
    if limit and start + limit < end:
        end = file.seek(start + limit - 1) + len(file.readline())
    return range(start, end)


def blocks(file: IO[bytes], span: range) -> Iterator[bytes]:
    """The span in pieces, each of them whole records."""
    position = file.seek(span.start)
    while position < span.stop and (block := file.read(min(_BLOCK, span.stop - position))):
        if not block.endswith(b"\n"):
            block += file.readline()
        position += len(block)
        yield block


def _record_start(file: IO[bytes], position: int) -> int:
    while position > 0:
        start = file.seek(max(position - 16 * KIB, 0))
        if (newline := file.read(position - start).rfind(b"\n")) >= 0:
            return start + newline + 1
        position = start
    return 0
