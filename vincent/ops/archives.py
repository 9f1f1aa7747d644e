"""The format of a backup: a .tar.gz of plain files, the manifest first. Both directions stream."""

import gzip
import json
import re
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from vincent.model import shapes
from vincent.model.errors import InvalidError
from vincent.model.report import Report
from vincent.model.units import MIB
from vincent.store import migrations

FORMAT = 1
MANIFEST, DATABASE, TRANSCRIPTS, CONFIG = "manifest.json", "vincent.db", "transcripts", "config"
CHUNK = MIB

_LAYOUT = re.compile(
    r"manifest\.json|vincent\.db|transcripts/.+|config/(?:config\.yaml|workflows/.+)", re.DOTALL
)


@dataclass(frozen=True)
class Manifest:
    format: int
    version: str
    schema_version: int
    created_at: str
    data_dir: str
    installation: str = ""


@dataclass(frozen=True)
class Progress:
    doing: str
    done_bytes: int
    total_bytes: int


class Writer:
    """Writes a tar file piece by piece. The writer in tarfile could neither report progress nor stop."""

    def __init__(self, file: IO[bytes]) -> None:
        # The fastest level: transcripts shrink well at any, and a backup shares the machine with tasks.
        self._stream = gzip.GzipFile("", "wb", 1, file)

    def add(self, name: str, source: IO[bytes], size: int, modified: float) -> Iterator[int]:
        """Copies `size` bytes from where `source` stands, yielding the size of each piece."""
        header = tarfile.TarInfo(name)
        header.size, header.mtime, header.mode = size, int(modified), 0o600
        self._stream.write(header.tobuf())
        left = size
        while left:
            if not (piece := source.read(min(left, CHUNK))):
                raise OSError(0, "it shrank while it was being read", name)
            left -= self._stream.write(piece)
            yield len(piece)
        self._stream.write(bytes(-size % tarfile.BLOCKSIZE))

    def finish(self) -> None:
        """Marks the end. An archive that is closed without this reads as cut short."""
        self._stream.write(bytes(2 * tarfile.BLOCKSIZE))

    def close(self) -> None:
        self._stream.close()


def members(file: IO[bytes]) -> Iterator[tuple[str, Iterator[bytes]]]:
    """Each file's name and content. Only an archive that is whole and safe is read to its end."""
    with _refusing(file), gzip.GzipFile(fileobj=file) as stream, tarfile.TarFile(fileobj=stream) as tar:
        while member := tar.next():
            tar.members.clear()  # type: ignore[attr-defined]  # Or it would keep every header.
            name = member.name.removeprefix("./")
            if member.isdir() and ".." not in name.split("/"):
                continue
            if not member.isreg() or member.issparse():
                raise ValueError(f"{name[:200]!r} is not a plain file")
            if not _LAYOUT.fullmatch(name) or {"", ".", ".."} & set(name.split("/")) or "\0" in name:
                raise ValueError(f"{name[:200]!r} has no place in one")
            content = tar.extractfile(member)
            assert content
            yield name, _pieces(file, content)
        # tarfile takes a missing or garbled header for the end, and gzip checks its sum only at its own.
        padding = 0
        while piece := stream.read(CHUNK):
            if any(piece):
                raise ValueError("a member's header is damaged")
            padding += len(piece)
        if not padding:
            raise EOFError


def manifest_of(path: Path) -> Manifest:
    """A backup's manifest. Nothing after it is read."""
    with open(path, "rb") as file, _refusing(file):
        for name, content in members(file):
            if name == MANIFEST:
                report = Report()
                manifest = shapes.read(Manifest, json.loads(next(content, b"")), report)
                # Before the keys, which a later format may change.
                if manifest.format > FORMAT or manifest.schema_version > len(migrations.SCRIPTS):
                    message = f"{path} comes from a newer vincent ({manifest.version}); upgrade this one"
                    raise InvalidError(message)
                if report.errors:
                    raise ValueError(f"{MANIFEST}: {report.errors[0]}")
                return manifest
        raise ValueError(f"it has no {MANIFEST}")


def unusable(path: object, why: object) -> InvalidError:
    return InvalidError(f"{path} is not a usable backup: {why}. Nothing was changed; try another one")


def _pieces(file: IO[bytes], content: IO[bytes]) -> Iterator[bytes]:
    with _refusing(file):
        while piece := content.read(CHUNK):
            yield piece


@contextmanager
def _refusing(file: IO[bytes]) -> Iterator[None]:
    try:
        yield
    except EOFError as error:
        raise unusable(file.name, "it is cut short") from error
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, ValueError) as error:
        raise unusable(file.name, error) from error
