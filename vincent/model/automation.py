"""The records of work that goes on by itself: waits, pokes, a machine's visits and a metric's samples."""

from dataclasses import dataclass
from typing import Literal

from vincent.model.evidence import Invocation

Goal = Literal["min", "max"]
Level = Literal["info", "warn", "error"]


@dataclass(frozen=True)
class Poll:
    """The command that a wait runs again and again."""

    command: Invocation
    every: float
    step_id: str
    workflow: str


@dataclass(frozen=True)
class Polled:
    """How a wait's latest poll ended."""

    exit_code: int | None = None  # None if it ran out of time, or could not start.
    stdout: str = ""
    cut: bool = False  # That is only the end of it.
    said: str = ""  # Its last words on either stream, or why it has none.
    unavailable: bool = False  # Its runner is.


@dataclass(frozen=True)
class Wait:
    """A `wait` step that has begun. A task has at most one. Its moments are seconds since the epoch."""

    id: int  # The task's.
    attempt: str  # Which attempt at which step it is.
    began: float
    ends: float | None
    gives_up: float | None
    by_the_clock: bool  # It ends at a time of day, and not after a length of time.
    poll: Poll | None
    next_poll: float | None
    polls: int
    polled: Polled | None
    marker: str | None  # Set while a poll's processes may be alive.

    @property
    def due(self) -> float | None:
        return min((it for it in (self.ends, self.gives_up) if it is not None), default=None)


@dataclass(frozen=True)
class Poke:
    id: int
    message: str
    data: str | None  # JSON.


@dataclass(frozen=True)
class Visit:
    """One stay of a machine in one state. Closing it with a `goto` is a transition."""

    id: int
    number: int  # Counted through the task. The visit's step runs carry it.
    step_index: int
    machine: str
    state: str
    seq: int  # How many transitions the machine had made when it began.
    counted: int  # How many of those count against `max_transitions`. A person's retry starts again at 0.
    entered_at: str
    label: str | None  # How it ended. None while it is open.
    goto: str | None
    detail: str


@dataclass(frozen=True)
class Sample:
    """What a loop with a metric made of one pass. Pass 0 is the files before the first."""

    iteration: int
    value: float | None = None  # The median of `values`. None if the pass failed before it had one.
    values: tuple[float, ...] = ()
    unit: str = ""  # That of the first sample, to which later ones are converted.
    kept: bool = False
    why: str = ""
    tried: str = ""  # The end of what its agent said.
    suspect: tuple[str, ...] = ()  # The files that it changed and that the command names.
    commit: str = ""  # That of the best files after this pass.
    checkpoint: str = ""  # What keeps the files of a pass that was undone.
