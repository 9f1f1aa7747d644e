"""Times, money and counts, as short as a glance needs."""

from __future__ import annotations

import time
from datetime import datetime

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.client.api import Document


def epoch(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp()


def span_of_time(seconds: float) -> str:
    if seconds < 10:
        return f"{max(seconds, 0):.1f}s".replace(".0s", "s")
    for size, unit, smaller_size, smaller in (
        (86400, "d", 3600, "h"),
        (3600, "h", 60, "m"),
        (60, "m", 1, "s"),
    ):
        if seconds >= size:
            return f"{seconds // size:.0f}{unit}{seconds % size // smaller_size:02.0f}{smaller}"
    return f"{int(seconds)}s"


def elapsed(thing: Document) -> str:
    """Of a task or a step run."""
    if thing.get("duration_ms") is not None:
        return span_of_time(thing["duration_ms"] / 1000)
    if not thing["started_at"]:
        return ""
    end = epoch(thing["finished_at"]) if thing["finished_at"] else int(time.time())
    return span_of_time(end - epoch(thing["started_at"]))


def local_time(timestamp: str) -> str:
    """With the date, unless it is today."""
    moment = time.localtime(epoch(timestamp))
    return time.strftime("%H:%M:%S" if moment[:3] == time.localtime()[:3] else "%Y-%m-%d %H:%M", moment)


def money(usd: float) -> str:
    return f"${usd:.2f}" if usd >= 0.1 or not usd else f"${usd:.3f}" if usd >= 0.001 else "<$0.001"


def cost(thing: Document) -> str:
    """Of a task with its lanes, or of a step run. Use that has no price is never shown as free."""
    parts = [thing, thing.get("children") or {}]
    priced = [part["cost_usd"] for part in parts if part.get("cost_usd") is not None]
    partial = any(part.get("cost_partial") for part in parts)
    if not priced or (partial and not sum(priced)):
        return "unpriced" if partial else ""
    return money(sum(priced)) + ("+" if partial else "")


def tokens(thing: Document) -> str:
    used = (thing["input_tokens"], thing["output_tokens"])
    return f"{used[0]:,} in, {used[1]:,} out" if any(used) else ""


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
