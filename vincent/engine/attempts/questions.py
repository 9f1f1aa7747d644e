"""Passes a running task's questions to a person one at a time, and their answers and steers back."""

import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from vincent.model.errors import ConflictError
from vincent.model.questions import Answer, PendingInput
from vincent.model.states import Action, Move, State
from vincent.process.interrupt import Interrupt
from vincent.store import steers, tasks
from vincent.store.database import Store, Transaction


@dataclass(eq=False)
class Question:
    asked: PendingInput
    timeout_seconds: float
    deadline: float = float("inf")  # Set when its turn comes.
    answer: Answer | None = None


class Questions:
    def __init__(self, store: Store, task_id: int, interrupt: Interrupt) -> None:
        self._store = store
        self._task_id = task_id
        self._interrupt = interrupt
        self._lock = threading.Lock()
        self._open: list[Question] = []
        self._listeners = 0
        self.steers_given = 0  # A listener looks in the store again when this has changed.

    def ask(self, question: Question) -> None:
        with self._lock, self._store.write() as tx:
            self._open.append(question)
            self._present(tx, self._open[0])

    def withdraw(self, unanswered: Collection[Question]) -> None:
        """Takes back the questions that an attempt leaves open as it ends."""
        with self._lock:
            shown = bool(self._open) and self._open[0] in unanswered
            self._open = [it for it in self._open if it not in unanswered]
            if shown:
                with self._store.write() as tx:
                    if tasks.state(tx, self._task_id) is State.AWAITING_INPUT:
                        tasks.move(tx, self._task_id, Move.WITHDRAW_QUESTION)
                    if self._open:
                        self._present(tx, self._open[0])
        self._interrupt.wake()

    def answer(self, answer: Answer) -> None:
        with self._lock:
            with self._store.write() as tx:
                tasks.move(tx, self._task_id, Action.ANSWER)
                if not self._open:
                    raise ConflictError("the agent has withdrawn its question", state=State.RUNNING)
                self._open[0].asked.check(answer)
                if len(self._open) > 1:
                    self._present(tx, self._open[1])
            self._open.pop(0).answer = answer
        self._interrupt.wake()

    def steer(self, text: str) -> bool:
        """Stores the text for the task's agents. True if one that is running will be given it."""
        with self.telling() as (tx, live):
            steers.add(tx, tasks.allowing(tx, self._task_id, Action.STEER).id, text)
        return live

    @contextmanager
    def telling(self) -> Iterator[tuple[Transaction, bool]]:
        """Opens a write that stores messages, and gives whether a running agent will hear them."""
        with self._lock:
            with self._store.write() as tx:
                yield tx, self._listeners > 0
            self.steers_given += 1
        self._interrupt.wake()

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Counts an agent that can be steered as running, for the length of the block."""
        with self._lock:
            self._listeners += 1
        try:
            yield
        finally:
            with self._lock:
                self._listeners -= 1

    def _present(self, tx: Transaction, question: Question) -> None:
        if tasks.state(tx, self._task_id) is State.RUNNING:
            tasks.move(tx, self._task_id, Move.ASK, pending_input=question.asked)
            question.deadline = time.monotonic() + question.timeout_seconds
