"""The `search` tool."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from vincent.builtin.commands import GIT, GIT_TIMEOUT
from vincent.builtin.context import Context
from vincent.builtin.documents import typed
from vincent.builtin.failures import ToolError
from vincent.builtin.history import Result
from vincent.builtin.tools.tool import tool
from vincent.model.keys import Keys

_GREP = ("grep", "-EInz", "--column", "--no-color", "--no-textconv")
_LIST = ("ls-files", "--cached", "--others", "--exclude-standard", "--deduplicate")
_LIST_BY_GREP = ("grep", "-EL", "--no-color", "--no-textconv", "-e", "a^")  # Nothing matches that.
_CHOICE = re.compile(r"\{([^{}]*,[^{}]*)\}")
_MOST_GLOBS = 100
_LONGEST_LINE = 300


@tool(
    "Search the files' text, as `git grep` does, and get path:line:text for each match. New files are "
    "included, and ignored and binary ones are not. With an empty pattern it lists the files instead.",
    pattern=typed("string", r"A case-sensitive POSIX extended regular expression. Write [0-9], not \d."),
    path=typed("string", "A directory or a file. By default, the whole worktree."),
    glob=typed("string", "Only files whose names match, at any depth, such as *.{c,h} or test_*."),
)
def search(context: Context, pattern: str = "", path: str = "", glob: str = "") -> Result:
    place, root = context.permissions.readable(path), context.permissions.worktree
    if not place.exists():
        raise ToolError(f"{path} does not exist.")
    if glob.startswith("/") or ".." in glob.split("/"):
        raise ToolError("`glob` only matches names. Give the directory as `path`.")
    # Git runs at the top, since files further down could pass for a repository with its own config.
    if not (is_inside := place.is_relative_to(root)):
        root = place if place.is_dir() else place.parent
    pathspecs = _pathspecs(place, root, glob)
    commands = [[*GIT, *it, "--", *pathspecs] for it in _commands(pattern, place, root, is_inside)]
    found = _found(context, commands, root)
    if not pattern:  # The index lists a file that has been deleted, and a submodule itself.
        found = (it for it in found if (file := root / os.fsdecode(it)).is_file() or file.is_symlink())
    hint = r" Write [0-9], not \d." * (r"\d" in pattern)
    return Result(_first(found, context) or f"Nothing was found.{hint}")


def _commands(pattern: str, path: Path, root: Path, is_inside: bool) -> list[tuple[str, ...]]:
    """No one command of git's covers new files, submodules, and files that are both tracked and ignored."""
    grep = (*_GREP, "-e", pattern) if pattern else _LIST_BY_GREP
    if not (is_inside and path.is_dir()):  # A file that is named is searched even if it is ignored.
        return [(*grep, "--no-index")]
    tracked = grep if pattern else _LIST
    if (root / ".gitmodules").exists():
        return [(*grep, "--no-index", "--exclude-standard"), tracked]
    return [(*grep, "--untracked"), tracked] if pattern else [tracked]


def _pathspecs(path: Path, root: Path, glob: str) -> list[str]:
    relative = path.relative_to(root)
    if not (glob and path.is_dir()):
        return [f":(literal){relative}"]
    globs = [""]
    for index, part in enumerate(_CHOICE.split(glob)):  # Git does not expand braces.
        globs = [it + choice for it in globs for choice in (part.split(",") if index % 2 else [part])]
        if len(globs) > _MOST_GLOBS:
            raise ToolError(f"`glob` has more than {_MOST_GLOBS} alternatives.")
    folders = "".join(re.sub(r"[*?[\\]", r"\\\g<0>", it) + "/" for it in relative.parts)
    return [f":(glob){folders}**/{it}" for it in globs]


def _found(context: Context, commands: list[list[str]], root: Path) -> Iterator[bytes]:
    """The commands' lines, less those about a file that an earlier command has given."""
    given_by: dict[bytes, list[str]] = {}
    for command in commands:
        process = context.commands.start(command, cwd=root)
        process.finish(GIT_TIMEOUT)
        if process.exit_code not in (0, 1):
            said = process.new_output(1000).strip()
            invalid = rf"The pattern is not valid. To find ( or [, write \( or \[. Git says: {said}"
            raise ToolError(invalid if "-e option" in said else f"The search {process.fate}: {said}")
        with process.log.open("rb") as file:
            lines = (it.rstrip(b"\n") for it in file)
            yield from (it for it in lines if given_by.setdefault(it.partition(b"\0")[0], command) is command)
        process.log.unlink()


def _first(lines: Iterator[bytes], context: Context) -> str:
    shown, room = [], context.room
    for line in lines:
        shown.append(_excerpt(line, context.keys))
        if (room := room - len(shown[-1]) - 1) < 0 and (more := sum(1 for _ in lines)):
            shown.append(f"[{more} more lines are left out. Narrow the search with `path` or `glob`.]")
    return "\n".join(shown)


def _excerpt(line: bytes, keys: Keys) -> str:
    """A match as path:line:text, with only the part of a long line that is around it."""
    if not (match := re.fullmatch(rb"(.*?)\0(\d+)\0(\d+)\0(.*)", line)):
        return keys.decoded(line)
    text, column = keys.decoded(match[4]).rstrip(), len(keys.decoded(match[4][: int(match[3])]))
    start = max(min(column - _LONGEST_LINE // 3, len(text) - _LONGEST_LINE), 0)
    part = "…" * bool(start) + text[start : start + _LONGEST_LINE] + "…" * (start + _LONGEST_LINE < len(text))
    return f"{keys.decoded(match[1])}:{int(match[2])}:{part}"
