"""Fires one trigger once. A task, its firing and the time or the item that it uses up are one transaction."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from vincent.engine.scheduler.triggers import sources, task_outcomes
from vincent.engine.services import Services
from vincent.engine.tasks import creation, trigger_tasks
from vincent.engine.tasks.trigger_tasks import Item
from vincent.forges.errors import UnavailableError
from vincent.model.errors import ConflictError, InvalidError, StorageError, VincentError
from vincent.model.replies.triggers import FiringOutcome
from vincent.model.states import SETTLED
from vincent.model.task import TriggeredBy
from vincent.model.text import abridged
from vincent.model.triggers import Trigger, local_day
from vincent.process.interrupt import Interrupt
from vincent.store import events, triggers
from vincent.store.database import Reader, Transaction

_ON_TIME = 120.0  # The clock is looked at each minute, so a time later than this was slept through.
_LONGEST_REASON = 1000


class _DroppedError(Exception):
    """The trigger was changed or removed meanwhile, or the daemon is stopping."""


class Firer:
    def __init__(
        self, services: Services, trigger: Trigger, cancel: Callable[[int], None], interrupt: Interrupt
    ) -> None:
        self._services, self._store = services, services.store
        self._trigger, self._settings = trigger, trigger.settings
        self._cancel, self._interrupt = cancel, interrupt
        self._due: float | None = None  # None when a person asks, which leaves the schedule alone.
        self._recorded: list[int] = []

    def fire_by_hand(self) -> list[int]:
        try:
            self._fire()
        except _DroppedError:
            if not self._recorded:
                problem = f"the trigger {self._trigger.name} was changed or stopped while it fired; try again"
                raise ConflictError(problem, reason="interrupted") from None
        return self._recorded

    def fire_if_due(self, daemon_started_at: float) -> None:
        now, self._due = time.time(), self._trigger.due_at
        if self._due is None or self._due > now:
            return
        with suppress(_DroppedError):
            if self._settings.catch_up or self._due >= max(daemon_started_at, now - _ON_TIME):
                self._fire()
                return
            with self._store.write() as tx:
                self._require_unchanged(tx)
                self._record(tx, "missed", reason="the daemon was stopped or asleep, and catch_up is off")
                # A time that has only just come is not among the missed ones.
                after = max(daemon_started_at, now - _ON_TIME / 2)
                triggers.note(tx, self._trigger.id, due_at=self._settings.next_due(self._due, after))

    def finish_replacing(self) -> None:
        """Cancels the tasks that its newest one still waits for, as a firing that was cut off would have."""
        with self._store.read() as db:
            unfinished = triggers.unfinished_tasks(db, self._trigger.id)
            if len(unfinished) < 2 or any(_was_reopened(db, it.id) for it in unfinished[1:]):
                return
        newest = unfinished[0]
        # One that is older than an edit may have been queued under another `overlap`.
        if newest.waiting.for_dependencies and newest.created_at >= self._trigger.updated_at:
            self._cancel_up_to(newest.id - 1)

    def _fire(self) -> None:
        try:
            if self._settings.source == "schedule":
                self._fire_schedule()
            else:
                self._fire_items()
        except StorageError:
            raise
        except VincentError as error:
            self._fail(error)

    def _fire_schedule(self) -> None:
        with self._store.read() as db:
            unfinished = triggers.unfinished_tasks(db, self._trigger.id)
        overlap, last = self._settings.overlap, next(iter(unfinished), None)
        if last and overlap == "skip":
            with self._finishing() as tx:
                self._record(tx, "skipped", reason=f"task {last.id} is unfinished")
        elif self._is_at_its_limit():
            with self._finishing() as tx:
                self._record(tx, "held", reason=self._limit())
        else:
            # The new task exists before an old one is given up for it, and starts only after that.
            self._make(after=(last.id,) if last else ())
            if last and overlap == "replace":
                self._cancel_up_to(last.id)

    def _cancel_up_to(self, last_id: int) -> None:
        with self._store.read() as db:
            replaced = [it.id for it in triggers.unfinished_tasks(db, self._trigger.id) if it.id <= last_id]
        for task_id in replaced:
            with suppress(ConflictError):  # It has just finished.
                self._cancel(task_id)
                with self._store.write(sync=False) as tx:
                    task_outcomes.note_replaced(tx, task_id)

    def _fire_items(self) -> None:
        is_held = False
        for key, item in self._items():
            if is_held := self._is_at_its_limit():
                break
            self._make_for(key, item)
        with self._finishing() as tx:
            triggers.note(tx, self._trigger.id, failed_firings=0)
            if is_held:
                self._record(tx, "held", reason=f"{self._limit()}, so the rest wait")

    def _items(self) -> Iterator[tuple[str, Item]]:
        """Those that are to have a task, with their keys. Why an issue is not among them is recorded once."""
        if not self._settings.issues:
            yield from sources.lines(self._services, self._trigger, self._interrupt)
            return
        for key, issue, refusal in sources.issues(self._services, self._trigger, self._interrupt):
            if refusal:
                self._pass_over(key, issue, refusal)
            else:
                yield key, issue

    def _make_for(self, key: str, item: Item) -> None:
        try:
            self._make(key=key, item=item)
        except InvalidError:
            # An item that the workflow will not take must not hold up those after it for ever.
            self._check()
            try:
                self._check(item)
            except InvalidError as error:
                self._pass_over(key, item, str(error))
            else:
                raise

    def _make(self, *, key: str = "", item: Item | None = None, after: tuple[int, ...] = ()) -> None:
        trigger = self._trigger

        def record(tx: Transaction, task_id: int) -> None:
            self._require_unchanged(tx)
            now = time.time()
            made = triggers.get(tx, trigger.id).made_today(now) + 1
            triggers.note(tx, trigger.id, day=local_day(now), made_that_day=made, failed_firings=0)
            self._record(tx, "created", item=item, task_id=task_id)
            if key:
                triggers.finish_item(tx, trigger.id, key)
            else:
                self._advance(tx)

        request = replace(
            trigger_tasks.request(trigger.name, self._settings, trigger.task, item), after=after
        )
        origin = creation.FromTrigger(TriggeredBy(trigger.id, trigger.name), record)
        creation.create(self._services, request, None, trigger=origin)

    def _check(self, item: Item | None = None) -> None:
        trigger_tasks.check(self._services, self._trigger.name, self._settings, self._trigger.task, item)

    def _pass_over(self, key: str, item: Item, reason: str) -> None:
        with self._store.write(sync=False) as tx:
            self._require_unchanged(tx)
            self._record(tx, "skipped", item=item, reason=reason)
            triggers.finish_item(tx, self._trigger.id, key)

    def _fail(self, error: VincentError) -> None:
        """Records a failed firing. An outage of the forge does not count against the trigger."""
        reason = abridged(str(error), _LONGEST_REASON)
        with self._finishing() as tx:
            self._record(tx, "failed", reason=reason)
            if not (isinstance(error, UnavailableError) and error.may_pass):
                failed = triggers.get(tx, self._trigger.id).failed_firings + 1
                triggers.note(tx, self._trigger.id, failed_firings=failed)
                triggers.pause_if_failing(tx, self._trigger.id, reason)

    def _is_at_its_limit(self) -> bool:
        with self._store.read() as db:
            return triggers.get(db, self._trigger.id).made_today(time.time()) >= self._settings.max_per_day

    def _limit(self) -> str:
        return f"max_per_day is {self._settings.max_per_day}, and today has had that many"

    @contextmanager
    def _finishing(self) -> Iterator[Transaction]:
        """The transaction that ends the firing without a task."""
        with self._store.write(sync=False) as tx:
            self._require_unchanged(tx)
            self._advance(tx)
            yield tx

    def _advance(self, tx: Transaction) -> None:
        """Uses up every time that has come, so that missed ones fire once in all."""
        if self._due is not None:
            triggers.note(tx, self._trigger.id, due_at=self._settings.next_due(self._due, time.time()))

    def _require_unchanged(self, tx: Transaction) -> None:
        now = triggers.find(tx, self._trigger.id)
        if self._interrupt.reason or now is None or now.revision != self._trigger.revision:
            raise _DroppedError

    def _record(
        self,
        tx: Transaction,
        outcome: FiringOutcome,
        *,
        reason: str | None = None,
        item: Item | None = None,
        task_id: int | None = None,
    ) -> None:
        about = None if item is None else trigger_tasks.label(item)
        reason = reason and abridged(reason, _LONGEST_REASON)
        self._recorded.append(
            triggers.add_firing(
                tx, self._trigger, outcome, self._due, reason=reason, item=about, task_id=task_id
            )
        )


def _was_reopened(db: Reader, task_id: int) -> bool:
    moves = events.of_type(db, task_id, "task.state_changed")
    return any(json.loads(it.payload)["from"] in SETTLED for it in moves)
