"""One template, compiled once and rendered strictly."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

import jinja2
from jinja2 import nodes

from vincent.model.units import MIB
from vincent.workflow.templates import go_translation
from vincent.workflow.templates.errors import TemplateError, TooCostlyError
from vincent.workflow.templates.instrumentation import Instrument
from vincent.workflow.templates.references import References, StepReference
from vincent.workflow.templates.sandbox import SANDBOX
from vincent.workflow.templates.values import METER, Code, Lines, Meter
from vincent.workflow.templates.vocabulary import FOR_BRANCHES, FOR_STEPS

Context = Mapping[str, object]

_MAX_OUTPUT = 4 * MIB
_MAX_TAGS = 2000


class Template:
    """A compiled template.

    `problems` lists what is wrong with it, and rendering raises the first of those.
    """

    def __init__(self, source: str, for_branch: bool) -> None:
        self.problems: list[TemplateError] = []
        self.step_references: list[StepReference] = []
        self.outline = source  # Every branch's own text, with a NUL for each value.
        self.first_branches = source  # The same, but of each `if` only its first branch.
        self._source = source
        self._compiled: jinja2.Template | None = None
        try:
            if not self.literal:
                self._compile(for_branch)
        except TemplateError as error:
            self.problems.append(error)
        except jinja2.TemplateSyntaxError as error:
            self.problems.append(TemplateError(f"bad template: {error.message}", error.lineno))
        except (RecursionError, SyntaxError, MemoryError, ValueError):
            self.problems.append(TemplateError("bad template: it is too complex to compile"))

    @property
    def literal(self) -> bool:
        return not _has_tags(self._source)

    def render(self, context: Context, *, lists_as_lines: bool = False) -> str:
        return "".join(self.parts(context, lists_as_lines=lists_as_lines))

    def parts(self, context: Context, *, lists_as_lines: bool = False) -> list[str]:
        """The output in pieces. Those that are not `Code` are values."""
        if self.problems:
            raise TemplateError(str(self.problems[0]), self.problems[0].line)
        if self._compiled is None:
            return [Code(self._source)]
        parts, length = [], 0
        token = METER.set(Meter(lists_as_lines))
        try:
            for part in self._compiled.generate(context):
                parts.append(part)
                length += len(part)
                if length > _MAX_OUTPUT:
                    message = f"the template is too large: it gives more than {_MAX_OUTPUT // MIB} MiB"
                    raise TooCostlyError(message)
            "".join(parts).encode()  # Refuses a lone surrogate, which no process can be given.
        except TemplateError:
            raise
        except (OverflowError, RecursionError) as error:
            raise TooCostlyError(f"the template is too large: {error}") from error
        except Exception as error:  # An expression can raise anything that its filters can.
            raise TemplateError(str(error)) from error
        finally:
            METER.reset(token)
        return parts

    def _compile(self, for_branch: bool) -> None:
        source, vocabulary = self._source, FOR_BRANCHES if for_branch else FOR_STEPS
        if source.count("{{") + source.count("{%") > _MAX_TAGS:
            raise TooCostlyError(f"the template has more tags than the limit of {_MAX_TAGS}")
        if go_translation.is_go(source):
            source = go_translation.translate(source, vocabulary)
        tree = SANDBOX.parse(source)
        references = References(tree, vocabulary)
        self.problems, self.step_references = references.problems, references.steps
        printed = (part for output in tree.find_all(nodes.Output) for part in output.nodes)
        self.first_branches = "".join(map(_outline, _first_branches(tree)))
        self.outline = "".join(map(_outline, printed))
        if not self.problems:
            self._compiled = SANDBOX.from_string(Instrument().visit(tree).set_environment(SANDBOX))


def _has_tags(source: str) -> bool:
    return "{{" in source or "{%" in source


def _first_branches(node: nodes.Node) -> Iterator[nodes.Expr]:
    if isinstance(node, nodes.Output):
        yield from node.nodes
    else:
        for child in node.iter_child_nodes(exclude=("elif_", "else_")):
            yield from _first_branches(child)


def _outline(part: nodes.Expr) -> str:
    if isinstance(part, nodes.TemplateData):
        return part.data
    if isinstance(part, nodes.Filter) and part.name == "raw" and isinstance(part.node, nodes.Const):
        return str(part.node.value)
    filters = (part, *part.find_all(nodes.Filter))
    return "_" if any(isinstance(it, nodes.Filter) and it.name in ("raw", "slug") for it in filters) else "\0"


@lru_cache(maxsize=512)
def template(source: str, *, for_branch: bool = False) -> Template:
    return Template(source, for_branch)


def guard(source: str) -> Template:
    """An `if`, which may be a bare expression, in either syntax."""
    return template(source if _has_tags(source) else f"{{{{ {source} }}}}")


def items(for_each: str | Sequence[str], context: Context) -> list[str]:
    """The items of a `for_each`: each entry of a list that is printed alone, or else each line."""
    found: list[str] = []
    for source in (for_each,) if isinstance(for_each, str) else for_each:
        parts = template(source).parts(context, lists_as_lines=True)
        match [part for part in parts if part.strip()]:
            case [Lines(entries=entries)]:
                found += entries
            case _:
                found += "".join(parts).split("\n")
    return [item for text in found if (item := text.replace("\0", "\ufffd").strip())]


def holds(source: str, context: Context) -> bool:
    verdict = guard(source).render(context).strip()
    if verdict not in ("true", "false"):
        raise TemplateError(f"it must give true or false, and gave {verdict[:80]!r}")
    return verdict == "true"
