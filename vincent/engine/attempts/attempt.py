"""Opens and closes one attempt at a step: its row and its transcript."""

import time
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field

from vincent.engine.attempts.disk_wait import retry_until_there_is_room
from vincent.engine.attempts.job import Job
from vincent.engine.halts import Halt, Requeue
from vincent.engine.services import Output
from vincent.engine.tasks.history import Place, row_for
from vincent.engine.workspace.transactions import require_settled
from vincent.model.errors import ReasonedError, StorageError
from vincent.model.reasons import OWN_FAILURES, RETRYABLE, QueuedReason, Reason
from vincent.model.records import AgentChoice, StepRun
from vincent.model.states import RunState
from vincent.model.text import last_bytes
from vincent.model.units import KIB
from vincent.process.transcript import Transcript
from vincent.store import events, steers, step_runs
from vincent.store.table import encode
from vincent.workflow.schema import AgentStep, BaseStep, ProcessStep
from vincent.workflow.templates.errors import TemplateError
from vincent.workflow.templates.template import template

SUMMARY_BYTES = 4 * KIB


@dataclass
class Outcome:
    """What a step has to show so far. It is stored however the attempt ends."""

    result: str = ""
    result_cut: bool = False
    output: str = ""  # The tail of the last process's output, which a retry is shown.
    summary: str = ""
    typed: object = None  # What `steps.<id>.output` gives.
    exit_codes: dict[str, int] = field(default_factory=dict)  # By phase.
    input_wait: float = 0.0


