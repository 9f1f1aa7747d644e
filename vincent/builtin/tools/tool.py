"""What a tool is, and how a function becomes one."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass

from vincent.builtin import documents
from vincent.builtin.context import Context
from vincent.builtin.documents import Json
from vincent.builtin.failures import ToolError
from vincent.builtin.history import Result


@dataclass(frozen=True)
class Tool:
    """`perform` raises ToolError for a call that the model must mend."""

    name: str
    description: str
    schema: Json
    perform: Callable[[Context, Json], Result]

    @property
    def spec(self) -> Json:
        return {"name": self.name, "description": self.description, "parameters": self.schema}


def tool(description: str, /, **properties: Json) -> Callable[[Callable[..., Result]], Tool]:
    """Makes a tool of a function, which then gets only arguments that fit their schemas.

    A parameter without a default is required. The schema that the model gets leaves out limits such as
    lengths and patterns; a call that breaks one is refused with an error that names it.
    """

    def made_of(function: Callable[..., Result]) -> Tool:
        name, parameters = function.__name__, inspect.signature(function).parameters
        required = [it for it in properties if parameters[it].default is inspect.Parameter.empty]
        schema = documents.record(*required, **properties)

        def perform(context: Context, given: Json) -> Result:
            given = {key: it for key, it in given.items() if it is not None}  # Models send null for "none".
            if problems := documents.problems(given, schema, name):
                raise ToolError(f"The call was not run: {'; '.join(problems)}.")
            return function(context, **given)

        return Tool(name, description, documents.without_limits(schema), perform)

    return made_of
