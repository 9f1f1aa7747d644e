"""The cap on what all tasks together may cost in one day, by local time."""

import time
from datetime import date, timedelta

from vincent.engine.tasks.budget import NOTHING
from vincent.model.units import timestamp
from vincent.settings.config import Config
from vincent.store import spending
from vincent.store.database import Reader


def is_spent(db: Reader, config: Config) -> bool:
    cap = config.max_daily_cost_usd
    return cap > 0 and spending.cost_since(db, timestamp(_midnight(0))) >= cap - NOTHING


def renews_at() -> float:
    return _midnight(1)


def _midnight(days_on: int) -> float:
    return time.mktime((date.fromtimestamp(time.time()) + timedelta(days_on)).timetuple())
