"""The loop: call the model, carry out its tool calls, and repeat until its `finish` is accepted."""

import re
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from vincent.builtin import instructions, nudges, prompts, tools
from vincent.builtin.compaction import Compactor
from vincent.builtin.documents import encoded
from vincent.builtin.failures import ToolError
from vincent.builtin.history import Call, Reply, Result, Said, tokens_in
from vincent.builtin.model import Answer, ContextFullError, Model, Prompt
from vincent.builtin.nudges import Nudger, Signs
from vincent.builtin.tools import finish
from vincent.builtin.tools.tool import Context, Tool
from vincent.model.permissions import PermissionMode

_CALL_AS_TEXT = re.compile(
    r'^[ \t]*<(tool_call>|function=)|\A\s*(```\w*\s*)?\{\s*"name":\s*"\w+",\s*"(arguments|parameters)":',
    re.MULTILINE,
)
_LONGEST_INSTRUCTIONS = 40_000
_CHANGE_NOTHING = {"read", "search", "plan", "ask", "finish"}


class Loop:
    def __init__(self, context: Context, model: Model, offered: Sequence[Tool], notes: Sequence[str]) -> None:
        """`notes` are further parts of the system prompt."""
        assignment = context.assignment
        self._context, self._history, self._channel = context, context.history, context.channel
        self._model = model
        self._tools = {it.name: it for it in offered}
        self._only_reads = assignment.mode is PermissionMode.READ_ONLY
        longest = min(_LONGEST_INSTRUCTIONS, context.window // 2)
        project = instructions.sections(context.permissions, self._channel.keys, longest)
        system = self._channel.fit_to_send(prompts.system(assignment.mode, [*project, *notes]))
        self._prompt = Prompt(model.provider, system, [it.spec for it in self._tools.values()])
        self._briefing = prompts.briefing(assignment, context.permissions.worktree)
        fixed = tokens_in(system + encoded(self._prompt.body["tools"]).decode())
        self._compactor = Compactor(context, model, self._briefing, fixed)
        self._nudger = Nudger(self._channel)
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
            answer, edits = self._ask_model(), context.edits
            signs = self._act_on(answer)
            if context.result is not None and self._channel.steers:
                context.result = None  # The user has more to say, which may change the work.
            elif context.result is None:
                signs |= self._slow_signs(edits)
                self._to_tell += self._nudger.after_turn(context.budget.turns, signs)
        return context.result

    def _begin(self) -> None:
        assignment, history = self._context.assignment, self._history
        for index, call in enumerate(list(history.unanswered)):  # Only the first can have begun.
            history.add(Result(prompts.NOT_BEGUN if index else prompts.INTERRUPTED, True, call_id=call.id))
        history.add(Said(self._briefing))
        if assignment.resume:
            history.add(Said(prompts.aside(prompts.NEW_BUDGET)))
        history.add(Said(assignment.prompt.strip() or "(The task is empty.)", pinned=True))
        history.announce(Path(assignment.transcript), assignment.resume)

    def _hear_steers(self) -> None:
        while self._channel.steers:
            self._history.add(Said(self._channel.steers.popleft(), pinned=True))
            self._channel.send("heard")

    def _ask_model(self) -> Answer:
        """Nudges are added last, and again after an overflow, so that no summary takes their place."""
        told, self._to_tell = self._to_tell, []
        self._compactor.make_room()
        for text in told:
            self._channel.notice(f"to the model: {text}")
        while True:
            for text in told:
                self._history.add(Said(prompts.aside(text)))
            try:
                return self._model.call(self._prompt, self._history.turns, "worker")
            except ContextFullError as overflow:
                self._compactor.recover(overflow)

    def _act_on(self, answer: Answer) -> Signs:
        reply, problem = answer.reply, _problem_with(answer)
        if not problem:
            self._history.add(reply)
        self._compactor.learn(answer.usage if not problem else replace(answer.usage, output_tokens=0))
        self._channel.sync()  # No call runs until it is on disk, so none runs twice after a crash.
        if problem:
            return {nudges.UNUSABLE: {"problem": problem, "output_tokens": answer.usage.output_tokens}}
        return self._perform(reply.calls) if reply.calls else self._take_as_finish(reply)

    def _perform(self, calls: Sequence[Call]) -> Signs:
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
            self._history.add(
                replace(result, call_id=call.id, text=result.text.strip("\n").rstrip() or "(no output)")
            )
        signs: Signs = {nudges.FAILING: {}} if mistakes == len(calls) else {}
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

    def _take_as_finish(self, reply: Reply) -> Signs:
        """A reply with no call is the end, unless nothing has been done. A reader may need no tools.

        After only looking around, the model may have meant to go on, so it has to stop twice in a row.
        """
        used = self._history.tools_used
        has_answered = used - {"plan"} and self._nudger.held_last_turn(nudges.IDLE)
        if not (self._only_reads or used - _CHANGE_NOTHING or has_answered):
            return {nudges.IDLE: {}}
        self._context.allot_room()
        text = reply.text.strip()
        if refusal := finish.conclude(self._context, text, finish.output_in(text), "silent"):
            self._to_tell.append(refusal)
        return {}

    def _slow_signs(self, edits_before: int) -> Signs:
        """The signs that no single reply shows."""
        context = self._context
        signs: Signs = {}
        is_due = self._nudger.is_due(nudges.NOT_EDITING)  # Only then is every file looked at.
        has_edited = self._only_reads or context.edits > edits_before
        if has_edited or (is_due and context.commands.has_changed_files(self._progressed_at)):
            self._progressed_at = time.time_ns()
        else:
            signs[nudges.NOT_EDITING] = {}
        if context.budget.end_turn():
            signs[nudges.NEARLY_SPENT] = {"budget_remaining": round(context.budget.remaining, 4)}
        return signs


def _problem_with(answer: Answer) -> str | None:
    """Why a reply is discarded, if it is."""
    if answer.is_cut_off:
        return nudges.CUT_OFF
    if answer.reply.calls:
        return None
    if not answer.reply.text.strip():
        return nudges.EMPTY
    return nudges.CALL_AS_TEXT if _CALL_AS_TEXT.search(answer.reply.text) else None
