"""The order of the board's rows: what needs a person, then the groups, with lanes under their tasks."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from vincent.model.replies.tasks import TaskSummary
from vincent.model.states import SETTLED, State
from vincent.tui.cells import matcher

NEEDS_YOU = "Needs you"
_GROUP_KEYS: dict[str, Literal["project_name", "workflow", "state"]] = {
    "project": "project_name",
    "workflow": "workflow",
    "state": "state",
}
_URGENCY = (
    *(State.AWAITING_INPUT, State.AWAITING_GATE, State.BLOCKED),
    *(State.RUNNING, State.AWAITING_CHILDREN, State.QUEUED, State.PAUSED),
)
_RANKS: dict[str, int] = {state: rank for rank, state in enumerate(_URGENCY)}


@dataclass(frozen=True)
class Heading:
    name: str
    count: int


Row = Heading | tuple[TaskSummary, int]  # A task, and how deep it is nested.


def arrange(
    tasks: Iterable[TaskSummary],
    group_by: Sequence[str],
    query: str,
    *,
    lanes: bool,
    found: Collection[int] = (),
) -> list[Row]:
    """The board's rows, in order. A lane that needs a person is listed even when `lanes` are not.

    `found` are the tasks that the daemon's search gave for the query, which need not match it here.
    """
    matches = matcher(query)
    kept = {
        task["id"]: task for task in tasks if not query or task["id"] in found or matches(_searched(task))
    }
    urgent: list[TaskSummary] = []
    archived: list[TaskSummary] = []
    groups: dict[tuple[str, ...], list[TaskSummary]] = {}
    families: dict[int, list[TaskSummary]] = {}
    keys = [_GROUP_KEYS[name] for name in group_by]
    for task in sorted(kept.values(), key=lambda it: (_RANKS.get(it["state"], len(_RANKS)), -it["id"])):
        parent = task["parent_task_id"]
        if task.get("inbox"):
            urgent.append(task)
        elif task["state"] == State.ARCHIVED:
            archived.append(task)
        elif parent and not lanes:
            continue
        elif parent in kept:
            families.setdefault(parent, []).append(task)
        else:
            groups.setdefault(tuple([task[key] for key in keys]), []).append(task)

    def with_lanes(task: TaskSummary, depth: int) -> Iterator[Row]:
        yield task, depth
        for lane in sorted(families.get(task["id"], ()), key=lambda it: it["id"]):
            yield from with_lanes(lane, depth + 1)

    # Groups with work under way come before those that are all finished.
    names = list(groups) if group_by[:1] == ("state",) else sorted(groups)
    names.sort(key=lambda name: groups[name][0]["state"] in SETTLED)
    sections = [(" › ".join(name) or ("Others" if urgent else ""), groups[name]) for name in names]  # noqa: RUF001
    rows: list[Row] = []
    for heading, members in [(NEEDS_YOU, urgent), *sections, ("Archived", archived)]:
        if heading and members:
            rows.append(Heading(heading, len(members)))
        for task in members:
            rows += with_lanes(task, 0) if task["id"] in families else [(task, 0)]
    return rows


def _searched(task: TaskSummary) -> str:
    why = task["block_reason"] or task["queued_reason"] or task.get("outcome") or ""
    where = f"{task['project_name']} {task['workflow']} {task['step_name']}"
    return f"#{task['id']} {task['title']} {task['state']} {why} {where}"
