"""The allow-list: which commands are tools, with which of their arguments, and how they are described."""

import copy
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from vincent.cli.mcp import arguments, bounds, reading
from vincent.cli.verbs import VERBS
from vincent.client import lookup
from vincent.client.api import Client
from vincent.client.commands import BY_PATH
from vincent.client.table import ID, Argument, Values
from vincent.model.errors import InvalidError
from vincent.model.states import State

_TASK = "The task's id, from task_add or task_ls."
_PROJECT = "A project's id or name, from project_ls. By default, the repository in which the server started."
_ATTEMPT = "Only this attempt, by its id in the `steps` of task_show."
_ALWAYS_REQUIRED = ("title",)  # The command line has other ways to give it.


@dataclass(frozen=True)
class Call:
    """One call of a tool.

    `over` is set when nobody wants the answer any more, and `progress` tells the caller how it goes.
    """

    client: Client
    over: Event
    progress: Callable[[str], None]


Handler = Callable[[Call, Values], object]


@dataclass(frozen=True)
class Tool:
    name: str
    help: str
    arguments: tuple[Argument, ...]
    handler: Handler
    reads_only: bool

    def listing(self) -> dict[str, object]:
        return {
            "name": self.name,
            "description": self.help,
            "inputSchema": arguments.schema(self.arguments),
            "annotations": {"readOnlyHint": self.reads_only},
        }

    def perform(self, call: Call, given: object) -> str:
        try:
            return bounds.bounded(self.handler(call, arguments.values(self.arguments, given)))
        except InvalidError as error:
            # The commands behind the tools name an argument by its flag, which a caller cannot use.
            keys = {it.name: it.key for it in self.arguments}
            said = re.sub(r"(?:^|(?<=pass ))--[a-z-]+", lambda it: keys.get(it[0], it[0]), str(error))
            raise InvalidError(said) from error


def offered() -> dict[str, Tool]:
    tools = (
        _tool(
            "task ls",
            "List tasks, newest first, or search all of them.",
            _tasks,
            words="Words to find in titles, descriptions, branches and results, archived tasks included.",
            since="Only tasks that were active since a time ago, such as 7d, or a date.",
            outcome="Only tasks that ended as merged, unmerged or no_changes.",
            project="Only this project's tasks, by its id or name.",
            state=f"Only tasks in these states, with commas between: {', '.join(State)}.",
            archived="List the archived tasks instead.",
            limit="The most tasks to list; 20 by default.",
            parent_id="List the lanes of the task with this id.",
            include_children="List lanes too.",
        ),
        _tool(
            "inbox",
            "List what needs a person, each with its command.",
            project="Only this project's, by its id or name.",
        ),
        _tool(
            "usage",
            "Add up cost, tokens and time, with how many tasks passed first time and how many merged.",
            since="A time ago, such as 12h, or a date; 7d by default.",
            by="What to group by: agent (the default), model, project or day.",
            project="Only this project's, by its id or name.",
        ),
        _tool("task show", "Get a task, with its state and its attempts.", id=_TASK),
        _tool(
            "task logs",
            "Read the end of what a task's steps said, as text.",
            lambda call, values: reading.logs(call.client, values),
            id=_TASK,
            step="Only this step, by its id in the workflow.",
            run=_ATTEMPT,
            verbose="Include prompts, thinking and the results of tools.",
        ),
        _tool(
            "task diff",
            "Get what a task changed, as a patch.",
            lambda call, values: reading.diff(call.client, values),
            id=_TASK,
            stat="Give only the counts of lines for each file.",
            since_review="Only what has changed since a person last asked for changes.",
            run=_ATTEMPT,
        ),
        _tool("task receipt", "Get what was checked, on which content, and where it landed.", id=_TASK),
        _tool(
            "task proof",
            "Get whether a task's checks pass because of its change, with the evidence.",
            id=_TASK,
        ),
        _tool("task checkpoints", "List the saved states of a task's worktree.", id=_TASK),
        _tool("task findings", "List what reviewers found in a task's work.", id=_TASK),
        _tool("task compare", "Get the ranking of a best-of task's lanes.", id=_TASK),
        _tool("project ls", "List the registered projects."),
        _tool(
            "workflow ls",
            "List a project's workflows, with any errors.",
            _in_project("workflow ls"),
            project=_PROJECT,
        ),
        _tool(
            "workflow show",
            "Get a workflow's fields and steps.",
            _in_project("workflow show"),
            workflow="The workflow's name, from workflow_ls.",
            project=_PROJECT,
        ),
        _tool("agents", "List the agents: which are installed and signed in, and what each can do."),
        _tool(
            "task wait",
            "Wait until a task finishes or needs a person, and get the task.",
            lambda call, values: reading.wait(call.client, values, call.over, call.progress),
            id=_TASK,
            timeout="A duration with its unit, such as 90s or 30m; 50s by default and 1h at most. "
            "After it the result has timed_out: true, and the task goes on.",
        ),
        _tool("task cancel", "Stop a task and its lanes. The work is kept.", reads_only=False, id=_TASK),
        _tool(
            "task add",
            "Queue a task from a registered workflow that does not merge, and get the new task.",
            _create,
            reads_only=False,
            title="What is to be done, in one line.",
            description="The details of what is to be done.",
            project=_PROJECT,
            workflow="A workflow's name, from workflow_ls. By default, the project's own default.",
            fields="Values for the workflow's fields, by name. workflow_show lists the fields.",
            agent="An agent's name, from the agents tool.",
            restricted="Let agents edit files, and have them ask a person about anything else.",
            after="The ids of tasks that must be done before this one starts.",
            idempotency_key="Printable ASCII. Repeating a call with the same key makes no second task.",
        ),
    )
    return {tool.name: tool for tool in tools}


