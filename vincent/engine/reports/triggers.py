"""Triggers and their firings as the API shows them."""

import time

from vincent.model.replies.triggers import FiringReply, TriggerDetail, TriggerReply
from vincent.model.triggers import Firing, Trigger
from vincent.model.units import timestamp
from vincent.store import projects, triggers, upkeep
from vincent.store.database import Reader

_NEXT_TIMES = 5


def summary(db: Reader, trigger: Trigger) -> TriggerReply:
    settings = trigger.settings
    return {
        "id": trigger.id,
        "name": trigger.name,
        "project_id": trigger.project_id,
        "project_name": projects.get(db, trigger.project_id).name,
        "source": settings.source,
        "cron": settings.cron,
        "timezone": settings.timezone,
        "every": str(settings.every) if settings.every else None,
        "issues": {"label": settings.issues.label} if settings.issues else None,
        "command": settings.command,
        "catch_up": settings.catch_up,
        "overlap": settings.overlap,
        "max_per_day": settings.max_per_day,
        "enabled": trigger.enabled,
        "paused_because": trigger.paused_because,
        "failures": max(trigger.failed_firings, trigger.failed_tasks),
        "made_today": trigger.made_today(time.time()),
        "waiting": triggers.count_waiting(db, trigger.id),
        "next_at": None if trigger.due_at is None else timestamp(trigger.due_at),
        "last_firing": next((firing(db, it) for it in triggers.firings(db, trigger.id, 1)), None),
        "created_at": trigger.created_at,
        "updated_at": trigger.updated_at,
    }


def detail(db: Reader, trigger: Trigger) -> TriggerDetail:
    times = [] if trigger.due_at is None else [trigger.due_at]
    while 0 < len(times) < _NEXT_TIMES:
        times.append(trigger.settings.next_due(times[-1], time.time()))
    return {
        **summary(db, trigger),
        "task": {key: value for key, value in trigger.task.items() if key != "env"},
        "env_names": sorted(trigger.task.get("env", ())),
        "next_times": list(map(timestamp, times)),
        "firings": [firing(db, it) for it in triggers.firings(db, trigger.id)],
    }


def firing(db: Reader, it: Firing) -> FiringReply:
    return {
        "id": it.id,
        "outcome": it.outcome,
        "reason": it.reason,
        "item": it.item,
        "task_id": it.task_id,
        "task_state": upkeep.state_of(db, it.task_id) if it.task_id else None,
        "due_at": it.due_at,
        "first_at": it.first_at,
        "at": it.last_at,
        "times": it.times,
    }