class Attempt:
    run_id: int
    transcript: Transcript

    def __init__(
        self, job: Job, step: BaseStep, place: Place, last_try: bool, stands_on: str | None = None
    ) -> None:
        self.job = job
        self.step = step
        self.place = place
        self.config = job.services.config()  # An edit applies from the next attempt.
        self.number = job.next_attempt(step, place)
        self.context = job.context(step, place)
        self.outcome = Outcome()
        self.checkpointed = False
        self.stands_on = stands_on  # Set if the step's work is done already, so that only its check is left.
        self.steers: dict[int, str] = {}  # Those that its agent was given. They are dropped if it succeeds.
        self._last_try = last_try

    def render(self, source: str) -> str:
        return template(source).render(self.context)

    def update(self, *, sync: bool = False, **columns: object) -> None:
        with self.job.store.write(sync=sync) as tx:
            step_runs.update(tx, self.run_id, **columns)

    def new_steers(self) -> list[str]:
        if self.step.kind == "reviewer":  # They are for whoever does the work.
            return []
        with self.job.store.read() as db:
            pending = steers.pending(db, self.job.task.id)
        new = {key: text for key, text in pending.items() if key not in self.steers}
        self.steers |= new
        return list(new.values())

    def forget_steers(self, texts: Collection[str]) -> None:
        self.steers = {key: text for key, text in self.steers.items() if text not in texts}

    def say(self, *lines: str) -> None:
        """Writes vincent's own lines to the transcript, as if the step had printed them."""
        self.transcript.output("run", "stdout", lines)

    def warn(self, warning: str) -> None:
        self.transcript.note("warning", warning=warning)

    def note_start(self, choice: AgentChoice | None = None, **keys: object) -> None:
        about = {"task_id": self.job.task.id, "step_id": self.step.id, "attempt": self.number}
        self.transcript.note("step_started", **about, **vars(choice or AgentChoice()), **keys)

    @contextmanager
    def opened(
        self, protocol: str | None = None, *, notes_start: bool = True, **columns: object
    ) -> Iterator[None]:
        """Opens the attempt, and closes it with the outcome of the block.

        An expected error in the block fails the attempt, and goes no further.
        """
        require_settled(self.job.workspace)
        self._open(protocol, columns)
        with closing(self.transcript):
            if notes_start:
                self.note_start()
            try:
                yield
            except Halt as halt:
                if isinstance(halt, Requeue) and halt.waits_for:  # It has done what it can for now.
                    self.outcome.summary = f"waits for {halt.waits_for}"
                    self._close(RunState.STOPPED)
                    raise
                limited = isinstance(halt, Requeue) and halt.reason is QueuedReason.USAGE_LIMIT
                reason = Reason.USAGE_LIMIT if limited else self.job.interrupt.reason or Reason.INTERRUPTED
                self._close(RunState.INTERRUPTED, reason)
                raise
            except (ReasonedError, TemplateError) as error:
                if self.job.interrupt.reason:  # Whatever failed, our stopping it may be the cause.
                    self._close(RunState.INTERRUPTED, self.job.interrupt.reason)
                    raise Requeue from error
                reason = error.reason if isinstance(error, ReasonedError) else Reason.TEMPLATE_ERROR
                self._close(RunState.FAILED, reason, str(error).encode(errors="replace").decode())
            else:
                self._close(RunState.SUCCEEDED)

    def fail(self, error: ReasonedError | TemplateError) -> None:
        """Records an error that came before the attempt was opened as its failure."""
        with self.opened():
            raise error

    def _open(self, protocol: str | None, columns: dict[str, object]) -> None:
        job, services = self.job, self.job.services
        self._began = time.monotonic()
        edited = None if self.place.aside else job.task.progress.edits.get(self.step.id)
        row = row_for(self.step, self.place, self.number) | ({f"{edited}_override": True} if edited else {})
        with job.advancing() as tx:
            self.run_id = step_runs.start(tx, job.task, **row, **columns, dialect=protocol).id
            name = self._transcript_name()
            step_runs.update(tx, self.run_id, transcript=name)

        def announce(start: int, records: bytes) -> None:
            services.announce(Output(job.task.id, self.run_id, protocol, start, records))

        path = services.paths.transcript(job.task.id, name)
        self.transcript = Transcript(path, self.config.transcript_max_bytes, announce)

    def _transcript_name(self) -> str:
        place = self.place
        parts = [
            place.index,
            *([f"v{visit}"] if (visit := self.job.history.visit) else []),
            *([f"i{place.loop.index}"] if place.loop.index else []),
            *([self.step.id] if place.group or place.aside or visit or self.step.kind == "measure" else []),
            *([f"r{self.run_id}"] if place.aside else []),
            self.number,
        ]
        stem = "-".join(map(str, parts))
        # A file can outlive its row, as when an older backup is restored.
        while self.job.services.paths.transcript(self.job.task.id, f"{stem}.jsonl").exists():
            stem += f"-r{self.run_id}"
        return f"{stem}.jsonl"

    def _close(self, state: RunState, reason: Reason | None = None, message: str | None = None) -> None:
        job, outcome = self.job, self.outcome
        failed = state is RunState.FAILED
        retrying = failed and reason in RETRYABLE and not self._last_try
        verdict = {
            "failure_reason": reason,
            "exit_code": outcome.exit_codes.get("run"),
            "check_exit_code": outcome.exit_codes.get("check"),
        }
        columns = verdict | {
            "passed": state is RunState.SUCCEEDED or (failed and not retrying and self._allows(reason)),
            "failure_message": message,
            "failure_output": (outcome.output or message) if failed else "",
            "result": outcome.result,
            "result_cut": outcome.result_cut,
            "output": encode(outcome.typed),
            "result_summary": outcome.summary or last_bytes(message or "", SUMMARY_BYTES),
            "input_wait_ms": round(outcome.input_wait * 1000),
            "duration_ms": round((time.monotonic() - self._began) * 1000),
        }
        with suppress(StorageError):  # The row says the same, and a step that has ended must not run again.
            if message:
                self.transcript.note("error", error=message)
            self.transcript.note("step_finished", state=state, **verdict)

        def store() -> StepRun:
            # An agent's work costs too much to lose to a power cut.
            with job.store.write(sync=isinstance(self.step, AgentStep)) as tx:
                run = step_runs.finish(tx, job.task, self.run_id, state, **columns)
                if retrying:
                    about = {"step_id": run.step_id, "step_index": run.step_index, "attempt": run.attempt}
                    events.append_for(tx, job.task, "step.retrying", {**about, "reason": reason})
                if self.steers and state is RunState.SUCCEEDED:
                    steers.remove(tx, self.steers)
            return run

        job.history.add(retry_until_there_is_room(store, job.interrupt))

    def _allows(self, reason: Reason | None) -> bool:
        """Whether `allow_failure` covers this failure. It never covers a group's timeout."""
        overran = self.place.group_clock and self.place.group_clock.remaining() <= 0
        return (
            isinstance(self.step, ProcessStep)
            and self.step.allow_failure
            and reason in OWN_FAILURES
            and not overran
        )
