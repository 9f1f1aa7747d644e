"""A command for each task action."""

from __future__ import annotations

from collections.abc import Callable

from vincent.client import attaching
from vincent.client.api import Client
from vincent.client.table import (
    AGENT_CHOICE,
    ATTACH,
    ID,
    IDS,
    Argument,
    Command,
    Values,
    given,
    refuse_both,
    whole_number,
)
from vincent.client.views import action_replies
from vincent.model.errors import InvalidError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.client.views.lines import Line
    from vincent.model.replies.actions import ActionReply
    from vincent.model.replies.tasks import QuestionReply

# Each front end runs these two in its own way, since they need its terminal.
TAKING_OVER = {
    "shell": "open your shell in a task's worktree; a running task is paused first",
    "attach": "open the agent's own CLI on a task's conversation; a running task is paused first",
}
_COMMENT = Argument("-m, --comment TEXT", "your comment, which becomes the gate's result")
_HAND_BACK = (
    Argument("--note TEXT", "tell the agent this too, besides which files you changed"),
    Argument("--done", "you have finished the step yourself, so only its check runs"),
)
PROOF_FLAGS = (
    Argument("--check CMD", "the command to prove, in place of the usual checks"),
    Argument("--hunks", "also put back each hunk of code alone, to find those that are untested"),
)
_RUN_ID = Argument(
    "--run-id N",
    "refuse unless this is the Run id that `vincent task show` gives",
    convert=whole_number,
    guard=True,
)
_FIX = Argument("--fix", "have the agent mend a conflict or a red check")
_TREE = Argument(
    "--expected-tree SHA", "refuse unless this is the Tree that `vincent task receipt` gives", guard=True
)


def _act(client: Client, task_id: int, action: str, body: Values) -> ActionReply:
    task: ActionReply = client.post(f"/tasks/{task_id}/{action}", body)
    return task


def _action(
    name: str,
    help: str,
    *arguments: Argument,
    key: str = "",
    confirm: str = "",
    view: Callable[[ActionReply, int], list[Line]] = action_replies.outcome,
    body: Callable[[Values], Values] = dict,
) -> Command:
    """The command of a task action. Every argument after the first is a key of the action's body."""

    def call(client: Client, values: Values) -> ActionReply:
        return _act(client, values["id"], name, body(given(values, *(it.key for it in arguments[1:]))))

    path = f"task {name.replace('_', '-')}"
    return Command(path, help, arguments, call, view, action=name, key=key, confirm=confirm)


def _to_merge(body: Values) -> Values:
    refuse_both(body, "--push", "--no-push")
    if body.pop("no_push", False):
        body["push"] = False
    return body


def _revise(client: Client, values: Values) -> ActionReply:
    body = given(values, "text", "finding_ids", "all_open") | attaching.uploaded(client, values)
    return _act(client, values["id"], "revise", body)


def _meant(question: QuestionReply, typed: str | list[str]) -> str | list[str]:
    """The answer that was meant.

    Numbers stand for the options that they are listed with, unless an option is that very text.
    """
    options = question.get("options", ())
    if isinstance(typed, list) or typed in options:
        return typed
    by_number = {str(number): option for number, option in enumerate(options, 1)}
    numbers = typed.replace(",", " ").split() if question.get("multi_select") else [typed]
    return [by_number[it] for it in numbers] if numbers and all(it in by_number for it in numbers) else typed


def _answer(client: Client, values: Values) -> ActionReply:
    """Sends the answers: for each question, in order, a text or a list of the options chosen.

    With `allow` or `deny`, it is the words of a message.
    """
    task_id, seen = values["id"], given(values, "input_id")
    refuse_both(values, "--allow", "--deny")
    if values.get("allow") or values.get("deny"):
        message = " ".join(values.get("answers") or ())
        return _act(
            client, task_id, "answer", {"allow": bool(values.get("allow")), "message": message, **seen}
        )
    pending = client.task(task_id).get("pending_input")
    input_id = pending.get("id") if pending else None
    if seen and seen["input_id"] != input_id:
        return _act(client, task_id, "answer", seen)  # The daemon's refusal says what is asked now.
    questions, answers = pending.get("questions", ()) if pending else (), values.get("answers") or ()
    if pending and "permission" in pending:
        raise InvalidError("the agent asks for permission; give --allow or --deny")
    if pending and len(answers) != len(questions):
        raise InvalidError(f"the agent asks {len(questions)} question(s); give one quoted answer for each")
    by_text = {
        question["text"]: _meant(question, answer)
        for question, answer in zip(questions, answers, strict=False)
    }
    return _act(client, task_id, "answer", {"answers": by_text, "input_id": input_id})


