"""What a live agent asks of a person, and the answer."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

from vincent.model.errors import ConflictError, InvalidError
from vincent.model.rules import max_bytes, max_entries
from vincent.model.text import one_line
from vincent.model.units import KIB

_Prose = Annotated[str, max_bytes(64 * KIB)]


@dataclass(frozen=True)
class Question:
    text: str
    header: str = ""
    options: tuple[str, ...] = ()
    multi_select: bool = False


@dataclass(frozen=True)
class Permission:
    tool: str
    summary: str


@dataclass(frozen=True)
class Answer:
    answers: Annotated[Mapping[_Prose, _Prose | tuple[_Prose, ...]], max_entries(100)] | None = None
    allow: bool | None = None
    message: _Prose = ""  # Why a permission is denied, or what to do instead.
    input_id: Annotated[str, max_bytes(255)] | None = None

    def chosen(self, question: Question) -> tuple[str, ...]:
        given = (self.answers or {}).get(question.text, ())
        return (given,) if isinstance(given, str) else given


@dataclass(frozen=True)
class PendingInput:
    kind: Literal["question", "permission"]
    questions: tuple[Question, ...] = ()
    permission: Permission | None = None
    id: str = ""  # Given when the engine takes the request from an adapter.

    @property
    def summary(self) -> str:
        if self.permission:
            return one_line(f"{self.permission.tool}: {self.permission.summary}", 256)
        return one_line(" / ".join(question.text for question in self.questions), 256)

    def check(self, answer: Answer) -> None:
        """Refuses an answer that does not fit what was asked."""
        if answer.input_id not in (None, self.id):
            raise ConflictError(
                f"that request is no longer open, and the agent now asks {self.summary!r}. "
                "Read it, then answer again",
                reason="stale_input",
            )
        if answer.message.strip() and answer.allow is not False:
            raise InvalidError(
                "message: only a denial carries text. Answer without it, then use `vincent task steer`"
            )
        if self.permission:
            if answer.allow is None or answer.answers:
                raise InvalidError("allow: the agent asks for permission, so send allow as true or false")
            return
        if answer.allow is not None:
            raise InvalidError("allow: the agent asks a question, so send answers")
        asked = {question.text for question in self.questions}
        if unasked := [text for text in answer.answers or () if text not in asked]:
            raise InvalidError(f"answers: the agent did not ask {unasked[0][:200]!r}")
        for question in self.questions:
            chosen = answer.chosen(question)
            if not chosen or not all(choice.strip() for choice in chosen):
                raise InvalidError(f"answers: {question.text[:200]!r} needs an answer")
            if len(chosen) > 1 and not question.multi_select:
                raise InvalidError(f"answers: {question.text[:200]!r} takes one answer")
