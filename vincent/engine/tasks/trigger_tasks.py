"""Makes the request for one of a trigger's tasks: the trigger's body, with the issue or the line in it."""

from collections.abc import Mapping
from dataclasses import replace

from vincent.engine.services import Services
from vincent.engine.tasks import creation
from vincent.engine.tasks.requests import TaskRequest
from vincent.model import shapes
from vincent.model.errors import InvalidError
from vincent.model.records import Issue
from vincent.model.text import one_line
from vincent.model.triggers import TriggerSettings
from vincent.model.units import KIB

Item = Issue | str

LONGEST_LINE = 4 * KIB
_ITEM_IN_A_TITLE = 200
_FILLED_IN = {"schedule": (), "command": ("item",), "issues": ("issue", "labels", "assignee", "milestone")}


def request(
    name: str, settings: TriggerSettings, body: Mapping[str, object], item: Item | None = None
) -> TaskRequest:
    """`name` is the trigger's, and is the title of a task that has no other."""
    wanted = shapes.require(TaskRequest, {"restricted": settings.source == "issues", **body})
    title = wanted.title.strip()
    if isinstance(item, Issue):  # With no title, the task takes the issue's.
        return replace(wanted, issue=item.number, title=title and _titled(title, label(item)))
    if item is None:
        from_forge = wanted.issue or wanted.github_issue or wanted.github_pull
        return replace(wanted, title=title or ("" if from_forge else name))
    if len(item.encode()) > LONGEST_LINE:
        raise InvalidError(f"the line is longer than {LONGEST_LINE} bytes")
    told = f"\n\nThe item: {item}"
    run = wanted.run
    return replace(
        wanted,
        title=_titled(title or name, label(item)),
        description=f"{wanted.description or ''}{told * (label(item) != item)}".strip() or None,
        run=replace(run, prompt=run.prompt + told) if run and run.prompt.strip() else run,
        fields={**wanted.fields, "item": item},
        env={**wanted.env, "VINCENT_ITEM": item},
    )


def check(
    services: Services,
    name: str,
    settings: TriggerSettings,
    body: Mapping[str, object],
    item: Item | None = None,
) -> list[str]:
    """Refuses a body that could make no task, or none for this item. Gives the warnings about it."""
    return creation.check(
        services,
        request(name, settings, body, item),
        item if isinstance(item, Issue) else None,
        filled_later=_FILLED_IN[settings.source] if item is None else (),
    )


def label(item: Item) -> str:
    """The item in a few words."""
    return one_line(f"#{item.number} {item.title}" if isinstance(item, Issue) else item, _ITEM_IN_A_TITLE)


def _titled(title: str, about: str) -> str:
    return f"{one_line(title, KIB - _ITEM_IN_A_TITLE - 2)}: {about}"
