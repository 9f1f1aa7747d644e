"""Turns a rendered template into a script in which values stay text.

A value is never written into the script unless it is a plain word. It goes into an environment variable, and
the script gets a reference that suits the quoting around it. Misjudged quoting can garble, but never run.
"""

from collections.abc import Sequence

from vincent.workflow.shells import posix, powershell
from vincent.workflow.shells.script import HOLE, PLAIN_WORD, Bindings, Script
from vincent.workflow.templates.errors import TemplateError
from vincent.workflow.templates.values import Code

_LAUNCHERS = {
    "sh": ("/bin/sh", "-c", "--"),
    "bash": ("bash", "-c", "--"),
    "pwsh": ("pwsh", "-NoLogo", "-NoProfile", "-NonInteractive", "-Command"),
    "cmd": ("cmd.exe", "/d", "/s", "/c"),
}
_LONGEST_ARGUMENT = 128 * 1024 - 64  # Linux's limit on one argument or variable, less room for its name.


def assemble(shell: str, parts: Sequence[str], bindings: Bindings | None = None) -> Script:
    """Makes a script of a rendered template. Scripts that share `bindings` use one set of variables."""
    if any("\0" in part for part in parts):
        raise TemplateError("a value holds a NUL, which no command can take")
    skeleton = "".join(part if isinstance(part, Code) else HOLE for part in parts)
    values = [part for part in parts if not isinstance(part, Code)]
    bindings = bindings or Bindings()
    if not values:
        text = skeleton
    elif shell == "pwsh":
        text = powershell.fill(skeleton, values, bindings)
    elif shell == "cmd":
        text = _fill_cmd(parts)
    else:
        text = posix.fill(skeleton, values, bindings)
    if any(len(item.encode()) > _LONGEST_ARGUMENT for item in (text, *values)):
        raise TemplateError("the command or one of its values is longer than the system's limit of 128 KiB")
    return Script((*_LAUNCHERS[shell], text), text, bindings.variables)


def _fill_cmd(parts: Sequence[str]) -> str:
    """Fills in a cmd script. It expands variables before it parses, so no reference is safe there."""
    for part in parts:
        if not isinstance(part, Code) and not PLAIN_WORD.fullmatch(part):
            raise TemplateError(f"cmd cannot take {part[:80]!r} as text; only plain words are safe there")
    return "".join(parts)
