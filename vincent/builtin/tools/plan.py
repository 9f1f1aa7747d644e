"""The `plan` tool."""

from collections.abc import Iterable

from vincent.builtin.documents import Json, record, typed
from vincent.builtin.history import Plan, Result
from vincent.builtin.tools.tool import Context, Tool

_DESCRIPTION = (
    "Set your task list, which the user sees. Use it for work of three or more steps, and update it as you "
    "go. Each call replaces the whole list. `finish` is refused while an item is pending or in_progress, so "
    "mark one that is no longer needed as dropped."
)
_ITEM = record(
    "title",
    "status",
    title=typed("string", minLength=1, maxLength=300),
    status=typed("string", enum=["pending", "in_progress", "done", "dropped"]),
)
_SCHEMA = record("items", items=typed("array", items=_ITEM, maxItems=50))


def open_items(context: Context) -> list[dict[str, str]]:
    return [it for it in context.history.plan if it["status"] in ("pending", "in_progress")]


def listed(items: Iterable[dict[str, str]]) -> str:
    return "\n".join(f"- {it['title']} ({it['status']})" for it in items)


def _plan(context: Context, given: Json) -> Result:
    items = [it | {"title": context.channel.fit_to_send(it["title"])} for it in given["items"]]
    context.history.add(Plan(items))
    nodes = {str(number): item for number, item in enumerate(items, 1)}
    cursor = next((number for number, item in nodes.items() if item["status"] == "in_progress"), None)
    context.channel.event("graph.update", nodes=nodes, cursor=cursor)
    return Result(f"The plan is saved. Open items: {len(open_items(context))} of {len(items)}.")


TOOL = Tool("plan", _DESCRIPTION, _SCHEMA, _plan)
