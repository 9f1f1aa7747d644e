"""Runs one process of an agent: passes messages both ways, and records what it uses as it goes."""

import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace

from vincent.agents.adapter import Ending, Exit, Request, Step
from vincent.agents.roster import Agent
from vincent.engine.attempts import runner_choice, shell
from vincent.engine.attempts.attempt import Attempt
from vincent.engine.attempts.questions import Question
from vincent.engine.attempts.supervision import Notice, watching
from vincent.engine.attempts.variables import step_environment
from vincent.engine.recording import Recording
from vincent.engine.tasks import budget
from vincent.engine.workspace import attached
from vincent.model import shapes
from vincent.model.errors import ReasonedError
from vincent.model.permissions import OnInput
from vincent.model.questions import Answer, PendingInput
from vincent.model.reasons import Reason
from vincent.model.records import Usage
from vincent.model.units import Duration
from vincent.process.capture import Captured, capture
from vincent.process.child import Child
from vincent.process.interrupt import Clock
from vincent.store import step_runs
from vincent.workflow.schema import AgentStep

_EXIT_GRACE = 5.0  # From an agent's final result until we stop it.
_SIDE_DEADLINE = 30.0
_NEVER = float("inf")


class Session:
    """The engine's end of an adapter's `Link`."""

    _child: Child

    def __init__(
        self,
        attempt: Attempt,
        step: AgentStep,
        agent: Agent,
        command: Sequence[str],
        request: Request,
        clock: Clock,
    ) -> None:
        self._attempt = attempt
        self._step = step
        self._agent = agent
        self._command = (*command, *agent.arguments)
        self._clock = clock
        self._clocks = [it for it in (clock, attempt.place.group_clock) if it]
        self._questions = attempt.job.questions
        self._env = step_environment(attempt, {**agent.env, **step.env})
        self._conversation = agent.adapter.conversation(replace(request, step=self._surroundings()), self)
        self._env.update(self._conversation.variables())
        self._recording = Recording(attempt.transcript, "run", self._conversation.speaks_json)
        self._open: dict[Question, Callable[[Answer | None], None]] = {}
        self._unheeded: list[Callable[[Answer | None], None]] = []
        self._waiting_since = 0.0
        self._steers_seen = -1  # One may have come since the prompt was written.
        self._stored_id, self._stored_usage = request.resume, Usage()
        with attempt.job.store.read() as db:
            self._paid = step_runs.used_by_conversation(db, attempt.job.task.id, request.resume or "")

    def run(self) -> Ending:
        conversation, recording, outcome = self._conversation, self._recording, self._attempt.outcome
        try:
            self._converse()
            self._hear()
        finally:
            self._withdraw()
            with suppress(ReasonedError):
                self._hear()  # A stopped agent may still have said what it used.
            self._attempt.forget_steers(conversation.unheard_steers)
            outcome.output = recording.both.text
            outcome.result_cut = not conversation.speaks_json and recording.tails["stdout"].cut
        tails = recording.tails
        return conversation.ending(
            Exit(outcome.exit_codes["run"], tails["stdout"].text, tails["stderr"].text)
        )

    def send(self, data: bytes) -> None:
        if self._child.exit_code is None:  # Its last lines are heard after it has gone.
            self._child.send(data)

    def close_input(self) -> None:
        self._child.close_input()

    def ask(self, asked: PendingInput, reply: Callable[[Answer | None], None]) -> None:
        if self._child.exit_code is not None:
            return
        asked = replace(asked, id=secrets.token_hex(6))
        policy = self._step.on_input or OnInput.WAIT
        self._attempt.transcript.note(
            "input_request", **shapes.to_data(asked), summary=asked.summary, policy=policy
        )
        if policy is OnInput.DENY:
            self._attempt.transcript.note("input_response", source="policy", allow=False)
            self._unheeded.append(reply)
            return
        if not self._open:
            self._waiting_since = time.monotonic()
            for clock in self._clocks:
                clock.hold()
        timeout_seconds = self._step.input_timeout or self._attempt.config.defaults.input_timeout
        question = Question(asked, timeout_seconds)
        self._open[question] = reply
        self._questions.ask(question)

    def inquire(self, *arguments: str) -> Captured | None:
        job = self._attempt.job
        with suppress(OSError):
            chosen = runner_choice.choose(
                self._attempt, self._command[0], self._env, Reason.AGENT_UNAVAILABLE
            )
            # A quick question cannot wait in a queue, and a cluster shares its files with this machine.
            argv = [*(() if chosen.launch.queues else chosen.launch.prefix), *self._command, *arguments]
            done = capture(argv, job.worktree.path, chosen.env, _SIDE_DEADLINE, interrupt=job.interrupt)
            return None if done.stopped else done
        return None

    def _surroundings(self) -> Step:
        attempt, job = self._attempt, self._attempt.job
        with job.store.read() as db:
            tokens_left = budget.tokens_left(db, job.task.id, attempt.config)
        return Step(
            config=attempt.config,
            env=self._env,
            transcript=attempt.transcript.path,
            attachments=attached.directory(job.services.paths, job.task.id),
            check=shell.check_of(attempt, self._step),
            tokens_left=tokens_left,
        )

    def _converse(self) -> None:
        conversation = self._conversation
        argv = [*self._command, *conversation.arguments()]
        give_up_at = _NEVER
        with (
            watching(
                self._attempt,
                argv,
                self._env,
                self._recording,
                self._clock,
                missing=Reason.AGENT_UNAVAILABLE,
                stdin=True,
                notice=Notice(conversation.cancel, self._has_answered),
            ) as watch,
            ExitStack() as steerable,
        ):
            self._child = watch.child
            if listening := self._agent.adapter.can_steer and self._step.kind == "agent":
                steerable.enter_context(self._questions.listening())
            conversation.begin()  # This may take long, and the agent is at work meanwhile.
            while watch.running and (now := time.monotonic()) < give_up_at:
                due = min([give_up_at, *(question.deadline for question in self._open)]) - now
                watch.pump(min(due, conversation.poll_seconds or _NEVER))
                self._hear()
                self._relay_answers()
                if listening and watch.running:
                    self._relay_steer()
                if conversation.concluded:
                    listening = False
                    steerable.close()
                    watch.child.close_input()
                finishing = conversation.answered and not self._open
                give_up_at = min(give_up_at, time.monotonic() + _EXIT_GRACE) if finishing else _NEVER
            lingered = watch.running
        if lingered:
            self._attempt.outcome.exit_codes["run"] = 0  # Its result stands.

    def _has_answered(self) -> bool:
        self._hear()
        return self._conversation.answered

    def _hear(self) -> None:
        conversation, recording = self._conversation, self._recording
        for line in conversation.poll():
            recording.agent_line(line)
        while recording.messages:
            conversation.hear(recording.messages.popleft())
        if conversation.id and conversation.id != self._stored_id:
            self._stored_id = conversation.id
            self._attempt.update(sync=True, conversation_id=conversation.id)
        total, used = conversation.running_total, conversation.used
        share = total.beyond(self._paid, at_least=used) if total else used
        if share != self._stored_usage:
            self._stored_usage = share
            self._attempt.update(**vars(share))

    def _relay_answers(self) -> None:
        while self._unheeded:
            self._unheeded.pop(0)(None)
        for question in list(self._open):
            if answer := question.answer:
                given = shapes.present(answers=answer.answers, message=answer.message)
                self._attempt.transcript.note(
                    "input_response", source="user", allow=answer.allow is not False, **given
                )
                self._settle(question)(answer)
            elif time.monotonic() >= question.deadline:
                timeout = Duration(question.timeout_seconds)
                self._attempt.transcript.note("input_timeout", timeout=str(timeout))
                raise ReasonedError(Reason.INPUT_TIMEOUT, f"nobody answered the agent within {timeout}")

    def _relay_steer(self) -> None:
        if self._steers_seen != self._questions.steers_given:
            self._steers_seen = self._questions.steers_given
            attached.write(self._attempt.job.services, self._attempt.job.task.id)
            for text in self._attempt.new_steers():
                self._attempt.transcript.note("steer", text=text)
                self._conversation.steer(text)

    def _withdraw(self) -> None:
        if unanswered := list(self._open):
            for question in unanswered:
                self._settle(question)
            self._questions.withdraw(unanswered)

    def _settle(self, question: Question) -> Callable[[Answer | None], None]:
        reply = self._open.pop(question)
        if not self._open:
            self._attempt.outcome.input_wait += time.monotonic() - self._waiting_since
            for clock in self._clocks:
                clock.release()
            # Its siblings sleep with no deadline while the group's clock stands.
            self._attempt.job.interrupt.wake()
        return reply
