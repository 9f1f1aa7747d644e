"""The names that templates can use, as a tree that references are checked against."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Keyed:
    """A mapping whose keys the user chooses."""

    value: Form


@dataclass(frozen=True)
class Listed:
    """A list of text."""


# A mapping here is a record with exactly those attributes; None is a plain value.
Form = Mapping[str, "Form"] | Keyed | Listed | None
Vocabulary = Mapping[str, Form]


def _plain(names: str) -> dict[str, Form]:
    return dict.fromkeys(names.split())


_PROJECT = _plain("name path default_branch")
ANYTHING = Keyed(None)  # A value of which only a run can tell the form.
STEP_OUTPUT = Keyed(ANYTHING)
STEP_RESULTS = Keyed(_plain("status result exit_code reason") | {"output": STEP_OUTPUT})

FOR_STEPS: Vocabulary = {
    "task": _plain("id title description base_branch branch_name") | {"fields": Keyed(None)},
    "project": _PROJECT,
    "workflow": _plain("name description"),
    "worktree": _plain("path"),
    "host": _plain("os arch"),
    "step": _plain("id name index attempt"),
    "steps": STEP_RESULTS,
    "loop": _plain("index item first last"),
    "lane": _plain("id index item"),
    "metric": _plain("goal target baseline best") | {"history": ANYTHING},
    "last_failure": _plain("reason output"),
    "conflicts": Listed(),
    "issue": _plain("number title body url state author assignee milestone") | {"labels": Listed()},
}

FOR_BRANCHES: Vocabulary = _plain("id title slug base_branch") | {"fields": Keyed(None), "project": _PROJECT}
