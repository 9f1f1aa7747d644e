"""`task retry`, `edit` and `revise`, which may open an editor, and the commands for several findings."""

from vincent.cli import drafting
from vincent.cli.console import Console
from vincent.cli.performing import perform
from vincent.cli.viewing import follow
from vincent.cli.watching import exit_code
from vincent.client.api import Client
from vincent.client.commands import BY_PATH
from vincent.client.editing import edited_step, edited_text
from vincent.client.runs import every_run
from vincent.client.table import Values, given
from vincent.client.views import needs
from vincent.model.errors import VincentError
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


def revise(client: Client, console: Console, values: Values) -> int:
    command, before = BY_PATH["task revise"], client.task(values["id"])
    in_editor = not (values["text"] or values["all_open"]) and console.can_ask
    text = edited_text("changes.md") if in_editor else drafting.typed(values["text"])
    try:
        task = command.call(client, values | {"text": text})
    except VincentError:
        if text and (in_editor or values["text"] == "-"):  # It is in no shell's history.
            console.show_unsent(text)
        raise
    console.warn(task.get("warnings", ()))
    if not values["follow"]:
        console.answer(task, command.view(task, console.width))
        if exit_code(task) is None and not console.as_json:
            number = task["id"]
            console.note(f"Wait for it with `vincent task wait {number}`.")
            console.note(f"`vincent task diff {number} --since-review` then shows what is new.")
        return 0
    console.tell(command.view(task, console.width))
    task = follow(client, console, task["id"], seen=every_run(before))
    console.answer(task, [[], *needs.at_rest(task)])
    return exit_code(task) or 0


def fix(client: Client, console: Console, values: Values) -> int:
    if len(values["finding_ids"]) > 1:
        return perform("task revise", client, console, values)
    return perform("finding fix", client, console, values | {"finding_id": values["finding_ids"][0]})


def resolve(client: Client, console: Console, values: Values) -> int:
    each = (values | {"finding_id": it} for it in values["finding_ids"])
    return max(perform("finding resolve", client, console, it) for it in each)
