"""Writes references to values into an sh or bash script."""

import re
from collections.abc import Sequence

from vincent.workflow.shells.posix_scanner import Quoting, Scanner
from vincent.workflow.shells.script import HOLE, PLAIN_WORD, Bindings
from vincent.workflow.templates.errors import TemplateError

_REFERENCES = {
    Quoting.BARE: '"${%s}"',
    Quoting.DOUBLE: "${%s}",
    Quoting.SINGLE: "'\"${%s}\"'",
    Quoting.ANSI_C: "'\"${%s}\"$'",
    Quoting.HERE_DOCUMENT: "${%s}",
}
_INTEGER = re.compile(r"-?[0-9]{1,18}")
# Around these, even a plain word would become part of a variable's name, a redirection or an assignment.
_JOINS_BEFORE = re.compile(r"(?:[$\0]\w*|[\\~&{,.\[])\Z")
_JOINS_AFTER = re.compile(r"[\w\0]*[<>=(]")
_RESERVED = frozenset(
    "case coproc do done elif else esac fi for function if in select then time until while".split()
)

_SECOND_PARSE = re.compile(
    r"(?:^|[\s;&|(`/])(eval|compgen|ssh|trap|watch|su|(?:ba|da|z|k)?sh(?:\s+-\S+){0,8}?\s+-\w*c)\s[^\n\0]{0,512}+\0",
    re.MULTILINE,
)
_COMMAND_NAME = re.compile(r"""(?:\A|[;&|]|\$\()\s*"?\0"?(?:\s|\Z)""")


def fill(skeleton: str, values: Sequence[str], bindings: Bindings) -> str:
    scanner = Scanner(skeleton)
    holes = [match.start() for match in re.finditer(HOLE, skeleton)]
    pieces = list(skeleton)
    inlines = "<<" not in skeleton  # A plain word can end a here-document.
    for position, replacement in scanner.edits.items():
        pieces[position] = replacement
    for position, value in zip(holes, values, strict=True):
        quoting = scanner.holes.get(position, Quoting.BARE)
        if quoting is Quoting.NUMBER:
            if not _INTEGER.fullmatch(value):
                message = f"the shell would evaluate {value[:80]!r} here, where only a number is safe"
                raise TemplateError(message)
            pieces[position] = value
        elif inlines and _stands_alone(skeleton, position, quoting, value):
            pieces[position] = value
        else:
            pieces[position] = _REFERENCES[quoting] % bindings.name(value)
    return "".join(pieces)


def cautions(skeleton: str) -> list[str]:
    """Where a value, though it arrives as text, is then given a chance to run."""
    found = []
    if match := _SECOND_PARSE.search(skeleton):
        word = " ".join(match[1].split())
        found.append(f"`{word}` parses its text a second time, so a value given to it could run as code")
    if _COMMAND_NAME.search(skeleton):
        found.append("a value is the name of a command here; it stays one word unless you add `| raw`")
    return found


def _stands_alone(skeleton: str, position: int, quoting: Quoting, value: str) -> bool:
    """Whether a value is a plain word that can be written as it is, which keeps the command readable."""
    return (
        quoting in (Quoting.BARE, Quoting.DOUBLE, Quoting.SINGLE)
        and PLAIN_WORD.fullmatch(value) is not None
        and value not in _RESERVED
        and not _JOINS_BEFORE.search(skeleton, max(position - 256, 0), position)
        and not _JOINS_AFTER.match(skeleton, position + 1)
    )
