"""Reads what a repository has to say to agents: its instruction files, and the names of its skills."""

import re
from contextlib import suppress

from vincent.builtin.context import Context
from vincent.builtin.failures import ToolError
from vincent.model.text import one_line
from vincent.model.units import MIB

_FILES = ("AGENTS.md", "CLAUDE.md")
_SKILL_FOLDERS = (".agents/skills", ".claude/skills")
_LONGEST_FILE, _MOST_SKILLS = 40_000, 100
_INSTRUCTIONS = (
    "# The project's instructions\nFollow these where the task does not say otherwise. A folder may have an "
    "AGENTS.md of its own, which you should read before you work there."
)
_SKILLS = (
    "# Skills\nEach is a file of instructions for one kind of work. If one fits the task, read it first."
)


def sections(context: Context) -> list[str]:
    """Parts for the system prompt."""
    longest = min(_LONGEST_FILE, context.window // 2)
    files: dict[str, str] = {}  # By text, since one file is often a link to the other, or a copy.
    for name in _FILES:
        if (text := _text(context, name)).strip():
            rest = f"\n[Read {name} for the rest.]" * (len(text) > longest)
            files.setdefault(text, f"## {name}\n{text[:longest].strip()}{rest}")
    found = [_INSTRUCTIONS, *files.values()] if files else []
    if skills := _skills(context):
        found.append("\n".join([_SKILLS, *skills]))
    return found


def _skills(context: Context) -> list[str]:
    root, listed = context.permissions.worktree, dict[str, str]()
    for file in (it for folder in _SKILL_FOLDERS for it in sorted(root.glob(f"{folder}/*/SKILL.md"))):
        path = str(file.relative_to(root))
        if text := _text(context, path)[:16_000]:
            front = re.match(r"\s*---[ \t]*\n(.*?\n)---", text, re.DOTALL)
            name, description = (_value(front[1] if front else "", key) for key in ("name", "description"))
            name = name or file.parent.name
            listed.setdefault(name, f"- {name} ({path}): {description}".removesuffix(": "))
    return list(listed.values())[:_MOST_SKILLS]


def _value(front_matter: str, key: str) -> str:
    """A text in YAML, whether it is plain, quoted or a block of several lines."""
    found = re.search(rf"(?m)^{key}[ \t]*:[ \t]*(?:[>|][-+]?)?(.*(?:\n[ \t].*|\n(?=\n))*)", front_matter)
    value = one_line(found[1], 1024) if found else ""
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'" else value


def _text(context: Context, name: str) -> str:
    """Empty for a file that is not there, or that is a link to where the agent may not read."""
    with suppress(OSError, ToolError):
        if (path := context.permissions.readable(name)).is_file():
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                return context.keys.masked(file.read(MIB))
    return ""
