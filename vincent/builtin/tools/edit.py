"""The `edit` tool. It works on bytes, so that all outside the replaced text stays exactly as it is."""

import re
from collections import Counter, defaultdict
from difflib import get_close_matches
from itertools import islice

from vincent.builtin.context import Context
from vincent.builtin.documents import typed
from vincent.builtin.failures import ToolError
from vincent.builtin.history import Result
from vincent.builtin.tools import files
from vincent.builtin.tools.tool import tool

_MOST_SHOWN = 40  # Lines of the nearest text.
_MOST_COMPARED = 5000


@tool(
    "Replace text in a file. `old` must match exactly one place, indentation included, so copy it from what "
    "you have read, without the line numbers, and include just enough lines to make it unique. The file's "
    "line endings are kept.",
    path=typed("string"),
    old=typed("string", "The text to replace.", minLength=1),
    new=typed("string", "What takes its place. Empty deletes it."),
    all=typed("boolean", "Replace every match, as for a rename."),
)
def edit(context: Context, path: str, old: str, new: str, all: bool = False) -> Result:
    file = context.permissions.writable(path)
    data, put = files.content(file, path, context.keys, old + new), new.encode()
    if old == new:
        raise ToolError("`old` and `new` are the same, so nothing would change.")
    # A match never begins between the two bytes of a line's ending.
    pattern = re.compile(rb"(?:\r\n|(?<!\r)\n)".join(map(re.escape, re.split(rb"\r?\n", old.encode()))))
    if (first := pattern.search(data)) is None:
        raise ToolError(f"`old` is not in {path}. {_nearest(context.keys.decoded(data), old)}")
    if not all and (second := pattern.search(data, first.start() + 1)):
        lines = sorted({_line_at(data, it.start()) for it in (second, *islice(pattern.finditer(data), 10))})
        where = f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}"
        raise ToolError(f"`old` matches more than once, at {where}. Add text around it, or set `all`.")
    usual = files.with_endings_of(data, put)
    edited, times = pattern.subn(lambda it: files.with_endings_of(it[0], put) if "\n" in old else usual, data)
    files.replace(file, edited)
    where = f"in {times} places" if times > 1 else f"at line {_line_at(data, first.start())}"
    return Result(f"Edited {path} {where}.")


def _line_at(data: bytes, offset: int) -> int:
    return data.count(b"\n", 0, offset) + 1


def _nearest(text: str, old: str) -> str:
    """Shows the lines that are most like `old`. Each of its lines votes for where it would begin."""
    lines, wanted = text.split("\n"), old.strip("\r\n").split("\n")[:_MOST_SHOWN]
    places = defaultdict(list)
    for number, line in enumerate(lines):
        places[_squeezed(line)].append(number)
    places.pop("", None)
    keys = list(map(_squeezed, wanted))
    if not places.keys() & keys:
        longest = max(keys, key=len)
        close = get_close_matches(longest, list(islice(places, _MOST_COMPARED)), 1, 0.5)
        keys = [close[0] if close and it == longest else "" for it in keys]
    votes = Counter(max(at - index, 0) for index, key in enumerate(keys) for at in places.get(key, ())[:1000])
    if not votes:
        return "Nothing like it is there, so read the file again."
    start = votes.most_common(1)[0][0]
    numbered = enumerate(lines[start : start + len(wanted)], start + 1)
    return "\n".join(["The nearest text is:", *(f"{n}\t{line.rstrip()[:300]}" for n, line in numbered)])


def _squeezed(line: str) -> str:
    return " ".join(line[:200].split())
