"""Creating, reading and amending tasks."""

from __future__ import annotations

import os
from urllib.parse import quote

from vincent.client import attaching, lookup
from vincent.client.api import Client
from vincent.client.table import (
    AGENT_CHOICE,
    ATTACH,
    FIELD,
    ID,
    IDS,
    ONLY_PROJECT,
    PROJECT,
    Argument,
    Command,
    Values,
    dollars,
    given,
    number,
    refuse_both,
    task_id,
    tries,
    whole_number,
)
from vincent.client.views import action_replies
from vincent.client.views import tasks as views
from vincent.client.views.lines import Span
from vincent.model.errors import InvalidError
from vincent.model.states import NEEDS_PERSON

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.actions import ActionReply
    from vincent.model.replies.tasks import StatusReply, TaskReply

WORKFLOW = Argument("--workflow NAME", "a workflow's name; `vincent workflow ls` lists them")
CAPS = (
    Argument(
        "--max-cost USD",
        "the most dollars that the task and its lanes may use; 0 is no cap",
        key="max_task_cost_usd",
        convert=dollars,
    ),
    Argument(
        "--max-tokens N",
        "the most tokens that the task and its lanes may use; 0 is no cap",
        key="max_task_tokens",
        convert=whole_number,
    ),
)
BASE = Argument("--base-branch REF", "the branch, tag or commit to start from")
_SETTINGS = (
    BASE,
    Argument("--from REV", "start with the work of this branch or commit", key="start_from"),
    Argument("--branch NAME", "the name of the task's branch", key="branch_name"),
    Argument("--priority N", "a higher one starts first", convert=whole_number),
    *AGENT_CHOICE,
    Argument("--restricted", "let agents edit files, and ask you about anything else"),
    Argument("--runner NAME", "where its steps run: one of config.yaml's runners"),
    Argument("--paused", "hold the task until it is resumed"),
    Argument("--after ID...", "wait until this task is done; repeat for more", convert=task_id),
    Argument("--stack", "start from the branch of the task in --after"),
    Argument("--fetch", "fetch the base branch, and start from its upstream"),
    Argument(
        "--issue N",
        "take the title and description from this issue",
        key="github_issue",
        convert=task_id,
        alias="--github-issue",
    ),
    Argument(
        "--from-pr N",
        "start with the work of this open pull request",
        key="github_pull",
        convert=task_id,
        alias="--github-pull",
    ),
    *CAPS,
)
UNTIL = Argument("--until STATE", "tend the pull request until it is opened, green or merged")
RUN_FLAGS = (
    Argument(
        "--check CMD", "a command that must pass, by default the project's; the agent gets two more tries"
    ),
    Argument("--plan", "have the agent plan first, and wait for your approval"),
    Argument("--merge", "then land it on the branch that it started from"),
    Argument("--push", "with --merge, land it on that branch's upstream"),
    Argument("--pr", "then open a pull request and tend it; with --merge, merge that too"),
    UNTIL,
    Argument("--prove", "prove that the check passes because of the change, even if it is slow"),
    Argument("--no-prove", "make no proof, even if the check is quick"),
    Argument("--review AGENT...", "have this agent review it, and mend what blocks; repeat for more"),
    Argument(
        "--best-of N",
        "try several times and keep the best: a number, or agents with commas between",
        convert=tries,
    ),
    Argument(
        "--minimize CMD", "keep trying, and keep each change that lowers the last number that this prints"
    ),
    Argument("--maximize CMD", "as --minimize, for a number that should rise"),
    Argument("--target N", "with --minimize or --maximize, stop at this number", convert=number),
    Argument("--command CMD", "run this instead of an agent"),
    Argument("--allow TOOL...", "with --restricted, a tool that needs no asking; repeat for more"),
)
TASK_FLAGS = (
    ATTACH,
    *_SETTINGS,
    FIELD,
    Argument("--idempotency-key KEY", "repeating the command with this key makes no second task"),
)

_TASK_KEYS = ("title", "description", "workflow", "workflow_yaml", "run", "caller", "env")
_FULL_AUTO = "Agents run in full-auto by default: any command, as you, unasked. --restricted limits them."