COMMANDS = (
    _action("approve", "pass the gate that a task waits at", IDS, _COMMENT, _RUN_ID, _TREE, key="a"),
    _action(
        "reject",
        "refuse the gate that a task waits at; the task usually blocks",
        IDS,
        _COMMENT,
        _RUN_ID,
        key="x",
    ),
    Command(
        "task revise",
        "ask a task's agent for changes; the checks then run again",
        (
            ID,
            Argument("[TEXT]", "what to change"),
            Argument("--all", "send every open finding too, including your comments", key="all_open"),
            ATTACH,
        ),
        _revise,
        action_replies.revised,
        action="revise",
        key="f",
    ),
    Command(
        "task answer",
        "answer an agent's question, or its request for permission",
        (
            ID,
            Argument(
                "[ANSWER...]",
                "one for each question; with --deny, what to do instead; leave it out to be asked",
                key="answers",
            ),
            Argument("--allow", "grant the permission that it asks for"),
            Argument("--deny", "refuse it"),
            Argument(
                "--input-id ID",
                "refuse unless this is the Input id that `vincent task show` gives",
                guard=True,
            ),
        ),
        _answer,
        action_replies.outcome,
        action="answer",
        key="i",
    ),
    _action(
        "steer",
        "send a message to a running task's agent",
        ID,
        Argument("TEXT", "the message"),
        key="m",
    ),
    _action(
        "retry",
        "try a blocked step again, with all its retries",
        IDS,
        Argument("--prompt TEXT", "a new prompt for the step, as a template", key="prompt_override"),
        Argument(
            "--command CMD", "a new command for the step, as a template", key="run_override", alias="--run"
        ),
        Argument("--check CMD", "a new check for the step", key="check_override"),
        Argument("--branch NAME", "a new name for the task's branch", key="branch_override"),
        Argument("-m, --message TEXT", "a new message for the commits that vincent makes"),
        *AGENT_CHOICE,
        *_HAND_BACK,
        key="r",
    ),
    _action(
        "repair",
        "have an agent mend a blocked task's worktree",
        ID,
        Argument("PROMPT", "what to mend; the agent is told about the failure too"),
        *AGENT_CHOICE,
        key="R",
    ),
    _action("skip", "move past a blocked step or a gate", IDS, _RUN_ID, key="s"),
    _action(
        "pause",
        "hold a task at its next step",
        IDS,
        Argument("--now", "stop its attempt at once; that uses no retry"),
        key="p",
    ),
    _action("resume", "let a paused task go on", IDS, *_HAND_BACK, key="p"),
    _action("check", "run a task's checks on its files as they are now", IDS, key="K"),
    _action(
        "prove", "find out whether a task's checks pass because of its change", IDS, *PROOF_FLAGS, key="T"
    ),
    _action("reopen", "take up an aborted task again, or bring back an archived one", IDS, key="O"),
    _action("cancel", "stop a task and its lanes, keeping the work", IDS, key="c", confirm="Cancel"),
    _action(
        "follow_up",
        "do more work on a finished task, with no check",
        ID,
        Argument("[PROMPT]", "for the agent, which continues its conversation"),
        Argument("--command CMD", "run this command instead", key="run", alias="--run"),
        Argument("--workflow NAME", "run this workflow instead"),
        *AGENT_CHOICE,
        view=action_replies.followed_up,
    ),
    _action(
        "merge",
        "land a finished task on its base, once the result has passed its checks",
        IDS,
        Argument("--method METHOD", "squash (the default), merge or ff_only"),
        Argument("-m, --message TEXT", "the commit's message; by default the task's title"),
        Argument("--force", "even with blocking findings open; the checks still run"),
        Argument("--accept VERDICT...", "merge despite this verdict of its proof; repeat for more"),
        Argument("--push", "land it on the base's upstream, and then move the local branch"),
        Argument("--no-push", "land it on the local branch only, whatever the project says"),
        _FIX,
        Argument("--into BRANCH", "land it on this branch instead"),
        Argument("--archive", "archive it once it has landed"),
        Argument("--delete-branch", "archive it once it has landed, and delete its branch"),
        _TREE,
        key="M",
        confirm="Merge",
        body=_to_merge,
    ),
    _action(
        "sync",
        "bring the base into a done task without landing it, and run its checks again",
        IDS,
        Argument("--method METHOD", "merge (the default) or rebase"),
        Argument("--fetch", "take the base's upstream, as it is now"),
        _FIX,
    ),
    _action(
        "archive",
        "remove a finished task's worktree; a branch with commits stays",
        IDS,
        Argument("--force", "even with uncommitted work, which is kept in a checkpoint"),
        Argument("--delete-branch", "delete its branch too, if all of its work has landed"),
        key="A",
        confirm="Archive",
    ),
)
