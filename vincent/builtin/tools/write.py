"""The `write` tool."""

from codecs import BOM_UTF8

from vincent.builtin.context import Context
from vincent.builtin.documents import typed
from vincent.builtin.history import Result
from vincent.builtin.tools import files
from vincent.builtin.tools.tool import tool


@tool(
    "Create a file, with any directories that it needs, or replace all of one. To change part of a file, use "
    "`edit`. Read an existing file before you replace it.",
    path=typed("string"),
    content=typed("string", "The whole text of the file."),
)
def write(context: Context, path: str, content: str) -> Result:
    file, data = context.permissions.writable(path), content.encode()
    if existed := file.exists():
        old = files.content(file, path, context.keys, content)
        mark = BOM_UTF8 if old.startswith(BOM_UTF8) and not data.startswith(BOM_UTF8) else b""
        data = mark + files.with_endings_of(old, data)
    files.replace(file, data)
    return Result(f"{'Replaced' if existed else 'Created'} {path}.")
