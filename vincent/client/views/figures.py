"""Times, money, sizes and counts, as short as a glance needs."""

from __future__ import annotations

import time
from datetime import datetime
from itertools import pairwise

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.receipt import Cost
    from vincent.model.replies.review import CandidateReply
    from vincent.model.replies.tasks import StepRunReply, TaskSummary


def epoch(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp()


def span_of_time(seconds: float) -> str:
    if seconds < 10:
        return f"{max(seconds, 0):.1f}s".replace(".0s", "s")
    for (size, unit), (smaller_size, smaller) in pairwise(((86400, "d"), (3600, "h"), (60, "m"), (1, "s"))):
        if seconds >= size:
            return f"{seconds // size:.0f}{unit}{seconds % size // smaller_size:02.0f}{smaller}"
    return f"{int(seconds)}s"


def elapsed(thing: TaskSummary | StepRunReply) -> str:
    """How long an attempt took, or how long a task has worked."""
    if isinstance(measured := thing.get("duration_ms"), int):
        return span_of_time(measured / 1000)
    if not thing["started_at"]:
        return ""
    if isinstance(worked := thing.get("worked_ms"), int):
        running = time.time() - epoch(since) if isinstance(since := thing.get("working_since"), str) else 0
        return span_of_time(int(worked / 1000 + running) if running else worked / 1000)
    end = epoch(thing["finished_at"]) if thing["finished_at"] else int(time.time())
    return span_of_time(end - epoch(thing["started_at"]))


def local_time(timestamp: str) -> str:
    """A moment in local time, with the date unless it is today."""
    moment = time.localtime(epoch(timestamp))
    return time.strftime("%H:%M:%S" if moment[:3] == time.localtime()[:3] else "%Y-%m-%d %H:%M", moment)


def money(usd: float) -> str:
    return f"${usd:.2f}" if usd >= 0.1 or not usd else f"${usd:.3f}" if usd >= 0.001 else "<$0.001"


def cost(thing: TaskSummary | StepRunReply | CandidateReply) -> str:
    """A task's cost, which includes that of its lanes."""
    parts = (thing, thing["children"]) if "children" in thing else (thing,)
    priced = [usd for part in parts if (usd := part["cost_usd"]) is not None]
    return price(sum(priced) if priced else None, partial=any(part.get("cost_partial") for part in parts))


def price(usd: float | None, *, partial: bool) -> str:
    """A price in dollars. `partial` says that some use has no price, and such use is never shown as free."""
    if usd is None or (partial and not usd):
        return "unpriced" if partial else ""
    return money(usd) + ("+" if partial else "")


def tokens(thing: TaskSummary | Cost) -> str:
    used = (thing["input_tokens"], thing["output_tokens"])
    return f"{used[0]:,} in, {used[1]:,} out" if any(used) else ""


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def size(count: float) -> str:
    """Bytes, in the units that config.yaml takes."""
    for unit in ("B", "KB", "MB", "GB"):
        if count < 1000:
            return f"{count:.{1 if count < 10 and unit != 'B' else 0}f} {unit}"
        count /= 1024
    return f"{count:.1f} TB"
