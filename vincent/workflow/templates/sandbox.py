"""The Jinja environment: strict, key-only, metered, and telling the author's text from values."""

import json
from collections.abc import Mapping
from typing import Any

from jinja2 import StrictUndefined, Undefined, pass_context, pass_environment
from jinja2.filters import make_attrgetter
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace

from vincent.model.text import slug, suggestion
from vincent.workflow.templates import estimates, go_functions
from vincent.workflow.templates.errors import TemplateError, TooCostlyError
from vincent.workflow.templates.instrumentation import HOOKS
from vincent.workflow.templates.values import METER, Code, Unusable, printed

_LARGEST_INTEGER_BITS = 4096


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
        for name, estimate in estimates.AMPLIFIERS.items():
            self.filters[name] = estimates.estimated(self.filters[name], estimate)
        self.filters |= {
            "string": printed,
            "slug": lambda value: slug(printed(value)),
            "fromjson": lambda text: json.loads(printed(text)),
            "raw": lambda value: Code(printed(value)),
            "go": go_functions.call,
        }
        # Taking the context keeps Jinja from running these while it compiles.
        self.filters |= {name: pass_context(hook) for name, hook in HOOKS.items()}

    def getattr(self, obj: Any, attribute: str) -> Any:
        """Looks up a key and never an attribute, so that a field named `items` is that field."""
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
            meter.spend(estimates.by_format(left, right))
        return super().call_binop(context, operator, left, right)


@pass_environment
def _join(environment: Sandbox, items: Any, d: Any = "", attribute: str | int | None = None) -> str:
    """The `join` filter, with booleans as templates print them. Jinja's own prints them as Python does."""
    return printed(d).join(map(printed, map(make_attrgetter(environment, attribute), items)))


SANDBOX = Sandbox()
