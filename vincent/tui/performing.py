"""Carries out commands from the shared table: asks what must be asked, calls, and shows the answer."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from vincent.client import following
from vincent.client.api import RefusedError
from vincent.client.commands import BY_PATH, COMMANDS
from vincent.client.editing import edited_step
from vincent.client.table import Argument, Command, Values
from vincent.client.views.lines import DIM, WARN, Line, Span, paragraph
from vincent.client.views.proof import casts_doubt
from vincent.model.errors import VincentError
from vincent.model.replies.preview import MergePreview
from vincent.model.replies.tasks import TaskDetail, TaskSummary
from vincent.tui.background import Fetched
from vincent.tui.bindings import Binding
from vincent.tui.dialogs import Confirmation, Reading
from vincent.tui.forms.answer import Answer
from vincent.tui.forms.choices import checkout_here
from vincent.tui.forms.command import CommandForm
from vincent.tui.forms.form import Form
from vincent.tui.forms.new_task import NewTaskForm
from vincent.tui.services import Services
from vincent.tui.terminal import Terminal

_MOST_NAMED = 6
_ALWAYS_A_FORM = ("task add", "task fork", "finding resolve")
_DECIDES_AT_ONCE = ("approve", "reject", "skip")
_DOUBLED_WITHIN = 0.5
_PREVIEW = BY_PATH["task preview"]


@dataclass(frozen=True)
class Target:
    """What the user points at. `values` go with every call, and a form's options start with them."""

    values: Values = field(default_factory=dict)
    names: Mapping[str, str] = field(default_factory=dict)  # What the user calls each of those values.
    task: TaskSummary | None = None
    marked: tuple[TaskSummary, ...] = ()
    on_success: Callable[[Command, Any], None] = lambda *_: None
    editable: bool = False  # Whether `task` is blocked at a step that a retry can rewrite.
    shown: Values = field(default_factory=dict)  # The guards for `task`, from its panes.
    previews: Mapping[int, Fetched[MergePreview]] = field(default_factory=dict)  # By task, for a dialog.

    def guards(self, command: Command, task: TaskSummary) -> Values:
        """What the user has been shown of a task, so that the daemon refuses if it is no longer so."""
        seen: Values = {"run_id": task.get("run_id"), "input_id": task.get("pending_input", {}).get("id")}
        seen |= self.shown if self.task and self.task["id"] == task["id"] else {}
        if (preview := self.previews.get(task["id"])) and preview.value:
            tree = preview.value.get("tree")  # Without one, the daemon has nothing to compare.
            seen["expected_tree"] = tree and (seen.get("expected_tree") or tree)
        return {it.key: seen.get(it.key) for it in command.arguments if it.guard}

    def tasks_for(self, command: Command) -> list[TaskSummary]:
        """Those that the command can act on now."""
        if not _is_about_tasks(command):
            return []
        several = self.marked if "ids" in _positional(command) else ()
        pointed = several or ([self.task] if self.task else [])
        return [it for it in pointed if not command.action or command.action in it["available_actions"]]

    def allows(self, command: Command) -> bool:
        return not _is_about_tasks(command) or bool(self.tasks_for(command))

    def unknown(self, command: Command) -> list[Argument]:
        known = {"id", "ids", *self.values}
        return [it for it in command.arguments if not it.guard and (it.is_option or it.key not in known)]

    def named(self, command: Command) -> str:
        if not _is_about_tasks(command):
            return ", ".join(self.names[key] for key in _positional(command) if key in self.names)
        tasks = self.tasks_for(command)
        whose = f"task {tasks[0]['id']}" if len(tasks) == 1 else f"{len(tasks)} tasks"
        keys = (it.key for it in command.arguments if not it.guard)
        return ", ".join([whose, *(self.names[key] for key in keys if key in self.names)])

    def preview(self, task: TaskSummary, cells: int) -> list[Line]:
        """What a merge would do to the task, without the view's heading, once the daemon has said."""
        if not (fetched := self.previews.get(task["id"])):
            return []
        if fetched.value:
            return _PREVIEW.view(fetched.value, cells)[1:]
        return paragraph(fetched.error or "Reading the preview…", WARN if fetched.error else DIM)


