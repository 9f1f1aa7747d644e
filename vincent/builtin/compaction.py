"""Replaces a conversation that nearly fills the context with a summary. Pins and unseen results stay."""

from collections.abc import Iterator, Sequence

from vincent.builtin import prompts
from vincent.builtin.failures import RunError
from vincent.builtin.history import Reply, Restart, Result, Said, Turn, tokens_in
from vincent.builtin.model import ContextFullError, Model, Prompt
from vincent.builtin.tools import job, plan
from vincent.builtin.tools.tool import Context
from vincent.model.reasons import Reason
from vincent.model.records import Usage

_NEARLY_FULL = 0.8
_WORTH_SUMMARISING = 0.1  # Of the context. With less, long pins would bring a summary on every turn.
_SMALLEST_WINDOW = 2048
_MOST_OVERFLOWS = 2  # In a row.
_OLD_RESULT, _RECENT_RESULT, _RECENT_TURNS = 1500, 6000, 6
_ARGUMENTS = 200


class Compactor:
    def __init__(self, context: Context, model: Model, briefing: str, fixed_tokens: int) -> None:
        self._context = context
        self._history = context.history
        self._model = model
        self._briefing = briefing
        self._fixed = fixed_tokens  # An estimate of the system prompt and the tools.
        self._correction = 0  # What the provider has counted beyond our estimate.
        self._overflows = 0

    def learn(self, usage: Usage) -> None:
        """Takes the provider's count of the conversation, once its reply has been added."""
        counted = (
            usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens + usage.output_tokens
        )
        self._correction = max(counted - self._fixed - self._history.tokens, 0)
        self._overflows = 0

    def make_room(self) -> None:
        window, turns = self._context.window, self._history.turns
        removable = self._history.tokens + self._correction - sum(map(tokens_in, self._history.pins))
        removable -= tokens_in(self._history.summary)
        if (
            self._size > window * _NEARLY_FULL
            and removable > window * _WORTH_SUMMARISING
            and _has_work(turns)
        ):
            self._compact()

    def recover(self, overflow: ContextFullError) -> None:
        """Makes room after the provider has refused a request, and expects its limit from now on."""
        context = self._context
        self._overflows += 1
        if self._overflows > _MOST_OVERFLOWS or not (_has_work(self._history.turns) or self._history.summary):
            context.channel.event("compact.refused", reason="there is nothing left to summarise")
            problem = f"the task does not fit the context of {context.assignment.route.name} ({overflow})"
            raise RunError(f"{problem}. Give the server more, or use another model", Reason.AGENT_UNAVAILABLE)
        context.window = max(min(overflow.context or self._size, context.window), _SMALLEST_WINDOW)
        self._compact()

    @property
    def _size(self) -> int:
        return self._fixed + self._history.tokens + self._correction

    def _compact(self) -> None:
        context, history = self._context, self._history
        context.channel.event("compact.summarise.call", messages=len(history.turns))
        context.channel.notice("the context is nearly full, so a summary replaces the conversation")
        summary = context.channel.fit_to_send(self._summary())
        last_turn = _abridged(_last_turn(history.turns), context.window * 5 // 4)
        text = prompts.restart(
            self._briefing, history.pins, summary, plan.listed(history.plan), job.running(context), last_turn
        )
        history.add(Restart(text, summary))
        self._correction = 0
        context.channel.event(
            "compact.summarise.done", summary_chars=len(summary), summary=summary, kept_messages=0
        )

    def _summary(self) -> str:
        """Asks in a conversation of its own, with the history as text, since that can be cut to fit."""
        window, history = self._context.window, self._history
        longest = min(window // 2, 16_000)  # Characters, and so about an eighth of a small context.
        prompt = Prompt(self._model.provider, prompts.SUMMARISER.format(words=longest // 10), ())
        task = _abridged("\n\n".join(history.pins), window // 4)
        earlier = f"# Earlier notes\n{history.summary}\n\n" * bool(history.summary)
        work = "\n\n".join(_told(history.turns[bool(history.restarts) :]))
        problem = "the summary was empty"
        for room in (window * 3 // 2, window // 2):
            record = f"# The user's messages\n{task}\n\n{earlier}# The record\n{_abridged(work, room)}"
            try:
                answer = self._model.call(
                    prompt, [Said(self._context.channel.fit_to_send(record))], "summariser"
                )
            except ContextFullError as error:
                problem = str(error)
            else:
                if answer.reply.text.strip():
                    return _abridged(answer.reply.text.strip(), longest)
        self._context.channel.event("compact.summarise.failed", error=problem)
        return _abridged(
            f"{earlier}No new notes could be written. This is the record itself:\n{work}", longest
        )


def _has_work(turns: Sequence[Turn]) -> bool:
    return any(isinstance(it, Reply) for it in turns)


def _last_turn(turns: Sequence[Turn]) -> str:
    """The last reply's calls with their whole results, which the model has yet to see."""
    at = next((n for n in reversed(range(len(turns))) if isinstance(turns[n], Reply)), len(turns))
    calls = (call for it in turns[at:] if isinstance(it, Reply) for call in it.calls)
    results = (it for it in turns[at:] if isinstance(it, Result))
    return "\n\n".join(
        f"## {call.name} {_abridged(call.arguments, _ARGUMENTS)}\n{'Error: ' * it.is_error}{it.text}"
        for call, it in zip(calls, results, strict=True)
        if not (it.pinned or it.image)
    )


def _told(turns: Sequence[Turn]) -> Iterator[str]:
    for age, turn in zip(range(len(turns), 0, -1), turns, strict=True):
        most = _RECENT_RESULT if age <= _RECENT_TURNS else _OLD_RESULT
        if isinstance(turn, Reply):
            calls = (f"It called {it.name} {_abridged(it.arguments, most)}" for it in turn.calls)
            yield "\n".join([*([f"The agent: {_abridged(turn.text, most)}"] if turn.text else []), *calls])
        elif isinstance(turn, Result):
            yield f"{'Error' if turn.is_error else 'Result'}: {_abridged(turn.text, most)}"
        else:
            yield f"Message: {_abridged(turn.text, most)}"


def _abridged(text: str, most: int) -> str:
    """The start of a long text, and more of its end."""
    return text if len(text) <= most else f"{text[: most // 4]}\n[…]\n{text[-(most * 3 // 4) :]}"
