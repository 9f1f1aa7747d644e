"""The Jinja environment: strict, key-only, metered, and telling the author's text from values."""

import json
import re
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

from jinja2 import StrictUndefined, Undefined, nodes, pass_context, pass_environment
from jinja2.filters import make_attrgetter
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace
from jinja2.visitor import NodeTransformer

from vincent.model.text import slug, suggestion
from vincent.workflow.templates import go_functions
from vincent.workflow.templates.errors import TemplateError, TooCostlyError
from vincent.workflow.templates.values import METER, Code, Unusable, printed

_TEXT_METHODS = frozenset(
    """capitalize count endswith find isalnum isalpha isdigit join lower lstrip partition removeprefix
    removesuffix replace rpartition rsplit rstrip split splitlines startswith strip title upper""".split()
)
_MAPPING_METHODS = frozenset({"get", "items", "keys", "values"})
METHODS = _TEXT_METHODS | _MAPPING_METHODS
_LARGEST_INTEGER_BITS = 4096


def _by_widest_argument(subject: Any, *arguments: Any, **named: Any) -> float:
    meter = METER.get()
    sizes = (abs(it) if isinstance(it, int) else len(str(it)) for it in (*arguments, *named.values()))
    return meter.weigh(subject) * max(sizes, default=1)


def _by_replacements(subject: Any, old: Any = "", new: Any = "", *_: Any, **__: Any) -> float:
    return str(subject).count(str(old)) * len(str(new))


def _by_separators(items: Any, d: Any = "", *_: Any, **__: Any) -> float:
    return len(items) * len(str(d))


def _by_format(layout: Any, *arguments: Any, **named: Any) -> float:
    specs = re.findall(r"%(?:\([^)]{0,256}\))?([-+ #0-9.*]*)", str(layout))
    if any("*" in spec for spec in specs):
        raise TemplateError("a * width is not supported in a format")
    widths = sum(int(digits[:12]) for spec in specs for digits in re.findall(r"[1-9][0-9]*", spec))
    return widths + len(specs) * METER.get().weigh((arguments, named))


# Filters whose result can be far larger than their operands, with an upper bound on it.
_AMPLIFIERS: dict[str, Callable[..., float]] = {
    "format": _by_format,
    "join": _by_separators,
    "replace": _by_replacements,
    "sum": lambda items, attribute=None, start=0: 0 if isinstance(start, int | float) else float("inf"),
}
_AMPLIFIERS |= dict.fromkeys("batch center indent round slice tojson wordwrap".split(), _by_widest_argument)


class _Variables(Namespace):
    def __repr__(self) -> str:
        return "<namespace>"


class Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**", "%"})

    def __init__(self) -> None:
        # No template holds a NUL, so these delimiters leave a shell's ${#name} alone.
        super().__init__(
            undefined=StrictUndefined,
            comment_start_string="\0#",
            comment_end_string="#\0",
            keep_trailing_newline=True,
            optimized=False,
        )
        self.globals = {"range": self.globals["range"], "dict": dict, "namespace": _Variables}
        for name in ("attr", "pprint", "random", "striptags", "urlize"):
            del self.filters[name]
        self.filters["join"] = _join
        for name, estimate in _AMPLIFIERS.items():
            self.filters[name] = _estimated(self.filters[name], estimate)
        self.filters |= {
            "string": printed,
            "slug": lambda value: slug(printed(value)),
            "fromjson": lambda text: json.loads(printed(text)),
            "raw": lambda value: Code(printed(value)),
            "go": go_functions.call,
        }
        # Taking the context keeps Jinja from running these while it compiles.
        self.filters |= {name: pass_context(hook) for name, hook in _HOOKS.items()}

    def getattr(self, obj: Any, attribute: str) -> Any:
        """Key-only, so that a field named `items` is that field."""
        if isinstance(obj, LoopContext | Namespace):
            return super().getattr(obj, attribute)
        return self.getitem(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        if isinstance(obj, Undefined):
            return obj
        try:
            value = obj[argument]
        except (TypeError, LookupError):
            known = suggestion(str(argument), map(str, obj)) if isinstance(obj, Mapping) else ""
            return self.undefined(hint=f"{str(argument)[:80]!r} is not set{known}")
        if isinstance(value, Unusable):
            raise TemplateError(value.why)
        return value

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        meter = METER.get()
        if isinstance(left, int) and isinstance(right, int):
            bits = left.bit_length() * right if operator == "**" else left.bit_length() + right.bit_length()
            if bits > _LARGEST_INTEGER_BITS:
                raise TooCostlyError("the template computes a number that is too large")
        elif operator == "*":
            repeated, times = (right, left) if isinstance(left, int) else (left, right)
            if isinstance(repeated, str | list | tuple) and isinstance(times, int):
                meter.spend((len(repeated) if isinstance(repeated, str) else meter.weigh(repeated)) * times)
        elif operator == "%" and isinstance(left, str):
            meter.spend(_by_format(left, right))
        return super().call_binop(context, operator, left, right)


class Instrument(NodeTransformer):
    """Rewrites a parsed template so that it pays for what it does, and marks its own text as Code."""

    def visit_Output(self, node: nodes.Output) -> nodes.Node:
        self.generic_visit(node)
        node.nodes = [
            _hook("_code", nodes.Const(part.data, lineno=part.lineno))
            if isinstance(part, nodes.TemplateData)
            else _hook("_print", part)
            for part in node.nodes
        ]
        return node

    def visit_Concat(self, node: nodes.Concat) -> nodes.Node:
        self.generic_visit(node)
        node.nodes = [_hook("_print", part) for part in node.nodes]
        return node

    def visit_Getitem(self, node: nodes.Getitem) -> nodes.Node:
        self.generic_visit(node)
        if isinstance(node.arg, nodes.Slice):
            node.node = _hook("_charge", node.node)
        return node

    def visit_For(self, node: nodes.For) -> nodes.Node:
        self.generic_visit(node)
        node.iter = _hook("_charge", node.iter)
        return node

    def visit_Call(self, node: nodes.Call) -> nodes.Node:
        if isinstance(node.node, nodes.Getattr):
            arguments = [nodes.Const(node.node.attr), *node.args]
            method = nodes.Filter(
                node.node.node, "_method", arguments, node.kwargs, node.dyn_args, node.dyn_kwargs
            )
            return self._charge_operands(method.set_lineno(node.lineno))
        return self._charge_operands(node)

    def _charge_operands(self, node: nodes.Node) -> nodes.Node:
        self.generic_visit(node)
        for name, value in node.iter_fields():
            if isinstance(value, list):
                setattr(
                    node, name, [_hook("_charge", it) if isinstance(it, nodes.Expr) else it for it in value]
                )
            elif isinstance(value, nodes.Expr):
                setattr(node, name, _hook("_charge", value))
        return node

    def visit_Tuple(self, node: nodes.Tuple) -> nodes.Node:
        return self._charge_operands(node) if node.ctx == "load" else node

    visit_Add = visit_Filter = visit_List = visit_Pair = visit_Keyword = _charge_operands
    visit_Compare = visit_Operand = visit_Test = _charge_operands


@pass_environment
def _join(environment: Sandbox, items: Any, d: Any = "", attribute: str | int | None = None) -> str:
    """Jinja's own filter prints a boolean as Python does."""
    return printed(d).join(map(printed, map(make_attrgetter(environment, attribute), items)))


def _hook(name: str, subject: nodes.Node) -> nodes.Expr:
    return nodes.Filter(subject, name, [], [], None, None, lineno=subject.lineno)


def _method(_: Context, subject: Any, name: str, *arguments: Any, **named: Any) -> Any:
    if isinstance(subject, Undefined):
        return subject
    if isinstance(subject, Mapping) and name in _MAPPING_METHODS:
        result = getattr(subject, name)(*arguments, **named)
        return result if name == "get" else list(result)
    if isinstance(subject, str) and name in _TEXT_METHODS:
        if name == "replace":
            METER.get().spend(_by_replacements(subject, *arguments))
        elif name == "join":
            METER.get().spend(sum(_by_separators(items, subject) for items in arguments))
        return getattr(str.__str__(subject), name)(*arguments, **named)
    raise TemplateError(f"the method {name}() does not apply to this value")


_HOOKS: dict[str, Callable[..., Any]] = {
    "_charge": lambda _, value: METER.get().charge(value),
    "_code": lambda _, text: METER.get().charge(Code(text)),
    "_print": lambda _, value: printed(METER.get().charge(value)),
    "_method": _method,
}


def _estimated(function: Any, estimate: Callable[..., float]) -> Callable[..., Any]:
    skipped = 1 if hasattr(function, "jinja_pass_arg") else 0

    @wraps(function)
    def estimated(*arguments: Any, **named: Any) -> Any:
        METER.get().spend(estimate(*arguments[skipped:], **named))
        return function(*arguments, **named)

    return estimated


SANDBOX = Sandbox()
