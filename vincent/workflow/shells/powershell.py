"""Writes references to values into a PowerShell script."""

import re
from collections.abc import Iterator, Sequence

from vincent.workflow.shells.script import HOLE, Bindings
from vincent.workflow.templates.errors import TemplateError

_LITERAL = re.compile(r"@'\n.*?\n'@|'(?:[^']|'')*'", re.DOTALL)
_COMMENT = re.compile(r"<#.*?#>|(?<![^\s;(])#[^\n]*", re.DOTALL)
_CLOSERS = {'@"\n': '\n"@', '"': '"', "$(": ")", "(": ")"}
_SEPARATORS = " \t\n;|(){},="
# A whole word with a hole in it, other than a -Parameter:value.
_WORD = re.compile(rf"(?<![^{_SEPARATORS}])(?!-\w+:)[\w./\\:-]*+\0[\w./\\:\0-]*+")


def fill(skeleton: str, values: Sequence[str], bindings: Bindings) -> str:
    references = (f"${{env:{bindings.name(value)}}}" for value in values)
    return re.sub(HOLE, lambda _: next(references), "".join(_prepare(skeleton)))


def _prepare(script: str) -> Iterator[str]:
    """The script, changed so that a variable expands at every hole and stays one argument."""
    closers: list[str] = []
    at = 0
    while at < len(script):
        in_string = bool(closers) and closers[-1] != ")"
        openers = ("$(",) if in_string else _CLOSERS
        piece = taken = script[at]
        if script.startswith((f"`{HOLE}", f"${HOLE}"), at):
            piece = f"`{taken}"
        elif taken == "`":
            piece = taken = script[at : at + 2]
        elif closers and script.startswith(closers[-1], at):
            piece = taken = closers.pop()
        elif opener := next((opener for opener in openers if script.startswith(opener, at)), None):
            closers.append(_CLOSERS[opener])
            piece = taken = opener
        elif not in_string and (match := _COMMENT.match(script, at)):
            piece = taken = match[0]
        elif not in_string and (match := _LITERAL.match(script, at)):
            piece, taken = _expandable(match[0]), match[0]
        elif not in_string and (match := _WORD.match(script, at)):
            # Outside quotes a word is a wildcard, and what follows a reference is taken for its member.
            if script[match.end() : match.end() + 1] not in _SEPARATORS:
                raise TemplateError("put this value and the text around it in double quotes")
            piece, taken = f'"{match[0]}"', match[0]
        elif not in_string and taken == HOLE:
            piece = f'"{HOLE}"'
        yield piece
        at += len(taken)


def _expandable(literal: str) -> str:
    """The double-quoted string that means the same as a single-quoted one."""
    if HOLE not in literal:
        return literal
    if literal.startswith("@"):
        return '@"' + re.sub(r'[`$"]', r"`\g<0>", literal[2:-2]) + '"@'
    return '"' + re.sub('[`$"\u201c-\u201e]', r"`\g<0>", literal[1:-1].replace("''", "'")) + '"'