def create(client: Client, values: Values) -> ActionReply:
    body = given(values, *_TASK_KEYS, *(it.key for it in _SETTINGS))
    body["fields"] = dict(values.get("fields") or ())
    project = lookup.project(client, values.get("project"), register=True)
    if "start_from" in body and not values.get("project"):
        body["start_from"] = lookup.revision_here(values["start_from"])
    if "run" not in values and (run := run_options(values)):
        body["run"] = run
    if "run" in body or (body.get("workflow") or project["default_workflow"]) == "run":
        body = own_programs() | body
    body |= {"project_id": project["id"], **attaching.uploaded(client, values)}
    key = values.get("idempotency_key")
    if key and not (key.isascii() and key.isprintable()):
        raise InvalidError("--idempotency-key: must be printable ASCII")
    task: ActionReply = client.send("POST", "/tasks", body, headers={"Idempotency-Key": key} if key else None)
    _mention_full_auto(client, task)
    return task


def run_options(values: Values) -> Values:
    """What the daemon builds the workflow `run` from. Refuses any that is given beside another workflow."""
    options = given(values, *(it.key for it in RUN_FLAGS))
    if options and (values.get("workflow") not in (None, "", "run") or values.get("workflow_yaml")):
        raise InvalidError(
            f"--{next(iter(options)).replace('_', '-')} is for a run without a workflow; "
            "put it in the workflow"
        )
    refuse_both(options, "--prove", "--no-prove")
    if options.pop("no_prove", False):
        options["prove"] = False
    if "review" in options:
        options["review"] = [
            agent for typed in options["review"] for agent in typed.replace(",", " ").split() or [""]
        ]
    return options


def own_programs() -> Values:
    """The user's PATH and virtual environment, for a task.

    The daemon may have started long before, or in another project's.
    """
    return {"env": {name: os.environ.get(name) for name in ("PATH", "VIRTUAL_ENV")}}


def _ask(client: Client, values: Values) -> ActionReply:
    body = given(values, "question", "task_id", "continue", "base_branch", "max_task_cost_usd")
    body |= given(values, "agent", "model", "effort")
    if "task_id" not in body:
        body["project_id"] = lookup.project(client, values.get("project"), register=True)["id"]
    task: ActionReply = client.post("/ask", body | own_programs() | attaching.uploaded(client, values))
    return task


def _mention_full_auto(client: Client, task: TaskReply) -> None:
    """Warns of full-auto, once, at the first task that may run an agent that way."""
    said = client.paths.data_dir / "full-auto-notice"
    if not task["restricted"] and not said.exists():
        steps = client.task(task["id"])["workflow_steps"]
        if any(step["type"] in ("agent", "loop", "parallel", "fan_out") for step in steps):
            client.note(_FULL_AUTO)
            said.touch(0o600)


def _list(client: Client, values: Values) -> list[TaskReply]:
    project_id = lookup.project_filter(client, values)
    query = given(values, "state", "archived", "limit", "parent_id", "include_children", "since", "outcome")
    query |= {"q": " ".join(values["words"])} if values.get("words") else {}
    tasks = client.tasks(project_id=project_id, **query)
    if query.keys() <= {"state", "limit"}:
        waiting = client.tasks(project_id=project_id, state=",".join(NEEDS_PERSON), include_children=True)
        if lanes := ", ".join(str(task["id"]) for task in waiting if task["lane_id"]):
            client.note(f"Lanes that need you: {lanes}. List them with --lanes.")
    return tasks


def _outcome(typed: str) -> str:
    """An outcome as the API spells it. A list shows it with a space."""
    return typed.replace("-", "_").replace(" ", "_")


def _path(client: Client, values: Values) -> dict[str, str]:
    task = client.task(values["id"])
    if not task["worktree_path"] or not os.path.isdir(task["worktree_path"]):
        raise InvalidError(f"task {task['id']} is {task['state']}, and has no worktree")
    return {"path": task["worktree_path"]}


def _amend(client: Client, values: Values) -> TaskReply:
    body = given(values, "priority", "max_task_cost_usd", "max_task_tokens")
    if not body:
        return client.task(values["id"])
    task: ActionReply = client.send("PATCH", f"/tasks/{values['id']}", body)
    if task["block_reason"] == "cost_limit" and "priority" not in body:
        client.note(f"Carry on with `vincent task retry {task['id']}`.")
    return task


