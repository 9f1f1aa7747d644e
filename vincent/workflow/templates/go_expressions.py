"""Translates the pipeline inside one Go template action to a Jinja expression."""

import ast
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from vincent.model.text import suggestion
from vincent.workflow.templates.errors import TemplateError
from vincent.workflow.templates.go_functions import check_layout
from vincent.workflow.templates.vocabulary import Form, Keyed, Listed

STRING = r""""(?:[^"\\\n]|\\.)*"|`[^`]*`"""
_TOKEN = re.compile(
    rf"\s*({STRING}|:=|[|(,=]|(?:\)|\$\w*)(?:\.\w+)*|[-+]?[0-9][\w.]*|(?:\.\w+)+|\.|\w+|'[^']*'|\S)"
)
_ESCAPED = re.compile(r'(?:[^\\]|\\[abfnrtv\\"xuU0-3])*+')

_INITIALISMS = {"id": "ID", "os": "OS", "url": "URL", "first": "IsFirst", "last": "IsLast"}
_MANY = 1000
_ARITY = {
    **dict.fromkeys(("and", "or", "index", "printf"), (1, _MANY)),
    **dict.fromkeys(("not", "len", "slug", "raw"), (1, 1)),
    **dict.fromkeys(("ne", "lt", "le", "gt", "ge"), (2, 2)),
    "eq": (2, _MANY),
    **dict.fromkeys(("print", "println", "urlquery"), (0, _MANY)),
    "slice": (1, 3),
}
_CONSTANTS = {"true": "true", "false": "false", "nil": "none"}


@dataclass(frozen=True)
class Value:
    """A Jinja expression, and what is known of its result. The root's code is empty."""

    code: str
    form: Form = None


def tokens(action: str) -> list[str]:
    return _TOKEN.findall(action)


class Pipeline:
    """`names` holds the `$` variables in scope, the dot as ".", and names that Jinja would shadow."""

    def __init__(self, words: list[str], names: Mapping[str, Value]) -> None:
        self._words = words[::-1]
        self._names = names

    def translate(self) -> Value:
        value = self._pipeline()
        if self._words:
            raise TemplateError(f"unexpected {self._words[-1]!r}")
        return value

    def _pipeline(self) -> Value:
        value = self._command([])
        while self._words and self._words[-1] == "|":
            self._words.pop()
            value = self._command([value])
        return value

    def _command(self, piped: list[Value]) -> Value:
        function = self._words.pop() if self._words and self._words[-1] in _ARITY else None
        operands = []
        while self._words and self._words[-1][0] not in "|)":
            operands.append(self._operand(self._words.pop()))
        if function:
            return _call(function, operands + piped)
        if len(operands) != 1 or piped:
            raise TemplateError("only a function takes arguments" if operands else "a value is missing")
        return operands[0]

    def _operand(self, word: str) -> Value:
        if word == "(":
            inner = self._pipeline()
            if not self._words:
                raise TemplateError("a ( is never closed")
            return self._fields(inner, self._words.pop())
        if word[0] in "$.":
            name = word.partition(".")[0] or "."
            if name not in self._names:
                raise TemplateError(f"undefined variable {name}")
            return self._fields(self._names[name], word)
        if word[0] in '"`' and len(word) > 1:
            return Value(_string(word))
        if re.fullmatch(r"[-+]?(0|[1-9][0-9]{0,18})(\.[0-9]+)?", word):
            return Value(f"({word})")
        if word in _CONSTANTS:
            return Value(_CONSTANTS[word])
        kind = "function " if word.isidentifier() else ""
        raise TemplateError(f"{kind}{word!r} is not supported in a Go template{suggestion(word, _ARITY)}")

    def _fields(self, value: Value, chain: str) -> Value:
        for name in filter(None, chain.split(".")[1:]):
            value = self._field(value, name, chain)
        return value

    def _field(self, owner: Value, name: str, chain: str) -> Value:
        if isinstance(owner.form, Keyed):
            return Value(f"{owner.code}[{name!r}]", owner.form.value)
        record = owner.form if isinstance(owner.form, Mapping) else {}
        keys = {_go_name(key): key for key in record}
        if name not in keys:
            listing = f"; it has {', '.join(keys)}" if keys else ""
            hint = suggestion(name, keys) or listing
            if not owner.code:  # Perhaps the template is another program's, as in `docker ps --format`.
                hint += " (to keep braces as they are, put them between {% raw %} and {% endraw %})"
            raise TemplateError(f"unknown field {name!r} in {chain.lstrip(')')}{hint}")
        key = keys[name]
        if not owner.code:
            return self._names.get(key, Value(key, record[key]))
        if key == "exit_code":  # Go has no null: a step that ran no process has an exit code of 0 there.
            return Value(f"({owner.code}.{key} or 0)")
        return Value(f"{owner.code}.{key}", record[key])


def _call(function: str, arguments: list[Value]) -> Value:
    fewest, most = _ARITY[function]
    if not fewest <= len(arguments) <= most:
        raise TemplateError(f"wrong number of arguments for {function}: {len(arguments)}")
    codes = [whole(argument) for argument in arguments]
    if function == "printf" and codes[0][0] in "'\"":
        check_layout(codes[0])
    if function in ("and", "or"):
        return Value(f"({f' {function} '.join(codes)})", arguments[-1].form)
    if function == "not":
        return Value(f"(not {codes[0]})")
    if function in ("slug", "raw"):
        return Value(f"({apply('show', codes[0])} | {function})")
    if function == "index":
        value = arguments[0]
        for key in codes[1:]:
            value = _index(value, key)
        return value
    return Value(apply(function, *codes), arguments[0].form if function == "slice" else None)


def _index(owner: Value, key: str) -> Value:
    if isinstance(owner.form, Keyed):
        form = owner.form.value
        empty = dict.fromkeys(form, "") if isinstance(form, Mapping) else ""
        return Value(f"{owner.code}.get({key}, {empty!r})", form)
    if isinstance(owner.form, Listed):
        return Value(f"{owner.code}[{key}]")
    raise TemplateError("index needs a map or a list")


def apply(function: str, *codes: str) -> str:
    return f"([{', '.join(codes)}] | go({function!r}))"


def whole(value: Value) -> str:
    if not value.code:
        raise TemplateError("the top-level dot has no value of its own; name a field, such as .Task.Title")
    return value.code


def _go_name(key: str) -> str:
    return _INITIALISMS.get(key) or key.title().replace("_", "")


def _string(word: str) -> str:
    if word[0] == "`":
        return ascii(word[1:-1])
    if _ESCAPED.fullmatch(word):
        with suppress(SyntaxError, ValueError):
            return ascii(ast.literal_eval(word))
    raise TemplateError(f"bad string {word[:80]}")
