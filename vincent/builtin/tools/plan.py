"""The `plan` tool."""

from vincent.builtin.context import Context
from vincent.builtin.documents import Json, record, typed
from vincent.builtin.history import Plan, Result
from vincent.builtin.tools.tool import tool

_TITLE = typed("string", minLength=1, maxLength=300)
_STATUS = typed("string", enum=["pending", "in_progress", "done", "dropped"])


@tool(
    "Set your task list, which the user sees. Use it for work of three or more steps, and update it as you "
    "go. Each call replaces the whole list. `finish` is refused while an item is pending or in_progress, so "
    "mark one that is no longer needed as dropped.",
    items=typed("array", items=record("title", "status", title=_TITLE, status=_STATUS), maxItems=50),
)
def plan(context: Context, items: list[Json]) -> Result:
    items = [it | {"title": context.channel.fit_to_send(it["title"])} for it in items]
    context.history.add(Plan(items))
    nodes = {str(number): item for number, item in enumerate(items, 1)}
    cursor = next((number for number, item in nodes.items() if item["status"] == "in_progress"), None)
    context.channel.event("graph.update", nodes=nodes, cursor=cursor)
    return Result(f"The plan is saved. Open items: {len(still_open(items))} of {len(items)}.")


def still_open(items: list[Json]) -> list[Json]:
    return [it for it in items if it["status"] in ("pending", "in_progress")]


def listed(items: list[Json]) -> str:
    return "\n".join(f"- {it['title']} ({it['status']})" for it in items)
