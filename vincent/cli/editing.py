"""`task retry` and `task edit`, which may first open an editor."""

from vincent.cli.console import Console
from vincent.cli.performing import perform
from vincent.client.api import Client
from vincent.client.editing import edited_step, edited_text
from vincent.client.table import Values, given
from vincent.model.text import heading_and_rest, whole_request


def retry(client: Client, console: Console, values: Values) -> int:
    if not values["edit"]:
        return perform("task retry", client, console, values)
    worst = 0
    for task_id in values["ids"]:
        override = edited_step(client.task(task_id))
        code = perform("task retry", client, console, values | override | {"ids": [task_id]})
        for text in override.values() if code else ():
            console.show_unsent(text)
        worst = max(worst, code)
    return worst


def edit(client: Client, console: Console, values: Values) -> int:
    if given(values, "title", "description", "fields") or not console.can_ask:
        return perform("task edit", client, console, values)
    task = client.task(values["id"])
    if task["started_at"]:  # The daemon's refusal says what to do, before anything is typed in vain.
        return perform("task edit", client, console, values | {"title": task["title"]})
    text = edited_text("task.md", whole_request(task["title"], task["description"]))
    title, description = heading_and_rest(text)
    if code := perform("task edit", client, console, values | {"title": title, "description": description}):
        console.show_unsent(text)
    return code
