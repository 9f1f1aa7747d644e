"""The workflows that `vincent workflow init` offers as a start."""

from collections.abc import Mapping
from pathlib import Path

_NAMES = (
    "implement-check-gate",
    "fix-until-green",
    "fan-out",
    "review",
    "best-of-n",
    "prove",
    "plan-and-split",
    "make-it-faster",
    "nightly-upkeep",
    "issue-to-pull-request",
    "keep-main-green",
)
# Read at the start, since a zipapp's unpacked cache may be deleted under a daemon.
_TEXTS = {name: Path(__file__).with_name(f"{name}.yaml").read_text("utf-8") for name in _NAMES}


def starters() -> Mapping[str, str]:
    """Each one's text by its name, the simplest first."""
    return _TEXTS