class Performer:
    def __init__(self, services: Services, terminal: Terminal) -> None:
        self._services, self._terminal = services, terminal
        self._client, self._background = services.client, services.background
        self._overlays, self._daemon = services.overlays, services.daemon
        self._last_press: tuple[object, float] = (None, 0.0)

    def bindings(self, subject: Target) -> list[Binding]:
        """The table's keys. Where two commands share one, the first that can act has it."""
        keyed = sorted((it for it in COMMANDS if it.key), key=lambda it: not subject.allows(it))
        found = []
        for command in keyed:
            name = command.action.replace("_", "-")
            about = f"{name or command.path.removeprefix('task ')}: {command.help}"
            states = (it["state"] for it in subject.tasks_for(command))
            offer = name if any(is_prominent(command, state) for state in states) else ""
            if command.path == "task poke" and subject.task and subject.task["queued_reason"] == "waiting":
                offer = "poke"
            found.append(Binding([command.key], about, partial(self._press, command, subject), offer))
            if command.action == "pause":
                at_once = partial(self.begin, command, replace(subject, values={"now": True}))
                found.append(Binding(["P"], "pause now: stop the attempt at once", at_once))
            if command.action == "retry":
                about = "edit: rewrite the blocked step in $EDITOR, and retry it"
                one = replace(subject, marked=())
                offer = "edit" if one.editable and one.allows(command) else ""
                found.append(Binding(["E"], about, partial(self._edit_and_retry, command, one), offer))
        return found

    def key_for(self, keys: list[str], path: str, subject: Target, hint: str) -> Binding:
        """A screen's own key for a command, which opens its form if it has options."""
        command = BY_PATH[path]
        return Binding(keys, command.help, partial(self.begin, command, subject, options=True), hint)

    def begin(self, command: Command, subject: Target, *, options: bool = False) -> Form | None:
        """Begins a command. A form opens if something must be typed, or with `options` if anything can be."""
        if not subject.allows(command):
            self._overlays.tell(paragraph(_refusal(command, subject), WARN), lasting=True)
            return None
        unknown = subject.unknown(command)
        needed = any(it.required or not it.is_option for it in unknown)
        optional = [it for it in unknown if not (it.switch and command.confirm)]
        if needed or command.path in _ALWAYS_A_FORM or (options and optional):
            self._overlays.open(form := self._form(command, subject))
            return form
        if command.confirm:
            self._confirm(command, subject)
        else:
            self._send(command, subject, None, {})
        return None

    def lend_terminal(self, work: Callable[[], None]) -> bool:
        """Runs work that needs the terminal, such as an editor. If it fails, says so and gives False."""
        try:
            with self._terminal.lent():
                work()
        except (VincentError, OSError) as error:
            self._overlays.complain(str(error))
            return False
        return True

    def _press(self, command: Command, subject: Target) -> None:
        """Handles a command's key.

        A doubled or held one decides once, since the next gate can be drawn sooner than anyone can read it.
        """
        pressed, now = (command.path, subject.task and subject.task["id"]), time.monotonic()
        (last, at), self._last_press = self._last_press, (pressed, now)
        if command.action in _DECIDES_AT_ONCE and pressed == last and now - at < _DOUBLED_WITHIN:
            self._overlays.tell(paragraph(f"A doubled {command.key} counts once.", WARN))
        else:
            self.begin(command, subject)

    def _form(self, command: Command, subject: Target) -> Form:
        subject = self._previewed(command, subject)
        send = partial(self._send, command, subject)
        if command.action == "answer" and subject.task:
            return Answer(self._overlays, self._daemon, subject.task, send)
        arguments, initial = subject.unknown(command), self._initial(command, subject)
        if command.path == "task add":
            return NewTaskForm(self._services, arguments, initial, send)
        # The title names only what the form cannot change.
        fixed = {key: name for key, name in subject.names.items() if key in _positional(command)}
        whose = replace(subject, names=fixed).named(command)
        about = " · ".join(filter(None, (command.path, whose, command.help)))
        if len(tasks := subject.tasks_for(command)) != 1:
            return CommandForm(self._services, about, arguments, initial, send)
        return CommandForm(
            self._services, about, arguments, initial, send, partial(subject.preview, tasks[0])
        )

    def _initial(self, command: Command, subject: Target) -> Values:
        if command.path in ("task add", "trigger add"):
            return self._starting_point(subject)
        if command.path == "task edit" and (task := subject.task):
            detail = self._daemon.detail
            description = detail["description"] if detail and detail["id"] == task["id"] else ""
            return {"title": task["title"], "description": description}
        return subject.values | {"all_open": True} if command.action == "revise" else subject.values

    def _starting_point(self, subject: Target) -> Values:
        """A project that the user has picked out, else the repository around them, else the task's."""
        here, projects = checkout_here(self._client), self._daemon.projects
        if here and (subject.task or "project" not in subject.values):
            return {"project": next((it["id"] for it in projects if it["path"] == str(here)), None)}
        return {"project": projects[0]["id"] if projects else None} | subject.values

    def _confirm(self, command: Command, subject: Target) -> None:
        subject = self._previewed(command, subject)

        def way(key: str, words: str, hint: str, **values: object) -> Binding:
            return Binding([key], words, partial(self._send, command, subject, None, values), hint)

        switches = [it for it in subject.unknown(command) if it.switch]
        ways = [way("y", "yes", "yes")]
        for it in switches:
            taken = {*Confirmation.REFUSALS, *(key for other in ways for key in other.keys)}
            key = next(letter for letter in f"{it.key}0" if letter not in taken)
            ways.append(way(key, f"yes: {it.help} ({it.name})", it.name.lstrip("-"), **{it.key: True}))
        tasks = subject.tasks_for(command)
        doubted = sorted({it["proof"] or "" for it in tasks if casts_doubt(it.get("proof"))})
        if command.action == "merge" and doubted:
            ways.append(
                way(
                    "!",
                    f"yes, and accept the verdict {', '.join(doubted)} (--accept)",
                    "accept",
                    accept=doubted,
                )
            )

        def about(cells: int) -> list[Line]:
            lines: list[Line] = []
            for task in tasks[:_MOST_NAMED]:
                lines += [[Span(f"{task['id']}  ", DIM), Span(task["title"])], *subject.preview(task, cells)]
            lines += [[Span(f"and {len(tasks) - _MOST_NAMED} more")]] if len(tasks) > _MOST_NAMED else []
            return lines + paragraph(_effect(command, tasks), DIM)

        question = f"{command.confirm} {subject.named(command)}".strip()
        self._overlays.open(Confirmation(self._overlays, f"{question}?", about, ways))

    def _previewed(self, command: Command, subject: Target) -> Target:
        """For a merge, asks the daemon what it would do to each task that a dialog names."""
        previews: dict[int, Fetched[MergePreview]] = {}
        if command.action == "merge":
            for task_id in (task["id"] for task in subject.tasks_for(command)[:_MOST_NAMED]):
                previews[task_id] = Fetched(self._background)
                previews[task_id].want(task_id, partial(_PREVIEW.call, self._client, {"id": task_id}))
        return replace(subject, previews=previews)

    def _edit_and_retry(self, retry: Command, subject: Target) -> None:
        def edit(task: TaskDetail) -> None:
            override: Values = {}
            if self._overlays.dialogs or not self.lend_terminal(lambda: override.update(edited_step(task))):
                return
            # Through the form, where the text stays if the daemon refuses it.
            if form := self.begin(retry, replace(subject, values=override), options=True):
                form.submit()

        if subject.task and subject.allows(retry):
            read = partial(self._client.task, subject.task["id"])
            self._background.run(read, edit, self._overlays.complain)
        else:
            self.begin(retry, subject)

    def _send(self, command: Command, subject: Target, form: Form | None, typed: Values) -> None:
        """Runs the command for each of its tasks.

        One that refuses does not keep the rest from being tried.
        """
        values = dict.fromkeys(it.key for it in command.arguments) | subject.values | typed
        tasks = subject.tasks_for(command)
        calls = [values | {"id": task["id"]} | subject.guards(command, task) for task in tasks] or [values]

        def work() -> tuple[list[Any], list[str]]:
            replies, refusals = [], []
            for call in calls:
                try:
                    replies.append(command.call(self._client, call))
                except RefusedError as error:
                    refusals.append(str(error))
            return replies, refusals

        def done(outcome: tuple[list[Any], list[str]]) -> None:
            replies, refusals = outcome
            if refusals:  # No event tells of an edit by hand, so the diff is read again.
                self._daemon.news += 1
            if form and not replies:
                form.refused(refusals[0])
                return
            if form:
                self._overlays.close(form)
            for reply in replies:
                self._show(command, reply)
                subject.on_success(command, reply)
            for refusal in refusals:
                self._overlays.complain(refusal)

        self._background.run(work, done, form.refused if form else self._overlays.complain, writes=True)

    def _show(self, command: Command, reply: Any) -> None:
        lines = command.view(reply, self._terminal.size[1])
        if command.path == "ask":
            self._overlays.tell(lines)
            wait = partial(following.until_at_rest, self._client, reply["id"])
            self._background.run(wait, self._show_answer, self._overlays.complain)
        elif command.path in ("project add", "project set", "trigger add", "trigger set"):
            self._overlays.tell(lines[:1])  # Their screens have the rest.
        elif command.action or command.confirm or command.path == "task fork" or len(lines) <= 1:
            self._overlays.tell(lines, lasting=len(lines) > 1)
        else:
            self._overlays.open_behind(Reading(self._overlays, command.path, partial(command.view, reply)))
        if command.path.startswith(("task ", "trigger ")) and isinstance(reply, dict):
            for warning in reply.get("warnings", ()):
                self._overlays.tell(paragraph(f"Warning: {warning}", WARN), lasting=True)

    def _show_answer(self, task: TaskDetail) -> None:
        if task["archived_from"] == "done":  # Otherwise it is on the board, or was cancelled.
            self._overlays.open_behind(
                Reading(self._overlays, task["title"], partial(BY_PATH["ask"].view, task))
            )


