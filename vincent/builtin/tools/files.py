"""Reads and replaces whole files, for the tools that change them."""

import os
import stat
import tempfile
from pathlib import Path

from vincent.builtin.failures import ToolError
from vincent.model.keys import MASK, Keys
from vincent.model.units import MIB

_LARGEST = 10 * MIB


def require_file(path: Path, name: str) -> None:
    """Refuses anything else, since opening a pipe or a device could wait for ever."""
    if not path.exists():
        raise ToolError(f"{name} does not exist. `search` with an empty pattern lists files.")
    if not path.is_file():
        raise ToolError(f"{name} is {'a directory' if path.is_dir() else 'not a regular file'}.")


def content(path: Path, name: str, keys: Keys, change: str) -> bytes:
    """A file's bytes, unless the text of the `change` to it could put the mask in place of a key."""
    require_file(path, name)
    if path.stat().st_size > _LARGEST:
        raise ToolError(f"{name} is over {_LARGEST // MIB} MB, so change it with a command.")
    data = path.read_bytes()
    if MASK in change and any(os.fsencode(it) in data for it in keys.values):
        problem = f"{name} holds a secret key, which you are shown as {MASK}, and which this would destroy"
        raise ToolError(f"{problem}. Use `edit` on the text around it, with no {MASK} in `old` or `new`.")
    return data


def with_endings_of(model: bytes, text: bytes) -> bytes:
    """The text with CRLF if most of the model's lines end so, and otherwise as it is."""
    if model.count(b"\r\n") * 2 > model.count(b"\n"):
        return text.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
    return text


def replace(path: Path, data: bytes) -> None:
    """Writes a file in one step, so that a crash or a full disk leaves the old one. Its mode is kept."""
    if path.exists() and not os.access(path, os.W_OK):
        raise ToolError(f"{path.name} is read-only.")
    path.parent.mkdir(parents=True, exist_ok=True)
    # A kill can leave this folder behind. Git takes no path through a `.git`, so nothing in it is committed.
    with tempfile.TemporaryDirectory(prefix=".vincent-", dir=path.parent) as folder:
        (partial := Path(folder, ".git", "partial")).parent.mkdir()
        partial.write_bytes(data)
        if path.exists():
            partial.chmod(stat.S_IMODE(path.stat().st_mode))
        partial.replace(path)
