"""The `write` tool."""

from codecs import BOM_UTF8

from vincent.builtin.documents import Json, record, typed
from vincent.builtin.history import Result
from vincent.builtin.tools import files
from vincent.builtin.tools.tool import Context, Tool

_DESCRIPTION = (
    "Create a file, with any directories that it needs, or replace all of one. To change part of a file, use "
    "`edit`. Read an existing file before you replace it."
)
_SCHEMA = record(
    "path", "content", path=typed("string"), content=typed("string", "The whole text of the file.")
)


def _write(context: Context, given: Json) -> Result:
    name, data = given["path"], given["content"].encode()
    path = context.permissions.writable(name)
    if existed := path.exists():
        old = files.content(path, name, context.channel.keys, given["content"])
        mark = BOM_UTF8 if old.startswith(BOM_UTF8) and not data.startswith(BOM_UTF8) else b""
        data = mark + files.with_endings_of(old, data)
    files.replace(path, data)
    context.edits += 1
    return Result(f"{'Replaced' if existed else 'Created'} {name}.")


TOOL = Tool("write", _DESCRIPTION, _SCHEMA, _write)
