"""The `ask` tool."""

from vincent.builtin import prompts
from vincent.builtin.documents import Json, record, typed
from vincent.builtin.history import Result
from vincent.builtin.tools.tool import Context, Tool

_DESCRIPTION = (
    "Ask the user, and wait for the answer, which may take hours. Ask only what the repository cannot tell "
    "you and a wrong guess would make costly, and put all your questions in one call."
)
_QUESTION = record(
    "question",
    question=typed(
        "string", "One that can be answered without seeing your work.", pattern=r"\S", maxLength=4000
    ),
    options=typed(
        "array",
        "Likely answers, with the one that you advise first. The user may give another.",
        items=typed("string", pattern=r"\S", maxLength=500),
        maxItems=10,
    ),
    multi_select=typed("boolean", "More than one option may be chosen."),
)
_SCHEMA = record("questions", questions=typed("array", items=_QUESTION, minItems=1, maxItems=10))


def _ask(context: Context, given: Json) -> Result:
    questions = given["questions"]
    if (answers := context.channel.ask("question", questions=questions)["answers"]) is None:
        return Result(prompts.NOBODY_IS_THERE)
    pairs = zip(questions, answers, strict=True)
    said = (f"You asked: {it['question']}\nThe user answered: {answer}" for it, answer in pairs)
    return Result("\n\n".join(said), pinned=True)


TOOL = Tool("ask", _DESCRIPTION, _SCHEMA, _ask)
