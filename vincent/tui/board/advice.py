"""Where the board speaks in sentences: how to begin, and what a task wants of the user."""

from vincent.client.commands import BY_PATH, COMMANDS
from vincent.client.editing import editable_key
from vincent.client.views import board, figures, task_state
from vincent.client.views.lines import BAD, BOLD, DIM, Span, paragraph
from vincent.model.reasons import Reason
from vincent.model.replies.tasks import TaskDetail, TaskSummary
from vincent.tui.bindings import hint, hints
from vincent.tui.canvas import Canvas
from vincent.tui.cells import all_wrapped, dotted, length
from vincent.tui.daemon_state import DaemonState
from vincent.tui.performing import is_prominent


def draw_welcome(canvas: Canvas, daemon: DaemonState) -> None:
    if not daemon.loaded:
        said = paragraph(daemon.trouble, BAD) if daemon.trouble else paragraph("Waiting for the daemon…", DIM)
        canvas.put_centred(all_wrapped(said, canvas.width))
        return
    canvas.put_centred(
        [
            [Span("No tasks yet.", BOLD)],
            [],
            hint(BY_PATH["task add"].key, " makes one"),
            hint("2", " adds a repository to work on"),
            hint("?", " lists every key"),
            [],
            [Span("Or from a shell, in any repository:", DIM)],
            [Span('vincent run "add a --json flag" --check "pytest -q"')],
        ]
    )


def draw_summary(canvas: Canvas, task: TaskSummary) -> None:
    """Draws an opened task's summary, in place of the table."""
    others = (task_state.progress(task), figures.elapsed(task), figures.cost(task))
    shown = [[it] for it in (task_state.state(task), *map(Span, others)) if it.text]
    # The last facts give way, so that the title keeps some room.
    while length(right := dotted(shown)) > canvas.width * 3 // 5 and len(shown) > 1:
        shown.pop()
    name = [Span(f"Task {task['id']}  ", DIM), Span(task["title"], BOLD)]
    left, rest = canvas.beside(max(canvas.width - length(right) - 2, canvas.width // 3))
    left.put(0, name)
    rest.put_right(0, right)
    canvas.keep_time(task)


def draw_need(canvas: Canvas, task: TaskDetail) -> Canvas:
    """Draws what the task needs, with the keys that meet it, under the output.

    Gives the rows that are left.
    """
    if not (said := board.need(task)):
        return canvas
    room = max(canvas.height // 2 - 1, 2)
    rows = all_wrapped(said[: room + 1], canvas.width - 2)
    rows, more = rows[:room], [("t", "more")] if len(rows) > room else []
    keys = all_wrapped([hints(*_remedies(task), *more)], canvas.width - 2)
    rest, strip = canvas.above(-len(rows) - len(keys) - 1)
    strip.inset().put_all([[Span("─" * (strip.width - 2), DIM)], *rows, *keys])
    return rest


def _remedies(task: TaskDetail) -> list[tuple[str, str]]:
    if task["state"] == "awaiting_children":
        return [("!", "goes there")]
    offered = (it for it in COMMANDS if it.key and it.action in task["available_actions"])
    keys = [(it.key, it.action) for it in offered if not it.confirm and is_prominent(it, task["state"])]
    editable = editable_key(task)
    extra = {"awaiting_gate": [("d", "see the diff")], "blocked": [("E", "edit and retry")] * bool(editable)}
    if task["block_reason"] == Reason.REVIEW_BLOCKED:
        keys.insert(0, ("d", "findings"))
    revise = [(BY_PATH["task revise"].key, "revise")] * (task["state"] in extra and "ask" not in task)
    return keys + extra.get(task["state"], []) + revise