def _tool(
    path: str, help: str, handler: Handler | None = None, *, reads_only: bool = True, **described: str
) -> Tool:
    """Makes a tool of a command.

    `described` has the arguments that the tool takes, each with its description.
    """
    # A command that takes several tasks is called with one `id` at a time.
    declared = {ID.key: ID} | {it.key: it for it in VERBS[path].arguments}
    taken = tuple(copy.copy(declared[key]) for key in described)
    for argument in taken:
        argument.help = described[argument.key]
        argument.required |= argument.key in _ALWAYS_REQUIRED
    handler = handler or (lambda call, values: BY_PATH[path].call(call.client, values))
    return Tool(path.replace(" ", "_"), help, taken, handler, reads_only)


def _tasks(call: Call, values: Values) -> object:
    return BY_PATH["task ls"].call(call.client, values | {"limit": values["limit"] or 20})


def _in_project(path: str) -> Handler:
    """Runs a command in a project that is registered already.

    Left to itself, it would register the repository around it.
    """

    def handle(call: Call, values: Values) -> object:
        project = lookup.project(call.client, values["project"])
        return BY_PATH[path].call(call.client, values | {"project": project["id"]})

    return handle


def _create(call: Call, values: Values) -> object:
    """Creates a task for an agent. The daemon is told who asks, and applies the limits."""
    return _in_project("task add")(call, values | {"caller": {"task_id": _own_task(call.client)}})


def _own_task(client: Client) -> int | None:
    """The task that this server runs in. Some agents hide their variables, so the directory counts too."""
    number = os.environ.get("VINCENT_TASK_ID")
    homes, here = (client.paths.worktrees.resolve(), client.paths.reviews.resolve()), Path.cwd()
    if not number and (checkout := next((it for it in (here, *here.parents) if it.parent in homes), None)):
        number = checkout.name.partition("-")[0]
    if number and not (number.isascii() and number.isdigit()):
        raise InvalidError(f"VINCENT_TASK_ID: must be a task's number, not {number!r}")
    return int(number) if number else None
