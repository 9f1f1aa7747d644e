"""The `search` tool."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from vincent.builtin.documents import Json, record, typed
from vincent.builtin.failures import ToolError
from vincent.builtin.history import Result
from vincent.builtin.tools.tool import Context, Tool

_DESCRIPTION = (
    "Search the files' text, as `git grep` does, and get path:line:text for each match. New files are "
    "included, and ignored and binary ones are not. With an empty pattern it lists the files instead."
)
_SCHEMA = record(
    pattern=typed("string", r"A case-sensitive POSIX extended regular expression. Write [0-9], not \d."),
    path=typed("string", "A directory or a file. By default, the whole worktree."),
    glob=typed("string", "Only files whose names match, at any depth, such as *.py or test_*."),
)
_GIT = ("git", "-c", "core.quotePath=false", "-c", "core.fsmonitor=false", "-c", "submodule.recurse=false")
_GREP = ("grep", "-EIn", "--no-color", "--no-column", "--no-textconv")
_LIST = ("ls-files", "--cached", "--others", "--exclude-standard", "--deduplicate")
_TIMEOUT = 60.0
_LONGEST_LINE = 300


def _search(context: Context, given: Json) -> Result:
    name, pattern, glob = given.get("path") or ".", given.get("pattern", ""), given.get("glob", "")
    path, root = context.permissions.readable(name), context.permissions.worktree
    if not path.exists():
        raise ToolError(f"{name} does not exist.")
    if glob.startswith("/") or ".." in glob.split("/"):
        raise ToolError("`glob` only matches names. Give the directory as `path`.")
    # Git runs at the top, since files further down could pass for a repository with its own config.
    if not (is_inside := path.is_relative_to(root)):
        root = path if path.is_dir() else path.parent
    is_listing = is_inside and not pattern
    words = (
        _LIST
        if is_listing
        else [*_GREP, *_scope(path, root, is_inside), *["-l"] * (not pattern), "-e", pattern]
    )
    process = context.commands.start([*_GIT, *words, "--", _pathspec(path, root, glob)], directory=root)
    process.finish(_TIMEOUT)
    if process.exit_code not in (0, 1):
        raise ToolError(f"The search {process.fate}: {process.new_output(1000).strip()}")
    with process.log.open("rb") as found:
        # The index still lists a file that has been deleted.
        lines = (
            it for it in found if not is_listing or os.path.lexists(root / os.fsdecode(it.rstrip(b"\n")))
        )
        shown = _first_lines(lines, context.longest_result)
    process.log.unlink()
    return Result(shown or "Nothing was found.")


def _scope(path: Path, root: Path, is_inside: bool) -> list[str]:
    if not (is_inside and path.is_dir()):  # A file that is named is searched even if it is ignored.
        return ["--no-index"]
    # --untracked passes over submodules.
    return ["--no-index", "--exclude-standard"] if (root / ".gitmodules").exists() else ["--untracked"]


def _pathspec(path: Path, root: Path, glob: str) -> str:
    relative = path.relative_to(root)
    if not (glob and path.is_dir()):
        return f":(literal){relative}"
    folders = "".join(re.sub(r"[*?[\\]", r"\\\g<0>", it) + "/" for it in relative.parts)
    return f":(glob){folders}**/{glob}"


def _first_lines(lines: Iterator[bytes], room: int) -> str:
    shown: list[str] = []
    for line in lines:
        shown.append(
            line[:_LONGEST_LINE].decode(errors="replace").rstrip() + "…" * (len(line) > _LONGEST_LINE)
        )
        if (room := room - len(shown[-1]) - 1) < 0 and (more := sum(1 for _ in lines)):
            shown.append(f"[{more} more lines are left out. Narrow the search with `path` or `glob`.]")
    return "\n".join(shown)


TOOL = Tool("search", _DESCRIPTION, _SCHEMA, _search)
