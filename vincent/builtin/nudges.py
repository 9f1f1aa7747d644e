"""The table of nudges: what the model is told when it is getting nowhere, and when it is given up on."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from vincent.builtin.channel import Channel
from vincent.builtin.failures import RunError
from vincent.builtin.providers.provider import Incoming


@dataclass(frozen=True)
class Nudge:
    """It is given each time that its sign has held for `every` more turns in a row.

    After `bound` of them, the next fails the attempt. A turn without the sign starts the count again.
    """

    name: str
    every: int
    bound: int
    advice: str
    failure: str


REPEATING = Nudge(
    "loop_guard",
    every=3,
    bound=2,
    advice="You are repeating calls and getting the same results, and will get them again. Say what they "
    "have shown you, and then try something different. If nothing else can work, call `finish` and say what "
    "blocks you.",
    failure="it repeated the same calls for {streak} turns",
)
FAILING = Nudge(
    "tool_error",
    every=3,
    bound=2,
    advice="None of your calls in the last {streak} turns could be carried out. Read the last error, which "
    "says what to change, and then make one simple call. If an edit does not match, read the file again "
    "first.",
    failure="none of its tool calls could be carried out for {streak} turns",
)
NOT_EDITING = Nudge(
    "no_progress",
    every=25,
    bound=3,
    advice="No file has changed in {streak} turns. If you know enough, make the change now. If the task "
    "needs no change, or cannot be done, call `finish` and say so.",
    failure="it changed no file in {streak} turns",
)
IDLE = Nudge(
    "silent_no_work",
    every=1,
    bound=2,
    advice="You have changed nothing yet, and text alone changes nothing. Use the tools to do the task. If "
    "it needs only an answer, give that with `finish`.",
    failure="it only talked, and did no work, for {streak} turns",
)
UNUSABLE = Nudge(
    "went_quiet",
    every=1,
    bound=3,
    advice="Your last reply was discarded, and is not shown here. It {problem}",
    failure="{streak} replies in a row were empty, cut off or malformed",
)
# Its sign holds until the end, when the cap itself fails the attempt, so it is given once.
NEARLY_SPENT = Nudge(
    "run_budget",
    every=1,
    bound=1,
    advice="Only {budget_remaining:.0%} of your budget is left, and you will be stopped when it is spent. "
    "Start nothing new. Bring the work to a sound state, and call `finish` with what is done and what is "
    "not.",
    failure="",
)

_CALL_AS_TEXT = re.compile(
    r'^[ \t]*<(tool_call>|function=)|\A\s*(```\w*\s*)?\{\s*"name":\s*"\w+",\s*"(arguments|parameters)":',
    re.MULTILINE,
)

# The signs that held in a turn, each with facts for its text and the journal.
Signs = dict[Nudge, dict[str, object]]


def problem_with(reply: Incoming) -> str | None:
    """Why a reply is UNUSABLE, if it is."""
    if reply.end == "cut":
        return (
            "reached the limit on its length, so none of its calls ran. Think more briefly, and "
            "write a large file in several smaller calls."
        )
    if not (reply.calls or reply.text.strip()):
        return "was empty. Carry on with a tool call, or call `finish` if you are done."
    if not reply.calls and _CALL_AS_TEXT.search(reply.text):
        return "had a tool call written as text, so nothing ran. Make it as a real tool call."
    return None


class Nudger:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self.streaks: Counter[Nudge] = Counter()  # Of the signs that held in the last turn.

    def is_due(self, nudge: Nudge) -> bool:
        """Whether one more turn with its sign would bring the nudge."""
        return (self.streaks[nudge] + 1) % nudge.every == 0

    def after_turn(self, turn: int, signs: Signs) -> Iterator[str]:
        """What to tell the model. Raises RunError once a nudge is past its bound."""
        self.streaks = Counter({nudge: self.streaks[nudge] + 1 for nudge in signs})
        for nudge, streak in self.streaks.items():
            level, remainder = divmod(streak, nudge.every)
            if remainder:
                continue
            if level <= nudge.bound:
                counts = {"streak": streak, "level": level, "nudges_used": level, "nudges_max": nudge.bound}
                self._channel.event(f"nudge.{nudge.name}", turn=turn, **counts, **signs[nudge])
                yield nudge.advice.format(streak=streak, **signs[nudge])
            elif nudge.failure:
                raise RunError(nudge.failure.format(streak=streak))
