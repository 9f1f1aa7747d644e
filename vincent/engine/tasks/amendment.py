"""Changes a task's priority or its caps."""

from collections.abc import Collection
from dataclasses import dataclass

from vincent.model.errors import ConflictError, InvalidError
from vincent.model.rules import Count, Dollars
from vincent.model.states import State
from vincent.store import events, tasks
from vincent.store.database import Store

_CAPS = ("max_task_cost_usd", "max_task_tokens")


@dataclass(frozen=True)
class Amendment:
    priority: int | None = None
    max_task_cost_usd: Dollars | None = None
    max_task_tokens: Count | None = None


def amend(store: Store, task_id: int, amendment: Amendment, given: Collection[str]) -> None:
    """Applies the amendment. A cap that is `given` as null or 0 is removed."""
    caps = {key: getattr(amendment, key) or None for key in _CAPS if key in given}
    with store.write() as tx:
        task = tasks.get(tx, task_id)
        if amendment.priority is None and not caps:
            raise InvalidError(f"give priority, {' or '.join(_CAPS)}")
        if amendment.priority is not None and task.state not in (State.QUEUED, State.PAUSED):
            message = (
                f"task {task.id} is {task.state}, and only a queued or paused task's priority can change"
            )
            raise ConflictError(message, state=task.state)
        if amendment.priority not in (None, task.settings.priority):
            tasks.update(tx, task.id, priority=amendment.priority)
            events.append_for(
                tx,
                task,
                "task.priority_changed",
                {"priority": amendment.priority, "previous": task.settings.priority},
            )
        if caps:
            tasks.update(tx, task.id, **caps)
            events.append_for(tx, task, "task.budget_changed", dict(caps))
