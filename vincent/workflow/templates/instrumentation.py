"""Rewrites a parsed template so that it pays for what it does, and marks its own text as Code."""

from collections.abc import Callable, Mapping
from typing import Any

from jinja2 import Undefined, nodes
from jinja2.runtime import Context
from jinja2.visitor import NodeTransformer

from vincent.workflow.templates import estimates
from vincent.workflow.templates.errors import TemplateError
from vincent.workflow.templates.values import METER, Code, printed

_TEXT_METHODS = frozenset(
    """capitalize count endswith find isalnum isalpha isdigit join lower lstrip partition removeprefix
    removesuffix replace rpartition rsplit rstrip split splitlines startswith strip title upper""".split()
)
_MAPPING_METHODS = frozenset({"get", "items", "keys", "values"})
METHODS = _TEXT_METHODS | _MAPPING_METHODS


class Instrument(NodeTransformer):
    """Puts calls to `HOOKS`, which the sandbox holds as filters, around what needs them."""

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
            subject, arguments = node.node.node, [nodes.Const(node.node.attr), *node.args]
            method = nodes.Filter(subject, "_method", arguments, node.kwargs, node.dyn_args, node.dyn_kwargs)
            return self._charge_operands(method.set_lineno(node.lineno))
        return self._charge_operands(node)

    def _charge_operands(self, node: nodes.Node) -> nodes.Node:
        self.generic_visit(node)
        for name, value in node.iter_fields():
            if isinstance(value, list):
                charged = [_hook("_charge", it) if isinstance(it, nodes.Expr) else it for it in value]
                setattr(node, name, charged)
            elif isinstance(value, nodes.Expr):
                setattr(node, name, _hook("_charge", value))
        return node

    def visit_Tuple(self, node: nodes.Tuple) -> nodes.Node:
        return self._charge_operands(node) if node.ctx == "load" else node

    visit_Add = visit_Filter = visit_List = visit_Pair = visit_Keyword = _charge_operands
    visit_Compare = visit_Operand = visit_Test = _charge_operands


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
            METER.get().spend(estimates.by_replacements(subject, *arguments))
        elif name == "join":
            METER.get().spend(sum(estimates.by_separators(items, subject) for items in arguments))
        return getattr(str.__str__(subject), name)(*arguments, **named)
    raise TemplateError(f"the method {name}() does not apply to this value")


HOOKS: dict[str, Callable[..., Any]] = {
    "_charge": lambda _, value: METER.get().charge(value),
    "_code": lambda _, text: METER.get().charge(Code(text)),
    "_print": lambda _, value: printed(METER.get().charge(value)),
    "_method": _method,
}
