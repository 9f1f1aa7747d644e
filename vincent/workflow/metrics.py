"""Reads the number that a metric's command prints, and compares it with others."""

import math
import re

from vincent.model.errors import ReasonedError
from vincent.model.reasons import Reason
from vincent.model.text import one_line
from vincent.workflow.schema import Metric

_NUMBER = re.compile(r"(?:(?<!\w)[-+])?(?:[0-9]+(?:\.[0-9]+)?|(?<![\w.])\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# The start of a number that is written in parts, as 1,234 or 1:05 or 0m1.2s or 1.2.3 are.
_EARLIER_PART = re.compile(r"[0-9][,:_.'hm]$")


def last_number(stdout: str) -> float:
    """The last number on the last line that is not blank. Raises `output_invalid` where there is doubt."""
    line = _COLOUR.sub("", stdout).rstrip().rpartition("\n")[2].rpartition("\r")[2][-1000:]
    if not (found := list(_NUMBER.finditer(line))):
        said = f"its last line is {one_line(line, 200)!r}" if line else "it printed nothing on stdout"
        raise ReasonedError(Reason.OUTPUT_INVALID, f"the metric must print a number last, and {said}")
    if _EARLIER_PART.search(line[: found[-1].start()]) or not math.isfinite(value := float(found[-1][0])):
        problem = f"the number that ends {one_line(line, 200)!r} can be read in several ways"
        raise ReasonedError(Reason.OUTPUT_INVALID, f"{problem}; print it plainly, as 1234.5")
    return value


def beats(metric: Metric, value: float, best: float) -> bool:
    gain = best - value if metric.goal == "min" else value - best
    return gain > 0 and (gain >= metric.min_gain or math.isclose(gain, metric.min_gain))


def reaches_target(metric: Metric, value: float) -> bool:
    if metric.target is None:
        return False
    return value <= metric.target if metric.goal == "min" else value >= metric.target
