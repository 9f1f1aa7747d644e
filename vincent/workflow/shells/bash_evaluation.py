"""The words of a command that bash evaluates, though no $(( )) shows it. Quoting does not protect them."""

import re
from collections.abc import Iterator, Sequence

_NUMERIC_TESTS = frozenset({"-eq", "-ne", "-lt", "-le", "-gt", "-ge"})
_DECLARERS = frozenset({"declare", "local", "readonly", "typeset"})
_EVALUATING_FLAG = re.compile(r"-\w*[iaAn]\w*")  # Integers, arrays and references to other variables.
_PREFIX = re.compile(r"command|builtin|\w+=.*", re.DOTALL)


def evaluated(words: Sequence[str]) -> Iterator[int]:
    """Their indexes. `words` are as written, and redirection operators are among them."""
    start = next((index for index, word in enumerate(words) if not _PREFIX.fullmatch(word)), 0)
    name = words[start] if words else ""
    if name == "let" or (name in _DECLARERS and any(map(_EVALUATING_FLAG.fullmatch, words))):
        yield from range(start, len(words))
    for index, word in enumerate(words[:-1]):
        # What follows >& is expanded twice. What follows -v names a variable, with any subscript.
        if word == ">&" or (word == "-v" and name in ("[[", "[", "test", "printf")):
            yield index + 1
        elif word in _NUMERIC_TESTS and name == "[[":
            yield from (index - 1, index + 1)
