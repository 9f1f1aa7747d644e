"""What the permission mode lets the agent touch and run."""

import os
import re
from fnmatch import fnmatchcase
from pathlib import Path

from vincent.builtin.channel import Channel
from vincent.builtin.failures import ToolError
from vincent.builtin.history import Result
from vincent.model.assignment import Assignment
from vincent.model.permissions import PermissionMode

# A command in which the shell expands only file names, and redirects only stderr to stdout.
_WORD = r"""(?:[\w@%+=:,./*?~^-]|'[^']*'|"[^"$`\\]*")++"""
_PLAIN_COMMAND = re.compile(rf"[ \t]*+((?:(?:2>&1(?=[\s;|&]|$)|{_WORD})[ \t]*+)++)(?:&&|\|\||[;|\n]|\Z)")
_RULE = re.compile(r"(?:run|Bash)\((.*)\)", re.DOTALL)


class Permissions:
    def __init__(self, assignment: Assignment, channel: Channel, scratch: Path) -> None:
        self.worktree = Path.cwd()
        self._confined = assignment.mode is not PermissionMode.FULL_AUTO
        self._allowed = assignment.allowed_tools
        self._channel = channel
        self._also_readable = [Path(os.path.realpath(it)) for it in (scratch, assignment.attachments) if it]
        idle = ", ".join(repr(it) for it in self._allowed if not is_rule(it))
        if idle and assignment.mode is PermissionMode.RESTRICTED:
            channel.notice(f"ignoring the allowed tools {idle}; write a command's rule as 'run(pytest *)'")

    def readable(self, name: str) -> Path:
        """The path with its links resolved. Raises ToolError if the agent may not read it."""
        path = self._resolved(name)
        return path if any(map(path.is_relative_to, self._also_readable)) else self.writable(name)

    def writable(self, name: str) -> Path:
        path = self._resolved(name)
        if self._confined and not path.is_relative_to(self.worktree):
            raise ToolError(f"{name} is outside the worktree, to which you are confined.")
        if self._confined and ".git" in map(str.casefold, path.relative_to(self.worktree).parts):
            raise ToolError(f"{name} is git's own, and you may not use it.")
        return path

    def denial_of_command(self, command: str) -> Result | None:
        """Asks the user where that is needed. Gives the call's result if it may not go ahead."""
        return self._denial("run", command) if self._confined and not covers(self._allowed, command) else None

    def denial_of_tool(self, name: str, server: str, arguments: str) -> Result | None:
        is_allowed = any(it == server or _matches(name, it) for it in self._allowed)
        return self._denial(name, arguments) if self._confined and not is_allowed else None

    def _denial(self, tool: str, summary: str) -> Result | None:
        answer = self._channel.ask("permission", tool=tool, summary=summary)
        return None if answer["allow"] else Result(answer["denial"], True, pinned=answer["has_words"])

    def _resolved(self, name: str) -> Path:
        path = Path(os.path.realpath(self.worktree / os.path.expanduser(name)))
        # At a loop of links, realpath gives up and leaves the rest of the path as it is.
        if path != Path(os.path.realpath(path)) or path.is_symlink():
            raise ToolError(f"{name} leads through a loop of links.")
        return path


def is_rule(text: str) -> bool:
    """Whether an entry of `allowed_tools` could allow anything here. It may be meant for another agent."""
    return bool(text in ("run", "Bash") or _RULE.fullmatch(text) or text.startswith(("mcp__", "*")))


def covers(rules: list[str], command: str) -> bool:
    """Whether the rules allow all of a command: `run` allows any, and `run(git diff *)` those that match."""
    command = command.strip()
    patterns = [re.sub(r":\*$", " *", found[1]) for found in map(_RULE.fullmatch, rules) if found]
    if {"run", "Bash"}.intersection(rules) or "*" in patterns or command in patterns:
        return True
    position = 0
    while part := _PLAIN_COMMAND.match(command, position):
        words = part[1].strip().removesuffix(" 2>&1")
        if not any(_matches(words, it) or words == it.removesuffix(" *") for it in patterns):
            return False
        if (position := part.end()) == len(command):
            return True
    return False


def _matches(text: str, pattern: str) -> bool:
    """Only `*` is special."""
    return fnmatchcase(text, re.sub(r"[\[?]", r"[\g<0>]", pattern))
