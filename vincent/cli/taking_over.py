"""`task shell` and `task attach`, and giving the task back afterwards."""

from contextlib import suppress
from functools import partial

from vincent.cli import asking
from vincent.cli.console import Console
from vincent.cli.performing import perform
from vincent.client import taking_over
from vincent.client.api import Client
from vincent.client.table import Values
from vincent.client.views import needs


def _take_over(client: Client, console: Console, values: Values, *, agent: bool) -> int:
    task_id = values["id"]
    taken = taking_over.take_over(client, task_id, agent=agent)
    console.warn(taken["warnings"])
    console.note(taking_over.greeting(taken))
    task, code = taking_over.work_in(client, taken)
    if not (action := taking_over.way_back(task)):
        console.tell(needs.at_rest(task))
        return code
    with suppress(EOFError):
        if console.can_ask and (way := asking.hand_back(console, task_id, action)) is not None:
            return perform(f"task {action}", client, console, way | {"id": task_id})
    again = f"vincent task {action} {task_id}"
    console.note(
        f"Task {task_id} stays {task['state']}. Give it back with `{again}`, "
        "and add --done if you finished the step."
    )
    return code


shell, attach = partial(_take_over, agent=False), partial(_take_over, agent=True)
