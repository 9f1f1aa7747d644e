"""The workflows that `vincent workflow init` offers as a start."""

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


def starters() -> dict[str, str]:
    """Each one's text by its name, the simplest first."""
    files = Path(__file__).parent
    return {name: files.joinpath(f"{name}.yaml").read_text(encoding="utf-8") for name in _NAMES}
