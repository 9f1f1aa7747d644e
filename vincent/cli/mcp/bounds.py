"""Cuts a tool's answer to the size of a result."""

import json

from vincent.model.errors import InvalidError

MOST = 50_000
CUT = "[cut: there is more than fits in one result]"
_ITEM = 50  # The characters of a text that are worth as much as one item of a list.


def bounded(result: object) -> str:
    """The answer, cut to fit in a result.

    Text loses its end; JSON keeps its keys, and loses the middles of its longest texts and lists.
    """
    if isinstance(result, str):
        return result if len(result) <= MOST else f"{result[: MOST - len(CUT) - 1]}\n{CUT}"
    text, keep = json.dumps(result, ensure_ascii=False), MOST // _ITEM // 2
    while len(text) > MOST:
        if not keep:
            raise InvalidError("the answer is too large for a result; the `vincent` command can print it")
        text, keep = json.dumps(_abridged(result, keep), ensure_ascii=False), keep * 3 // 4
    return text


def _abridged(data: object, keep: int) -> object:
    """The value with `keep` items at each end of a list, and their worth at each end of a text."""
    match data:
        case dict():
            return {key: _abridged(value, keep) for key, value in data.items()}
        case list() if (lost := len(data) - 2 * keep) > 1:
            return _abridged([*data[:keep], f"[cut: {lost} items]", *data[-keep:]], keep)
        case list():
            return [_abridged(item, keep) for item in data]
        case str() if (lost := len(data) - 2 * keep * _ITEM) > _ITEM:
            return f"{data[: keep * _ITEM]}[cut: {lost} characters]{data[-keep * _ITEM :]}"
    return data
