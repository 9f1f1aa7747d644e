"""Watches one of an attempt's processes for its timeout, its transcript's limit and the task's end."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from vincent.engine.attempts import runner_choice
from vincent.engine.attempts.attempt import Attempt
from vincent.engine.attempts.retries import group_overran
from vincent.engine.halts import Requeue
from vincent.engine.recording import Recording
from vincent.model.errors import ReasonedError, StorageError
from vincent.model.reasons import Reason
from vincent.model.text import last_bytes
from vincent.model.units import Duration
from vincent.process import census
from vincent.process.child import Child, Stream
from vincent.process.interrupt import GRACE, Clock
from vincent.process.process_tree import NOTICE_SECONDS
from vincent.process.runners.launch import Launch, UnavailableError


@dataclass(frozen=True)
class Notice:
    """A way to ask a process to stop, which is tried before any signal."""

    give: Callable[[], bool]  # Whether it was asked.
    heeded: Callable[[], bool]


class Watch:
    def __init__(self, attempt: Attempt, child: Child, recording: Recording, clock: Clock) -> None:
        self.child = child
        self._attempt = attempt
        self._recording = recording
        self._clock = clock

    @property
    def running(self) -> bool:
        return self.child.exit_code is None

    def pump(self, seconds: float = float("inf")) -> None:
        """Waits up to `seconds` for something to happen. Raises what should end the process."""
        place, left = self._attempt.place, self._clock.remaining()
        group_left = place.group_clock.remaining() if place.group_clock else float("inf")
        if self._attempt.job.interrupt.reason:
            raise Requeue
        _check_transcript(self._attempt)
        if left <= 0:
            subject = "its check" if self._recording.phase == "check" else "it"
            raise ReasonedError(
                Reason.TIMEOUT, f"{subject} ran past its timeout of {Duration(self._clock.allowed)}"
            )
        if group_left <= 0:
            raise ReasonedError(Reason.TIMEOUT, group_overran(place))
        self.child.pump(min(seconds, left, group_left, self._recording.show_stalled()))


class _Admission:
    """Waits for the line on stderr that says that the process has begun. In a queue, the clocks stand."""

    def __init__(self, attempt: Attempt, launch: Launch, recording: Recording, clock: Clock) -> None:
        self.admitted = not launch.admission
        self._launch = launch
        self._recording = recording
        self._clocks = [it for it in (clock, attempt.place.group_clock) if it]
        self._interrupt = attempt.job.interrupt
        self._holds = ExitStack()
        self.unfinished = b""

    def waiting(self) -> ExitStack:
        if self._launch.queues:
            # The members of its group sleep with no deadline while the group's clock stands.
            self._holds.callback(self._interrupt.wake)
            for clock in self._clocks:
                clock.hold()
                self._holds.callback(clock.release)
        return self._holds

    def take(self, stream: Stream, data: bytes) -> None:
        if stream == "stderr" and not self.admitted:
            before, found, after = (self.unfinished + data).partition(self._launch.admission)
            if found:
                self.admitted, data = True, before + after
                self._holds.close()
            else:
                lines, newline, self.unfinished = before.rpartition(b"\n")
                data = lines + newline
        self._recording.take(stream, data)


@contextmanager
def watching(
    attempt: Attempt,
    argv: Sequence[str],
    env: Mapping[str, str],
    recording: Recording,
    clock: Clock,
    *,
    missing: Reason,
    stdin: bool = False,
    notice: Notice | None = None,
) -> Iterator[Watch]:
    """Starts a process for the block to watch.

    If it still runs when the block ends, it is stopped, along with whatever it started.
    """
    job = attempt.job
    if not job.worktree.path.is_dir():
        raise ReasonedError(Reason.WORKTREE_MISSING, f"{job.worktree.path} has been removed")
    chosen = runner_choice.choose(attempt, argv[0], env, missing)
    launch, argv = chosen.launch, [*chosen.launch.prefix, *argv]
    if chosen.runner:  # Stored first, so that recovery knows whom to ask.
        attempt.update(sync=launch.queues, runner=chosen.runner)
    if attempt.config.debug:
        limits = {"timeout": str(Duration(clock.allowed)), "max_bytes": attempt.transcript.max_bytes}
        attempt.transcript.note("debug", argv=argv, cwd=str(job.worktree.path), **limits)
    admission = _Admission(attempt, launch, recording, clock)
    try:
        child = Child(argv, job.worktree.path, chosen.env, admission.take, stdin=stdin)
    except OSError as error:
        reason = Reason.RUNNER_UNAVAILABLE if chosen.runner else missing
        raise ReasonedError(reason, f"cannot start {argv[0]}: {error.strerror}") from error
    with child, job.interrupt.waking(child.wake), admission.waiting(), ExitStack() as held_signals:
        try:
            if notice:
                held_signals.enter_context(job.processes.holding_signals(attempt.run_id))
            started = census.started(child.pid) or ""
            job.processes.adopt(child.pid, started, attempt.run_id)
            attempt.update(pid=child.pid, pid_started=started)
            yield Watch(attempt, child, recording, clock)
        finally:
            attempt.outcome.exit_codes[recording.phase] = -1 if child.exit_code is None else child.exit_code
            if (outlasted := child.exit_code is None) and notice:
                _ask_to_stop(child, notice)
            held_signals.close()
            if child.exit_code is not None and child.left_survivors():
                job.processes.adopt_session(child.pid, attempt.run_id)
            if outlasted:
                _stop(attempt, child)
            if attempt.outcome.exit_codes[recording.phase]:
                launch.end()
            recording.finish()
    if job.interrupt.reason:  # An exit 0 may be the answer to our own TERM, sent by another thread.
        raise Requeue
    _check_transcript(attempt)
    if not admission.admitted:
        said = f"{recording.both.text}\n{admission.unfinished.decode(errors='replace')}".strip()
        said = last_bytes(said, 2000) or f"it exited with status {child.exit_code}"
        raise UnavailableError(f"the runner {chosen.runner!r} never started it: {said}")


def _check_transcript(attempt: Attempt) -> None:
    if attempt.transcript.over_limit:
        message = f"its output passed transcript_max_bytes ({attempt.transcript.max_bytes})"
        raise ReasonedError(Reason.TRANSCRIPT_LIMIT, message)


def _ask_to_stop(child: Child, notice: Notice) -> None:
    deadline = time.monotonic() + NOTICE_SECONDS
    with suppress(ReasonedError, StorageError):  # The attempt is already ending, for a reason of its own.
        if notice.give():
            while child.exit_code is None and not notice.heeded() and time.monotonic() < deadline:
                child.pump(deadline - time.monotonic())


def _stop(attempt: Attempt, child: Child) -> None:
    def keep_reading(seconds: float) -> None:
        """Reads the output while we wait, since a process that is blocked on a full pipe cannot tidy up."""
        with suppress(StorageError):
            child.pump(seconds)

    reason = attempt.job.interrupt.reason
    attempt.job.processes.stop(GRACE[reason], None if reason else attempt.run_id, keep_reading)
    keep_reading(0)
