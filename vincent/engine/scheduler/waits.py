"""Keeps each stored wait at its length when the wall clock is set back."""

import time

from vincent.store import queue, quotas, tasks, waits
from vincent.store.database import Transaction

_FEW = 100
_SURVEY_EVERY = 5.0  # Seconds. While the clock runs true, looking at many waits more often gains nothing.
_DRIFT = 1.0  # Stored moments are whole seconds, so less than this is no sign of anything.


class Deadlines:
    """Times waits on the monotonic clock too, and rewrites those that the wall clock would make longer.

    After a restart only the row is known, and a wait has at most what was left when that was written.
    """

    def __init__(self) -> None:
        self._deadlines: dict[tuple[int | str, float], float] = {}
        self._surveyed: tuple[float, float] | None = None  # When, on the wall clock and on the monotonic one.

    def keep_lengths(self, tx: Transaction, now: float) -> None:
        ticks = time.monotonic()
        if self._surveyed:
            on_the_wall, really = now - self._surveyed[0], ticks - self._surveyed[1]
            if really < _SURVEY_EVERY and abs(on_the_wall - really) < _DRIFT and len(self._deadlines) > _FEW:
                return
        known, self._deadlines, self._surveyed = self._deadlines, {}, (now, ticks)

        def corrected(owner: int | str, written: float, until: float) -> float:
            left = until - max(now, written)
            left = min(left, known.get((owner, until), ticks + left) - ticks)
            if now + left < until - _DRIFT:
                until = now + left
            self._deadlines[owner, until] = ticks + left
            return until

        for task_id, written, until in queue.waits(tx, now):
            if (due := corrected(task_id, written, until)) != until:
                tasks.update(tx, task_id, admit_not_before=due)
                waits.shift(tx, task_id, due - until)
        for agent, written, until in quotas.waits(tx, now):
            if (due := corrected(agent, written, until)) != until:
                quotas.move_reset(tx, agent, due)
