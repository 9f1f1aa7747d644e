"""Reads the `until` of a wait."""

import re
from datetime import datetime

from vincent.model.cron import Cron, time_zone

_FORMS = "a cron expression such as '0 9 * * mon', a time such as 09:00, or one such as 2027-01-04 09:00"


def due_time(until: str, zone: str | None, now: float) -> float:
    """When a wait that begins `now` ends, in seconds since the epoch. Raises ValueError with the cause."""
    until = until.strip()
    if clock := re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])", until):
        until = f"{clock[2]} {clock[1]} * * *"
    if until.startswith("@") or len(until.split()) > 2:
        return Cron.parse(until).next_after(now, zone)
    try:
        moment = datetime.fromisoformat(until)
        if zone and not moment.tzinfo:
            moment = moment.replace(tzinfo=time_zone(zone))
        return moment.timestamp()
    except (ValueError, OverflowError):
        raise ValueError(f"must be {_FORMS}, not {until[:80]!r}") from None
