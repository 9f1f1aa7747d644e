"""Finds a command whose failure an sh or bash script would hide, since a script exits as its last one did."""

import re
from collections.abc import Iterator
from itertools import pairwise

from vincent.model.text import LAST_COMMAND_COUNTS, one_line
from vincent.workflow.shells.posix_scanner import LEADS_COMMAND, Scanner
from vincent.workflow.shells.script import HOLE
from vincent.workflow.templates.errors import TemplateError

_Tokens = list[str]

_CLOSERS = {"if": "fi", "case": "esac", "{": "}"} | dict.fromkeys(("for", "select", "until", "while"), "done")
_JOINERS = ("&&", "||", "|", "|&")
_SEPARATORS = ("\n", ";", "&", "(", ")", *_JOINERS)
# These prepare or report. Nobody means them as a test.
_NO_TESTS = frozenset(
    ". : alias declare echo export local printf readonly set shopt source trap true umask unset".split()
)
_ASSIGNMENT = re.compile(r"\w+\+?=")
_ERREXIT = re.compile(r"(?:^| )([-+])(?:[a-zA-Z]*e[a-zA-Z]*|[a-zA-Z]*o errexit)(?= |$)")
_STATUS = re.compile(r"\$\{?(?:\?|PIPESTATUS)")


def caution(script: str) -> str | None:
    """The warning for a check that could pass although one of its commands failed."""
    try:
        tokens = Scanner(script).tokens
    except TemplateError:
        return None
    stops_on_error = False
    for statement, following in pairwise(_statements(tokens)):
        if statement[0] == "set" and (signs := _ERREXIT.findall(" ".join(statement))):
            stops_on_error = signs[-1] == "-"
        if not (stops_on_error or _is_no_test(statement) or _is_heeded(statement, following)):
            words = one_line(" ".join(statement).replace(HOLE, "…"), 60)
            last = "line" if "\n" in script.strip() else "command"
            return (
                f"only the last {last}'s {LAST_COMMAND_COUNTS}, so the check can pass when `{words}` fails; "
                "start it with `set -e`, or join its commands with &&"
            )
    return None


def _statements(tokens: _Tokens) -> Iterator[_Tokens]:
    """The outermost commands. A list, a pipeline or a compound command is one, on however many lines."""
    statement: _Tokens = []
    awaited: list[str] = []
    begins_command = True
    for token in tokens:
        if token in ("\n", ";", "&") and not awaited:
            if statement and statement[-1] not in _JOINERS and not _awaits_body(statement):
                yield [*statement, token] if token == "&" else statement
                statement = []
        else:
            statement.append(token)
        if token == "(":
            awaited.append(")")
        elif awaited[-1:] == [token] and (begins_command or token in (")", "]]")):
            awaited.pop()
        elif begins_command and token in (*_CLOSERS, "[["):
            awaited.append(_CLOSERS.get(token, "]]"))
        continues = begins_command and token in (*LEADS_COMMAND, *_CLOSERS.values())
        begins_command = token in _SEPARATORS or continues or _awaits_body(statement)
    if statement:
        yield statement


def _awaits_body(statement: _Tokens) -> bool:
    """Whether it is a function's heading so far."""
    if statement[:1] == ["function"]:
        return len(statement) == 2 or (len(statement) == 4 and statement[2:] == ["(", ")"])
    return len(statement) == 3 and statement[1:] == ["(", ")"] and not _ASSIGNMENT.match(statement[0])


def _is_no_test(statement: _Tokens) -> bool:
    """A job in the background, a function's definition, or what ends as `|| true` and `x=1` do."""
    if statement[-1] == "&" or _awaits_body(statement[:2]) or _awaits_body(statement[:3]):
        return True
    if _ASSIGNMENT.fullmatch(statement[0]) and statement[1:2] == ["("]:  # An array.
        return True
    last_resort = max((n + 1 for n, token in enumerate(statement) if token == "||"), default=0)
    return all(name in _NO_TESTS for name in _command_names(statement[last_resort:]))


def _command_names(tokens: _Tokens) -> Iterator[str]:
    named = False
    for token in tokens:
        if token in _SEPARATORS:
            named = False
        elif not (named or token in ("{", "}") or _ASSIGNMENT.match(token)):
            named = True
            yield token


def _is_heeded(statement: _Tokens, following: _Tokens) -> bool:
    """Whether the script itself acts on the outcome, as in `lint || exit 1`, or `lint` and then `ok=$?`."""
    return "exit" in statement or statement[0] == "exec" or any(map(_STATUS.search, following))
