"""Upper bounds on the size of a result, so that a render pays for it before it is built."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any

from vincent.workflow.templates.errors import TemplateError
from vincent.workflow.templates.values import METER


def _by_widest_argument(subject: Any, *arguments: Any, **named: Any) -> float:
    meter = METER.get()
    sizes = (abs(it) if isinstance(it, int) else len(str(it)) for it in (*arguments, *named.values()))
    return meter.weigh(subject) * max(sizes, default=1)


def by_replacements(subject: Any, old: Any = "", new: Any = "", *_: Any, **__: Any) -> float:
    return str(subject).count(str(old)) * len(str(new))


def by_separators(items: Any, d: Any = "", *_: Any, **__: Any) -> float:
    return len(items) * len(str(d))


def by_format(layout: Any, *arguments: Any, **named: Any) -> float:
    specs = re.findall(r"%(?:\([^)]{0,256}\))?([-+ #0-9.*]*)", str(layout))
    if any("*" in spec for spec in specs):
        raise TemplateError("a * width is not supported in a format")
    widths = sum(int(digits[:12]) for spec in specs for digits in re.findall(r"[1-9][0-9]*", spec))
    return widths + len(specs) * METER.get().weigh((arguments, named))


# Filters whose result can be far larger than their operands, with an upper bound on it.
AMPLIFIERS: dict[str, Callable[..., float]] = {
    "format": by_format,
    "join": by_separators,
    "replace": by_replacements,
    "sum": lambda items, attribute=None, start=0: 0 if isinstance(start, int | float) else float("inf"),
}
AMPLIFIERS |= dict.fromkeys("batch center indent round slice tojson wordwrap".split(), _by_widest_argument)


def estimated(function: Any, estimate: Callable[..., float]) -> Callable[..., Any]:
    skipped = 1 if hasattr(function, "jinja_pass_arg") else 0

    @wraps(function)
    def paying(*arguments: Any, **named: Any) -> Any:
        METER.get().spend(estimate(*arguments[skipped:], **named))
        return function(*arguments, **named)

    return paying
