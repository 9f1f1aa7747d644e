"""The words of a command that bash evaluates, though no $(( )) shows it. Quoting does not protect them."""

import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile, pairwise

_NUMERIC_TESTS = frozenset({"-eq", "-ne", "-lt", "-le", "-gt", "-ge"})
_DECLARERS = frozenset({"declare", "local", "readonly", "typeset"})
_EVALUATING_FLAG = re.compile(r"-\w*[iaAn]\w*")  # Integers, arrays and references to other variables.
_FIXED_NAME = re.compile(r"[^\0=\[]*+(?:\[[^\0\]]*+\])?\+?=")  # An assignment with no value in its name.
_READ_OPTION = re.compile(r"-[ers]*[dinNptu]")  # One whose argument is text.
_NAMING_OPTION = {"[[": "-v", "[": "-v", "test": "-v", "printf": "-v", "wait": "-[fn]*p"}
_PREFIX = re.compile(r"command|builtin|-p|--|\d+|\w+=.*", re.DOTALL)  # A number is a redirection's.
_REDIRECTIONS = ("<", ">", "&>")


def evaluated(words: Sequence[str]) -> Iterator[int]:
    """The indexes of the words that bash evaluates. `words` are as written, with redirection operators."""
    command = list(dropwhile(lambda it: _PREFIX.fullmatch(it[1]), _arguments(words)))
    start, name = command[0] if command else (0, "")
    flagged = any(_EVALUATING_FLAG.fullmatch(word) for _, word in command)
    if name == "let" or (flagged and name in {*_DECLARERS, "export"}):
        yield from range(start, len(words))
    for (_, before), (index, word) in pairwise(command):
        if _names_a_variable(name, before, word):
            yield index
    for index, word in enumerate(words[:-1]):
        if word == ">&":  # What follows is expanded twice.
            yield index + 1
        elif word in _NUMERIC_TESTS and name == "[[":
            yield from (index - 1, index + 1)


def _arguments(words: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Each word that is no part of a redirection, without its quotes, and with its index."""
    for index, (before, word) in enumerate(pairwise(["", *words])):
        if not before.startswith(_REDIRECTIONS) and not word.startswith(_REDIRECTIONS):
            yield index, re.sub(r"""["'\\]""", "", word)


def _names_a_variable(command: str, before: str, word: str) -> bool:
    """Whether bash reads the word as a variable's name, whose subscript is arithmetic."""
    if option := _NAMING_OPTION.get(command):
        return bool(re.fullmatch(option, before) or re.match(option, word))
    if command == "read":
        return not (_READ_OPTION.fullmatch(before) or _READ_OPTION.match(word))
    return command == "unset" or (command in _DECLARERS and not _FIXED_NAME.match(word))
