"""Reads the number that a metric's command prints, and compares it with others."""

import math
import re

from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason
from vincent.model.text import one_line
from vincent.model.units import KIB
from vincent.workflow.schema import Metric

_NUMBER = re.compile(r"(?:(?<!\w)[-+])?(?:[0-9]+(?:\.[0-9]+)?|(?<![\w.])\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# The start of a number that is written in parts, as 1,234 or 1:05 or 0m1.2s or 1.2.3 are.
_EARLIER_PART = re.compile(r"[0-9][,:_.'hm]$")


def _scale(kind: str, sizes: dict[str, float]) -> dict[str, tuple[str, float]]:
    return {name: (kind, size) for names, size in sizes.items() for name in names.split()}


# Tools such as timeit and du choose their unit by the size of the number.
_UNITS = _scale(
    "time",
    {
        "ns nsec": 1e-9,
        "us µs μs usec": 1e-6,
        "ms msec": 1e-3,
        "s sec secs second seconds": 1,
        "min minutes": 60,
    },
) | _scale("size", {"B byte bytes": 1, "kB": 1e3, "K KB KiB": KIB, "M MB MiB": KIB**2, "G GB GiB": KIB**3})


def last_number(stdout: str, unit: str = "") -> tuple[float, str]:
    """The last number on the last line that is not blank, and its unit if that is one of time or size.

    It is converted to `unit`, where both are of one kind. Raises `output_invalid` where there is doubt.
    """
    line = _COLOUR.sub("", stdout).rstrip().rpartition("\n")[2].rpartition("\r")[2][-1000:]
    if not (found := list(_NUMBER.finditer(line))):
        said = f"its last line is {one_line(line, 200)!r}" if line else "it printed nothing on stdout"
        raise ReasonedError(Reason.OUTPUT_INVALID, f"the metric must print a number last, and {said}")
    if _EARLIER_PART.search(line[: found[-1].start()]) or not math.isfinite(value := float(found[-1][0])):
        problem = f"the number that ends {one_line(line, 200)!r} can be read in several ways"
        raise ReasonedError(Reason.OUTPUT_INVALID, f"{problem}; print it plainly, as 1234.5")
    own = next(iter(re.findall(r"\A\s*([^\W\d]+)", line[found[-1].end() :])), "")
    if own not in _UNITS:
        return value, unit
    if unit and _UNITS[unit][0] == _UNITS[own][0]:
        return rounded(value * _UNITS[own][1] / _UNITS[unit][1]), unit
    return value, own


def rounded(value: float) -> float:
    """The number without the digits that arithmetic on floats adds."""
    return float(f"{value:.12g}")


def beats(metric: Metric, value: float, best: float) -> bool:
    gain = best - value if metric.goal == "min" else value - best
    return gain > 0 and (gain >= metric.min_gain or math.isclose(gain, metric.min_gain))


def reaches_target(metric: Metric, value: float) -> bool:
    if metric.target is None:
        return False
    return value <= metric.target if metric.goal == "min" else value >= metric.target
