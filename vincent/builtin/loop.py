"""The loop: call the model, carry out its tool calls, and repeat until its `finish` is accepted."""

import time
from collections import deque
from dataclasses import replace
from itertools import count
from pathlib import Path

from vincent.builtin import instructions, nudges, prompts, tools
from vincent.builtin.compaction import Compactor
from vincent.builtin.context import Context
from vincent.builtin.failures import ToolError
from vincent.builtin.history import Call, Reply, Result, Said
from vincent.builtin.model import Model
from vincent.builtin.providers.errors import ProviderError
from vincent.builtin.providers.provider import Incoming
from vincent.builtin.requests import Requests
from vincent.builtin.tools import finish
from vincent.builtin.tools.tool import Tool

_CHANGE_NOTHING = {"read", "search", "plan", "ask", "finish"}


class Loop:
    def __init__(self, context: Context, model: Model, offered: list[Tool], notes: list[str]) -> None:
        """`notes` are further parts of the system prompt."""
        self._context, self._history, self._channel = context, context.history, context.channel
        self._model = model
        self._tools = {it.name: it for it in offered}
        system = prompts.system(context.assignment.mode, [*instructions.sections(context), *notes])
        self._requests = Requests(context, system, [it.spec for it in self._tools.values()])
        self._compactor = Compactor(context, model, self._requests.fixed_tokens)
        self._nudger = nudges.Nudger(self._channel)
        self._to_tell: list[str] = []  # What the model is to hear with the next request.
        self._recent: deque[int] = deque(maxlen=3)  # A hash of each recent turn's calls and results.
        self._progressed_at = time.time_ns()

    def run(self) -> str:
        """Gives the attempt's result. Raises RunError if there is none."""
        context = self._context
        self._begin()
        while context.result is None:
            context.budget.begin_turn()
            self._hear_steers()
            edits = self._history.edits
            signs = self._act_on(self._ask_model())
            if context.result is None:
                signs |= self._slow_signs(has_edited=self._history.edits > edits)
                self._to_tell += self._nudger.after_turn(context.budget.turns, signs)
            elif self._channel.steers:
                context.result = None  # The user has more to say, which may change the work.
        return context.result

    def _begin(self) -> None:
        assignment, history = self._context.assignment, self._history
        for index, call in enumerate(list(history.unanswered)):  # Only the first can have begun.
            history.add(Result(prompts.NOT_BEGUN if index else prompts.INTERRUPTED, True, call_id=call.id))
        history.add(Said(prompts.briefing(assignment)))
        if assignment.resume:
            history.add(Said(prompts.aside(prompts.NEW_BUDGET)))
        history.add(Said(assignment.prompt.strip() or "(The task is empty.)", pinned=True))
        history.announce(Path(assignment.transcript), assignment.resume)

    def _hear_steers(self) -> None:
        while self._channel.steers:
            self._history.add(Said(self._channel.steers.popleft(), pinned=True))
            self._channel.send("heard")

    def _ask_model(self) -> Incoming:
        """Nudges are added last, and again after an overflow, so that no summary takes their place."""
        told, self._to_tell = self._to_tell, []
        self._compactor.make_room()
        for text in told:
            self._channel.notice(f"to the model: {text}")
        overflows = count(1)
        while True:
            for text in told:
                self._history.add(Said(prompts.aside(text)))
            try:
                return self._model.call(self._requests, self._history.turns, "worker")
            except ProviderError as overflow:
                self._compactor.recover(overflow, next(overflows))

    def _act_on(self, reply: Incoming) -> nudges.Signs:
        if not (problem := nudges.problem_with(reply)):
            self._history.add(Reply(reply.text, reply.calls, reply.native, self._requests.binding))
        written = reply.usage.output_tokens if reply.usage else 0
        self._compactor.learn(reply.usage, discarded=written if problem else 0)
        self._channel.sync()  # No call runs until it is on disk, so none runs twice after a crash.
        if problem:
            return {nudges.UNUSABLE: {"problem": problem, "output_tokens": written}}
        return self._perform(reply.calls) if reply.calls else self._take_as_finish(reply.text.strip())

    def _perform(self, calls: list[Call]) -> nudges.Signs:
        results: list[Result] = []
        mistakes = 0
        for index, call in enumerate(calls):
            if index:
                self._channel.sync()  # A crash then leaves only one call in doubt.
            self._context.allot_room(sum(len(it.text) for it in results), len(calls) - index)
            try:
                result = self._result_of(call, after_error=any(it.is_error for it in results))
            except ToolError as error:
                result = Result(str(error), is_error=True)
                mistakes += 1
            results.append(result)
            text = result.text.strip("\n").rstrip() or "(no output)"
            self._history.add(replace(result, call_id=call.id, text=text))
        signs: nudges.Signs = {nudges.FAILING: {}} if mistakes == len(calls) else {}
        seen = hash((*((it.name, it.arguments) for it in calls), *(it.text for it in results)))
        if seen in self._recent and not all(it.name == "job" and "wait" in it.arguments for it in calls):
            signs[nudges.REPEATING] = {"tool": calls[0].name}
        self._recent.append(seen)
        return signs

    def _result_of(self, call: Call, after_error: bool) -> Result:
        if self._context.result is not None:
            raise ToolError("This was not run, since you had finished.")
        if call.name == "finish" and after_error:  # Its summary was written in the belief that all went well.
            raise ToolError("An earlier call in this turn failed. Read its result before you finish.")
        return tools.perform(self._tools, self._context, call)

    def _take_as_finish(self, text: str) -> nudges.Signs:
        """A reply with no call is the end, unless nothing has been done. A reader may need no tools.

        After only looking around, the model may have meant to go on, so it has to stop twice in a row.
        """
        used = self._history.tools_used
        has_answered = used - {"plan"} and nudges.IDLE in self._nudger.streaks
        if not (self._context.only_reads or used - _CHANGE_NOTHING or has_answered):
            return {nudges.IDLE: {}}
        self._context.allot_room()
        if refusal := finish.conclude(self._context, text, finish.output_in(text), "silent"):
            self._to_tell.append(refusal)
        return {}

    def _slow_signs(self, has_edited: bool) -> nudges.Signs:
        """The signs that no single reply shows."""
        context = self._context
        signs: nudges.Signs = {}
        is_due = self._nudger.is_due(nudges.NOT_EDITING)  # Only then is every file looked at.
        if context.only_reads or has_edited or (is_due and context.commands.has_written(self._progressed_at)):
            self._progressed_at = time.time_ns()
        else:
            signs[nudges.NOT_EDITING] = {}
        if context.budget.end_turn():
            signs[nudges.NEARLY_SPENT] = {"budget_remaining": round(context.budget.remaining, 4)}
        return signs