def _edit(client: Client, values: Values) -> ActionReply:
    body = given(values, "title", "description")
    body |= {"fields": dict(values["fields"])} if values.get("fields") else {}
    if not body:
        raise InvalidError("give --title, --description or --field")
    task: ActionReply = client.send("PATCH", f"/tasks/{values['id']}", body)
    return task


def _status(client: Client, values: Values) -> StatusReply:
    task, step = os.environ.get("VINCENT_TASK_ID", ""), os.environ.get("VINCENT_STEP_ID")
    if not task.isdigit() or not step:
        raise InvalidError(
            "this is for a running step to say what it is doing, and VINCENT_TASK_ID is not set here; "
            "did you mean `vincent daemon status` or `vincent task ls`?"
        )
    # The daemon keeps 256 bytes, and a wordy step must not fail for the size of its request.
    message = " ".join(values["message"] or ())[:2048].encode(errors="replace").decode()
    reply: StatusReply = client.post(
        f"/tasks/{task}/steps/{quote(step, safe='')}/status", {"message": message}
    )
    return reply


COMMANDS = (
    Command(
        "task add",
        "queue a task",
        (
            Argument("--title TITLE", "what the task is; --issue can give it instead"),
            Argument("--description TEXT", "more about it"),
            PROJECT,
            WORKFLOW,
            *RUN_FLAGS,
            *TASK_FLAGS,
        ),
        create,
        action_replies.created,
        key="n",
    ),
    Command(
        "ask",
        "ask an agent about this repository, or about a task's work; nothing is changed",
        (
            Argument("TEXT", "the question", key="question"),
            Argument("-c, --continue", "go on with the last question's conversation"),
            Argument("--task ID", "ask about this task's work", key="task_id", convert=task_id),
            PROJECT,
            ATTACH,
            *AGENT_CHOICE,
            BASE,
            CAPS[0],
        ),
        _ask,
        action_replies.answer,
        key="Q",
    ),
    Command(
        "task edit",
        "change a task that has not started",
        (
            ID,
            Argument("--title TITLE", "what the task is"),
            Argument("--description TEXT", "more about it"),
            FIELD,
        ),
        _edit,
        lambda task, _: [[Span(f"Task {task['id']} is now: {task['title']}")]],
    ),
    Command(
        "task ls",
        "list tasks, newest first, or search all of them",
        (
            Argument("[WORDS...]", "search titles, descriptions, branches and results, archived tasks too"),
            Argument("--since WHEN", "only those active since a time ago, such as 7d, or a date"),
            Argument(
                "--outcome OUTCOME",
                "only those that ended as merged, unmerged or no_changes",
                convert=_outcome,
            ),
            ONLY_PROJECT,
            Argument("--state STATE", "only those in these states, with commas between"),
            Argument("--archived", "list the archived ones instead"),
            Argument("--limit N", "at most this many; 0 is all", convert=whole_number),
            Argument("--parent ID", "the lanes of this task", key="parent_id", convert=task_id),
            Argument("--lanes", "list lanes too", key="include_children", alias="--include-children"),
        ),
        _list,
        views.listing,
    ),
    Command(
        "task show",
        "show a task and its attempts",
        (ID,),
        lambda client, values: client.task(values["id"]),
        views.detail,
    ),
    Command(
        "task path",
        "print the path of a task's worktree",
        (ID,),
        _path,
        lambda reply, _: [[Span(reply["path"])]],
    ),
    Command(
        "task rm",
        "delete an archived task for good, with its transcripts and checkpoints",
        (IDS, Argument("--force", "even if only its checkpoint has its work")),
        lambda client, values: client.send("DELETE", f"/tasks/{values['id']}", query=given(values, "force")),
        action_replies.deleted,
        confirm="Delete",
    ),
    Command(
        "task priority",
        "change a waiting task's priority",
        (ID, Argument("PRIORITY", "a higher one starts first", convert=whole_number)),
        _amend,
        lambda task, _: [[Span(f"Task {task['id']} has priority {task['priority']}.")]],
    ),
    Command(
        "task budget", "show or change how much a task may spend", (ID, *CAPS), _amend, action_replies.budget
    ),
    Command(
        "status",
        "from inside a step: say what it is doing",
        (Argument("MESSAGE...", "one short line; an empty one clears it"),),
        _status,
        lambda *_: [],
    ),
)
