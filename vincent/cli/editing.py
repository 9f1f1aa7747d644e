"""`task retry`, which may first open the step in an editor."""

from __future__ import annotations

from vincent.cli.console import Console
from vincent.cli.performing import perform, shared
from vincent.client.api import Client
from vincent.client.editing import edited_step
from vincent.client.views.lines import paragraph

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.client.table import Values


def retry(client: Client, console: Console, values: Values) -> int:
    command = shared("task retry")
    if not values["edit"]:
        return perform(command, client, console, values)
    worst = 0
    for task_id in values["ids"]:
        override = edited_step(client.task(task_id))
        code = perform(command, client, console, values | override | {"ids": [task_id]})
        for text in override.values() if code else ():
            console.note("What you wrote:")
            console.tell(paragraph(text))
        worst = max(worst, code)
    return worst