def is_prominent(command: Command, state: str) -> bool:
    """Whether to offer an action first. Those that work in most states would crowd out the rest."""
    if command.action in ("revise", "check"):
        return state in ("done", "aborted")
    return command.action not in ("prove", "sync") and (command.action, state) != ("pause", "awaiting_input")


def _effect(command: Command, tasks: list[TaskSummary]) -> str:
    """What the command will do. Cancelling `task merge` keeps the task, but not what came with the merge."""
    usual = f"This will {command.help}."
    merging = [str(it["id"]) for it in tasks if command.action == "cancel" and it.get("merging")]
    if not merging:
        return usual
    unmerge = "give up the merge, and put the files back as they were before it"
    if len(merging) == len(tasks):
        return f"This will {unmerge}."
    return f"{usual} For task {', '.join(merging)} it will instead {unmerge}."


def _positional(command: Command) -> list[str]:
    return [argument.key for argument in command.arguments if not argument.is_option]


def _is_about_tasks(command: Command) -> bool:
    return bool({"id", "ids"} & {*_positional(command)})


def _refusal(command: Command, subject: Target) -> str:
    verb = command.path.removeprefix("task ")
    if subject.marked and "ids" in _positional(command):
        return f"None of the selected tasks offers {verb}."
    if subject.task:
        return f"Task {subject.task['id']} is {subject.task['state']}, and does not offer {verb}."
    return f"Select a task on the board first: {verb} needs one."
