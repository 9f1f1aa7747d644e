"""Finds what a parsed template refers to, and what of that cannot exist."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from jinja2 import nodes

from vincent.model.text import suggestion
from vincent.workflow.templates.errors import TemplateError
from vincent.workflow.templates.instrumentation import METHODS
from vincent.workflow.templates.sandbox import SANDBOX
from vincent.workflow.templates.vocabulary import ANYTHING, STEP_OUTPUT, STEP_RESULTS, Form, Keyed, Vocabulary

_BUILT_IN = frozenset({"range", "dict", "namespace", "varargs", "kwargs"})


@dataclass(frozen=True)
class StepReference:
    step_id: str
    line: int
    optional: bool  # Looked up in a way that gives an empty value when there is no such step.
    output_key: str | None = None


class References:
    def __init__(self, tree: nodes.Template, vocabulary: Vocabulary) -> None:
        self.problems: list[TemplateError] = []
        self.steps: list[StepReference] = []
        self._vocabulary = vocabulary
        self._local = _BUILT_IN | set(_assigned(tree))
        self._visit(tree, in_for=False)

    def _visit(self, node: nodes.Node, in_for: bool) -> Form:
        """The form of the node's value, as far as it can be known."""
        if isinstance(node, nodes.Name):
            return ANYTHING if in_for and node.name == "loop" else self._variable(node)
        if isinstance(node, nodes.Getattr):
            return self._attribute(self._visit(node.node, in_for), node.attr, node)
        if isinstance(node, nodes.Getitem) and (key := _constant(node.arg)) is not None:
            return self._attribute(self._visit(node.node, in_for), key, node)
        if isinstance(node, nodes.Call) and isinstance(node.node, nodes.Getattr):
            owner = self._visit(node.node.node, in_for)
            if owner is STEP_RESULTS and node.args and (key := _constant(node.args[0])) is not None:
                self.steps.append(StepReference(key, node.lineno, optional=True))
            children = node.iter_child_nodes(exclude=("node",))
        elif isinstance(node, nodes.For):
            self._visit(node.iter, in_for)
            children, in_for = node.iter_child_nodes(exclude=("iter",)), True
        else:
            children = node.iter_child_nodes()
        if problem := _unsupported(node):
            self.problems.append(TemplateError(problem, node.lineno))
            return ANYTHING
        for child in children:
            self._visit(child, in_for)
        return ANYTHING

    def _variable(self, node: nodes.Name) -> Form:
        if node.name in self._local:
            return ANYTHING
        if node.name not in self._vocabulary:
            message = f"unknown variable {node.name!r}{_hint(node.name, self._vocabulary)}"
            self.problems.append(TemplateError(message, node.lineno))
        return self._vocabulary.get(node.name, ANYTHING)

    def _attribute(self, owner: Form, name: str, node: nodes.Getattr | nodes.Getitem) -> Form:
        if owner is STEP_RESULTS:
            self.steps.append(StepReference(name, node.lineno, optional=False))
        elif owner is STEP_OUTPUT:  # The step's own reference was the last to be found.
            self.steps[-1] = replace(self.steps[-1], output_key=name)
        if isinstance(owner, Keyed):
            return ANYTHING if owner is ANYTHING else owner.value
        if isinstance(owner, Mapping) and name in owner:
            return owner[name]
        hint = _hint(name, owner) if isinstance(owner, Mapping) else ""
        message = f"{_spell(node.node)} has no attribute {name!r}{hint}"
        self.problems.append(TemplateError(message, node.lineno))
        return ANYTHING


def _unsupported(node: nodes.Node) -> str | None:
    match node:
        case nodes.Include() | nodes.Import() | nodes.FromImport() | nodes.Extends() | nodes.Block():
            return "a template cannot load or extend another"
        case nodes.CallBlock() | nodes.ScopedEvalContextModifier():
            return "call and autoescape blocks are not supported"
        case nodes.Sub(left=left, right=nodes.Getattr()) if _is_step(left):
            return "a step id with a '-' in it is written steps['my-step'], not steps.my-step"
        case nodes.Filter(name=name) if name not in SANDBOX.filters:
            public = (it for it in SANDBOX.filters if not it.startswith("_"))
            return f"unknown filter {name!r}{suggestion(name, public)}"
        case nodes.Test(name=name) if name not in SANDBOX.tests:
            return f"unknown test {name!r}{suggestion(name, SANDBOX.tests)}"
        case nodes.Call(node=nodes.Getattr(attr=name)) if name not in METHODS:
            return f"the method {name}() is not available in a template{suggestion(name, METHODS)}"
    return None


def _assigned(tree: nodes.Template) -> Iterator[str]:
    yield from (name.name for name in tree.find_all(nodes.Name) if name.ctx != "load")
    yield from (macro.name for macro in tree.find_all(nodes.Macro))


def _constant(node: nodes.Node) -> str | None:
    return node.value if isinstance(node, nodes.Const) and isinstance(node.value, str) else None


def _is_step(node: nodes.Node) -> bool:
    return isinstance(node, nodes.Getattr) and _spell(node.node) == "steps"


def _spell(node: nodes.Node) -> str:
    if isinstance(node, nodes.Getattr):
        return f"{_spell(node.node)}.{node.attr}"
    if isinstance(node, nodes.Getitem):
        return f"{_spell(node.node)}[{_constant(node.arg)!r}]"
    return node.name if isinstance(node, nodes.Name) else "this value"


def _hint(name: str, known: Vocabulary) -> str:
    return suggestion(name, known) or f"; the choices are {', '.join(known)}"
