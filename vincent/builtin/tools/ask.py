"""The `ask` tool."""

from vincent.builtin.context import Context
from vincent.builtin.documents import Json, record, typed
from vincent.builtin.history import Result
from vincent.builtin.tools.tool import tool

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


@tool(
    "Ask the user, and wait for the answer, which may take hours. Ask only what the repository cannot tell "
    "you and a wrong guess would make costly, and put all your questions in one call.",
    questions=typed("array", items=_QUESTION, minItems=1, maxItems=10),
)
def ask(context: Context, questions: list[Json]) -> Result:
    if (answers := context.channel.ask("question", questions=questions)["answers"]) is None:
        return Result("Nobody is there to answer. Decide for yourself, say what you assumed, and carry on.")
    pairs = zip(questions, answers, strict=True)
    said = (f"You asked: {it['question']}\nThe user answered: {answer}" for it, answer in pairs)
    return Result("\n\n".join(said), pinned=True)
