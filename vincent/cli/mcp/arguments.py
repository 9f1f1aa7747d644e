"""Turns the table's arguments into JSON Schemas, and a caller's JSON into their values."""

from collections.abc import Sequence

from vincent.client.table import PROJECT, Argument, Values, pair, task_id, whole_number
from vincent.model.errors import InvalidError

_JSON_TYPES = {bool: "boolean", int: "integer", str: "string"}


def schema(arguments: Sequence[Argument]) -> dict[str, object]:
    return {
        "type": "object",
        "properties": {it.key: _shape(it) | {"description": it.help} for it in arguments},
        "required": [it.key for it in arguments if it.required],
        "additionalProperties": False,
    }


def values(arguments: Sequence[Argument], given: object) -> Values:
    """The values of a tool's arguments. A null counts as left out."""
    given = {} if given is None else given
    if not isinstance(given, dict):
        raise InvalidError("arguments: must be an object")
    keys = [it.key for it in arguments]
    if unknown := sorted(given.keys() - keys):
        raise InvalidError(f"{unknown[0]}: no such argument; this tool takes {', '.join(keys) or 'none'}")
    return {it.key: _value(it, given.get(it.key)) for it in arguments}


def _scalar_types(argument: Argument) -> tuple[type, ...]:
    if argument.key == PROJECT.key:  # Its id, or its name.
        return int, str
    return (bool if argument.switch else int if argument.convert in (task_id, whole_number) else str,)


def _shape(argument: Argument) -> dict[str, object]:
    names = [_JSON_TYPES[it] for it in _scalar_types(argument)]
    one: dict[str, object] = {"type": names if len(names) > 1 else names[0]}
    if argument.convert is pair:
        return {"type": "object", "additionalProperties": one}
    return {"type": "array", "items": one} if argument.many else one


def _value(argument: Argument, given: object) -> object:
    match given:
        case None if argument.required:
            raise InvalidError(f"{argument.key}: is required")
        case None:
            return None
        case dict() if argument.convert is pair:
            return {name: _typed(f"{argument.key}.{name}", (str,), it) for name, it in given.items()}
        case list() if argument.many and argument.convert is not pair:
            return [_converted(argument, it) for it in given]
        case _ if argument.many:
            raise InvalidError(f"{argument.key}: must be a JSON {_shape(argument)['type']}")
    return _converted(argument, given)


def _converted(argument: Argument, given: object) -> object:
    given = _typed(argument.key, _scalar_types(argument), given)
    try:
        return given if argument.switch else argument.convert(str(given))
    except ValueError as error:
        raise InvalidError(f"{argument.key}: {error}") from None


def _typed(key: str, wanted: tuple[type, ...], given: object) -> object:
    if isinstance(given, float) and given.is_integer():  # To JSON Schema, 1.0 is an integer.
        given = int(given)
    if type(given) not in wanted:
        raise InvalidError(f"{key}: must be a JSON {' or '.join(_JSON_TYPES[it] for it in wanted)}")
    return given
