"""Replaces a conversation that nearly fills the context with a summary. Pins and unseen results stay."""

from collections.abc import Iterator

from vincent.builtin import prompts
from vincent.builtin.context import Context
from vincent.builtin.failures import RunError
from vincent.builtin.history import Reply, Restart, Result, Said, Turn, tokens_in
from vincent.builtin.model import Model
from vincent.builtin.providers.errors import ProviderError
from vincent.builtin.requests import Requests
from vincent.builtin.tools import plan
from vincent.model.reasons import Reason
from vincent.model.records import Usage

_NEARLY_FULL = 0.8
_WORTH_SUMMARISING = 0.1  # Of the context. With less, long pins would bring a summary on every turn.
_SMALLEST_WINDOW = 2048
_MOST_OVERFLOWS = 2  # In a row.
_OLD_RESULT, _RECENT_RESULT, _RECENT_TURNS = 1500, 6000, 6


class Compactor:
    def __init__(self, context: Context, model: Model, fixed_tokens: int) -> None:
        self._context, self._history, self._channel = context, context.history, context.channel
        self._model = model
        self._fixed = fixed_tokens  # An estimate of the system prompt and the tools.
        self._correction = 0  # What the provider has counted beyond our estimate.

    def learn(self, usage: Usage | None, discarded: int) -> None:
        """Takes the provider's count of the conversation, once its reply has been added or discarded."""
        it = usage or Usage()
        counted = it.input_tokens + it.cache_read_tokens + it.cache_write_tokens + it.output_tokens
        self._correction = max(counted - discarded - self._fixed - self._history.tokens, 0)

    def make_room(self) -> None:
        window, history = self._context.window, self._history
        kept = self._fixed + sum(map(tokens_in, [*history.pins, history.summary]))
        if (
            self._size > max(window * _NEARLY_FULL, kept + window * _WORTH_SUMMARISING)
            and history.last_turn()
        ):
            self._compact()

    def recover(self, overflow: ProviderError, times: int) -> None:
        """Makes room after the provider has refused a request, and expects its limit from now on."""
        context = self._context
        if times > _MOST_OVERFLOWS or not (self._history.last_turn() or self._history.summary):
            self._channel.event("compact.refused", reason="there is nothing left to summarise")
            problem = f"the task does not fit the context of {context.assignment.route.name} ({overflow})"
            raise RunError(f"{problem}. Give the server more, or use another model", Reason.AGENT_UNAVAILABLE)
        context.window = max(min(overflow.context or self._size, context.window), _SMALLEST_WINDOW)
        self._compact()

    @property
    def _size(self) -> int:
        return self._fixed + self._history.tokens + self._correction

    def _compact(self) -> None:
        context, history, channel = self._context, self._history, self._channel
        channel.event("compact.summarise.call", messages=len(history.turns))
        channel.notice("the context is nearly full, so a summary replaces the conversation")
        summary = channel.fit_to_send(self._summary())
        jobs = (f"- job {n}: {it.label[:200]}" for n, it in context.commands.jobs.items() if it.is_running)
        sections = {
            "Notes on your work so far": summary,
            "Your plan": plan.listed(history.plan),
            "Background jobs that still run": "\n".join(jobs),
            "Your last calls, and their results": _abridged(
                _unseen(history.last_turn()), context.window * 5 // 4
            ),
        }
        history.add(Restart(prompts.restart(context.assignment, history.pins, sections), summary))
        self._correction = 0
        channel.event("compact.summarise.done", summary_chars=len(summary), summary=summary, kept_messages=0)

    def _summary(self) -> str:
        """Asks in a conversation of its own, with the history as text, since that can be cut to fit."""
        window, history = self._context.window, self._history
        longest = min(window // 2, 16_000)  # Characters, and so about an eighth of a small context.
        requests = Requests(self._context, prompts.SUMMARISER.format(words=longest // 10), [])
        task = _abridged("\n\n".join(history.pins), window // 4)
        earlier = f"# Earlier notes\n{history.summary}\n\n" * bool(history.summary)
        work = "\n\n".join(_told(history.turns[bool(history.restarts) :]))
        problem = "the summary was empty"
        for room in (window * 3 // 2, window // 2):
            record = f"# The user's messages\n{task}\n\n{earlier}# The record\n{_abridged(work, room)}"
            try:
                reply = self._model.call(requests, [Said(self._channel.fit_to_send(record))], "summariser")
                if notes := reply.text.strip():
                    return _abridged(notes, longest)
            except ProviderError as overflow:
                problem = str(overflow)
        self._channel.event("compact.summarise.failed", error=problem)
        notes = f"{earlier}No new notes could be written. This is the record itself:\n{work}"
        return _abridged(notes, longest)


def _unseen(last_turn: list[Turn]) -> str:
    """The last reply's calls with their whole results, which the model has yet to see."""
    calls = (call for it in last_turn if isinstance(it, Reply) for call in it.calls)
    results = (it for it in last_turn if isinstance(it, Result))
    return "\n\n".join(
        f"## {call.name} {_abridged(call.arguments, 200)}\n{'Error: ' * it.is_error}{it.text}"
        for call, it in zip(calls, results, strict=True)
        if not (it.pinned or it.image)
    )


def _told(turns: list[Turn]) -> Iterator[str]:
    for index, turn in enumerate(turns):
        most = _RECENT_RESULT if len(turns) - index <= _RECENT_TURNS else _OLD_RESULT
        text = _abridged(turn.text, most)
        if isinstance(turn, Reply):
            calls = [f"It called {it.name} {_abridged(it.arguments, most)}" for it in turn.calls]
            yield "\n".join([f"The agent: {text}", *calls] if text else calls)
        else:
            yield f"{'Message' if isinstance(turn, Said) else 'Error' if turn.is_error else 'Result'}: {text}"


def _abridged(text: str, most: int) -> str:
    """The start of a long text, and more of its end."""
    return text if len(text) <= most else f"{text[: most // 4]}\n[…]\n{text[-(most * 3 // 4) :]}"
