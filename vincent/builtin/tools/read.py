"""The `read` tool."""

import base64
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import IO

from vincent.builtin.context import Context
from vincent.builtin.documents import typed
from vincent.builtin.failures import ToolError
from vincent.builtin.history import Result
from vincent.builtin.tools import files
from vincent.builtin.tools.tool import tool
from vincent.model.keys import Keys
from vincent.model.units import MIB

_LONGEST_LINE = 2000
_MOST_COUNTED = 100_000  # Lines after those that are shown.
_LARGEST_IMAGE = 3 * MIB  # In base64 it must stay under the APIs' 5 MB.
_IMAGES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
}


@tool(
    "Read a text file. Each line comes after its number and a tab, which are not part of the file. A long "
    "file comes in parts, and the result says how to get the next. A directory gives its entries.",
    path=typed("string"),
    offset=typed("integer", "The first line to read, counting from 1.", minimum=0, maximum=10**9),
    limit=typed("integer", "How many lines to read. By default, as many as fit.", minimum=1, maximum=10**9),
)
def read(context: Context, path: str, offset: int = 1, limit: int | None = None) -> Result:
    if (file := context.permissions.readable(path)).is_dir():
        entries = sorted(it.name + "/" * it.is_dir() for it in file.iterdir() if it.name != ".git")
        return Result(
            context.commands.shortened("\n".join(entries) or "The directory is empty.", context.room)
        )
    files.require_file(file, path)
    with file.open("rb") as binary:
        start = binary.read(8000)
    if _media_type(start):
        if not context.assignment.route.images:
            raise ToolError(f"{path} is an image, and you cannot be shown images.")
        if file.stat().st_size > _LARGEST_IMAGE:
            raise ToolError(f"{path} is an image of over {_LARGEST_IMAGE // MIB} MB. Read a smaller copy.")
        return Result(f"The image {path} is attached.", image=image(file.read_bytes()))
    if b"\0" in start:
        raise ToolError(f"{path} is a binary file of {file.stat().st_size} bytes.")
    with file.open(encoding="utf-8-sig", errors="replace", newline="\n") as text:
        lines = _lines(text, context.keys, min(_LONGEST_LINE, context.room))
        return Result(_numbered(lines, offset or 1, limit, context.room))


with_images = replace(
    read, description=f"{read.description} A PNG, JPEG, GIF or WebP file is shown to you as an image."
)


def _numbered(lines: Iterator[str], first: int, limit: int | None, room: int) -> str:
    shown: list[str] = []
    for number, line in enumerate(islice(lines, first - 1, None), first):
        room -= len(line) + 8
        if len(shown) == limit or (shown and room < 0):
            rest = sum(1 for _ in islice(lines, _MOST_COUNTED))
            length = f"{'over ' * (rest == _MOST_COUNTED)}{number + rest}"
            return "\n".join([*shown, f"[The file has {length} lines. Go on with offset {number}.]"])
        shown.append(f"{number}\t{line}")
    return "\n".join(shown) or ("The file is empty." if first == 1 else f"The file ends before line {first}.")


def _lines(file: IO[str], keys: Keys, longest: int) -> Iterator[str]:
    """Each line without its ending. A long one is cut, and no more than a megabyte of it is held."""
    while rest := file.readline(MIB):
        line = keys.masked(rest.rstrip("\r\n"))
        left_out = max(len(line) - longest, 0)
        while not rest.endswith("\n") and (rest := file.readline(MIB)):
            left_out += len(rest.rstrip("\r\n"))
        yield f"{line[:longest]} [{left_out} more characters]" if left_out else line


def image(data: bytes) -> dict[str, str] | None:
    """None for what no API would take."""
    if (media_type := _media_type(data)) and len(data) <= _LARGEST_IMAGE:
        return {"media_type": media_type, "data": base64.b64encode(data).decode()}
    return None


def _media_type(data: bytes) -> str | None:
    return next((name for name, start in _IMAGES.items() if re.match(start, data, re.DOTALL)), None)
