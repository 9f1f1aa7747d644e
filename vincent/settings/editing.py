"""Reads a YAML file for a person to edit, and saves it unless it has changed meanwhile."""

import codecs
import hashlib
import stat
import threading
from pathlib import Path

from vincent.model.errors import ConflictError, InvalidError, StorageError
from vincent.model.replies.web import EditedFile
from vincent.settings import strict_yaml
from vincent.settings.paths import write_private

_saving = threading.Lock()


def read(path: Path) -> EditedFile:
    """The file with plain line endings. It must be UTF-8, or a save would lose bytes."""
    source = strict_yaml.read_optional_file(path)
    if len(source) > strict_yaml.MAX_BYTES:
        raise InvalidError(f"{path} is larger than the limit of {strict_yaml.MAX_BYTES} bytes")
    try:
        text = source.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        raise InvalidError(f"{path} is not UTF-8; save it as that in your editor") from error
    return {"path": str(path), "text": text, "version": _version(path, source)}


def save(path: Path, text: str, version: str, new_mode: int) -> EditedFile:
    """Writes through a link, and keeps the file's mode, its byte order mark and its line endings."""
    with _saving:
        source = strict_yaml.read_optional_file(path)
        if version != (now := _version(path, source)):
            problem = "has changed since you opened it" if version else "exists already"
            raise ConflictError(
                f"{path} {problem}, so nothing was saved", reason="stale_version", version=now
            )
        real, ending = path.resolve(), "\r\n" if b"\r\n" in source else "\n"
        mark = "\ufeff" if source.startswith(codecs.BOM_UTF8) else ""
        written = mark + text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\n", ending)
        if len(written.encode()) > strict_yaml.MAX_BYTES:
            raise InvalidError(f"text: {path} would pass the limit of {strict_yaml.MAX_BYTES} bytes")
        try:
            real.parent.mkdir(parents=True, exist_ok=True)
            mode = stat.S_IMODE(real.stat().st_mode) if now else new_mode
            write_private(real, written, mode)
        except OSError as error:
            raise StorageError(f"cannot write {path}: {error.strerror}") from error
        return read(path)


def _version(path: Path, source: bytes) -> str:
    return hashlib.sha256(source).hexdigest()[:24] if path.exists() else ""
