"""Translates a Go text/template to Jinja, line for line, so that there is one renderer."""

import re
from dataclasses import dataclass, field
from itertools import count

from vincent.workflow.templates.errors import TemplateError
from vincent.workflow.templates.go_expressions import STRING, Pipeline, Value, apply, tokens, whole
from vincent.workflow.templates.vocabulary import Keyed, Vocabulary

_COMMENT = r"\s*/\*(?>.*?\*/)\s*?"
_ACTION = re.compile(rf"\{{\{{(-\s)?+({_COMMENT}|(?!\s*/\*)(?:{STRING}|[^\"`])*?)(\s-)?\}}\}}", re.DOTALL)
_JINJA_STRING = r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?"""
# What Jinja would take for a raw block, a statement and an expression. Only the last has a group.
_JINJA_TAG = re.compile(
    r"\{%[-+]?\s*raw\s*[-+]?%\}.*?(?:\{%[-+]?\s*endraw\s*[-+]?%\}|\Z)"
    rf"|\{{%[-+]?\s*(?:set|if|elif|for)\s(?>{_JINJA_STRING}|.)*?(?:%\}}|\Z)"
    rf"|\{{\{{((?>{_JINJA_STRING}|.)*?)(?:\}}\}}|\Z)",
    re.DOTALL,
)
_GO_ONLY = re.compile(r"^-?\s*(?:\.|/\*)|[\s(|]\.(?:[A-Z]|[\s)]|$)|[$`]")
_SPACE = " \t\r\n"
_UNNAMED = "$."  # Holds the value that an `if` or a `with` tests. No template can spell it.


def is_go(source: str) -> bool:
    """Whether an action holds what Jinja has not: a dot reference, a `$` variable, a comment or backticks."""
    actions = _JINJA_TAG.findall(source)
    return any(_GO_ONLY.search(re.sub(_JINJA_STRING, "_", action, flags=re.DOTALL)) for action in actions)


def translate(source: str, vocabulary: Vocabulary) -> str:
    return _Translator(vocabulary).translate(source)


@dataclass
class _Block:
    keyword: str
    line: int
    outer_names: dict[str, Value]
    ends: list[str] = field(default_factory=list)


class _Translator:
    """Variables live in one Jinja namespace, a slot for each declaration, which gives Go's scoping."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        root = Value("", vocabulary)
        self._names = {".": root, "$": root}
        self._blocks: list[_Block] = []
        self._slots = count()
        self._line = 1
        self._prologue = "{% set go = namespace() %}"
        if "loop" in vocabulary:  # Inside a Jinja `for`, that name is Jinja's.
            self._prologue += "{% set go.loop = loop %}"
            self._names["loop"] = Value("go.loop", vocabulary["loop"])

    def translate(self, source: str) -> str:
        output, position, trim_next = [self._prologue], 0, False
        try:
            while (start := source.find("{{", position)) >= 0:
                action = _ACTION.match(source, start)
                output.append(self._text(source[position:start], trim_next, bool(action and action[1])))
                if not action:
                    raise TemplateError("this action, or a string or comment in it, is never closed")
                output.append(self._action(action[2].strip()) + self._skip(action[0]))
                position, trim_next = action.end(), bool(action[3])
        except TemplateError as error:
            raise TemplateError(str(error), self._line) from error
        if self._blocks:
            raise TemplateError(f"this {self._blocks[-1].keyword} has no {{{{end}}}}", self._blocks[-1].line)
        return "".join([*output, self._text(source[position:], trim_next, False)])

    def _text(self, text: str, trim_start: bool, trim_end: bool) -> str:
        rest = text.lstrip(_SPACE) if trim_start else text
        kept = rest.rstrip(_SPACE) if trim_end else rest
        self._line += kept.count("\n")
        # The tag that follows starts with a brace, so a brace at the end must be escaped too.
        escaped = re.sub(r"\{(?=%|\Z)", '{{ "{" | raw }}', kept)
        return self._skip(text[: len(text) - len(rest)]) + escaped + self._skip(rest[len(kept) :])

    def _skip(self, dropped: str) -> str:
        """Keeps the line breaks of text that is not output, so that line numbers still match."""
        breaks = "\n" * dropped.count("\n")
        self._line += len(breaks)
        return breaks and f"{{% set go.skipped = 0{breaks} %}}"

    def _action(self, action: str) -> str:
        if action.startswith("/*"):
            return ""
        words = tokens(action)
        keyword = words[0] if words else ""
        if keyword in ("if", "with", "range"):
            self._blocks.append(_Block(keyword, self._line, dict(self._names)))
            return self._open(keyword, words[1:])
        if keyword in ("else", "end"):
            return self._close(keyword, words[1:])
        if _is_assignment(words):
            return self._assign(words)[0]
        return f"{{{{ {apply('show', whole(self._pipeline(words)))} }}}}"

    def _open(self, keyword: str, words: list[str]) -> str:
        if keyword == "range":
            return self._open_range(words)
        setup, value = self._assign(words if _is_assignment(words) else [_UNNAMED, ":=", *words])
        if keyword == "with":
            setup += self._set_dot(value)
        self._blocks[-1].ends.append("{% endif %}")
        return f"{setup}{{% if {value.code} %}}"

    def _open_range(self, words: list[str]) -> str:
        declared = words.index(":=") + 1 if ":=" in words else 0
        variables = [word for word in words[:declared] if word.startswith("$")]
        if len(variables) > 2:
            raise TemplateError("range declares at most two variables")
        source = self._pipeline(words[declared:])
        key = Value(self._new_slot())
        item = Value(self._new_slot(), source.form.value if isinstance(source.form, Keyed) else None)
        self._names |= dict(zip(reversed(variables), (item, key), strict=False))
        self._blocks[-1].ends.append("{% endfor %}")
        return (
            f"{{% for key, item in {apply('entries', whole(source))} %}}"
            f"{{% set {key.code} = key %}}{{% set {item.code} = item %}}{self._set_dot(item)}"
        )

    def _set_dot(self, value: Value) -> str:
        """The dot has a slot of its own, so assigning to the variable that it came from leaves it alone."""
        self._names["."] = Value(self._new_slot(), value.form)
        return f"{{% set {self._names['.'].code} = {value.code} %}}"

    def _close(self, keyword: str, words: list[str]) -> str:
        if not self._blocks:
            raise TemplateError(f"{{{{{keyword}}}}} has no if, with or range before it")
        block = self._blocks[-1]
        if words and (keyword == "end" or words[0] not in ("if", "with")):
            raise TemplateError(f"unexpected {words[0]!r} after {keyword}")
        if keyword == "end":
            self._names = self._blocks.pop().outer_names
            return "".join(reversed(block.ends))
        self._names["."] = block.outer_names["."]
        return "{% else %}" + (self._open(words[0], words[1:]) if words else "")

    def _assign(self, words: list[str]) -> tuple[str, Value]:
        name, operator, *rest = words
        if not name.startswith("$"):
            raise TemplateError(f"cannot assign to {name}")
        if operator == "=" and name not in self._names:
            raise TemplateError(f"undefined variable {name}")
        value = self._pipeline(rest)
        if not value.code and name != _UNNAMED:
            self._names[name] = value
            return "", value
        slot = self._names[name].code if operator == "=" else self._new_slot()
        self._names[name] = Value(slot, value.form)
        return f"{{% set {slot} = {whole(value)} %}}", self._names[name]

    def _new_slot(self) -> str:
        return f"go.v{next(self._slots)}"

    def _pipeline(self, words: list[str]) -> Value:
        return Pipeline(words, self._names).translate()


def _is_assignment(words: list[str]) -> bool:
    return len(words) > 1 and words[1] in (":=", "=")
