"""The workflows that a project sees, each with its graph or its errors."""

import os
import subprocess
from functools import partial

from vincent.client.editing import edit_file
from vincent.client.table import AGENT_CHOICE, Argument, Values
from vincent.client.views import workflows
from vincent.client.views.lines import BAD, DIM, WARN, Line, Span, paragraph
from vincent.model.errors import VincentError
from vincent.model.replies.projects import ProjectReply
from vincent.model.replies.workflows import DefinedWorkflow, WorkflowEntry, WorkflowList
from vincent.settings.paths import own_command
from vincent.tui.background import Fetched
from vincent.tui.bindings import Binding
from vincent.tui.canvas import Canvas
from vincent.tui.forms.choices import checkout_here
from vincent.tui.forms.command import CommandForm
from vincent.tui.forms.form import Form
from vincent.tui.performing import Performer, Target
from vincent.tui.screens.listing import ListingScreen
from vincent.tui.screens.projects import project_subject
from vincent.tui.services import Services

_WISH = Argument("TEXT", "what it should do")
_THEN_WAIT = '"$@"; code=$?; printf "\\nPress enter to go back. "; read -r _; exit $code'


class Workflows(ListingScreen):
    def __init__(self, services: Services, performer: Performer) -> None:
        super().__init__(services, performer)
        self._listing: Fetched[WorkflowList] = Fetched(services.background)
        self._definition: Fetched[DefinedWorkflow] = Fetched(services.background)
        self._here = str(checkout_here(services.client))
        self._turns = self._visits = 0

    def subject(self) -> Target:
        project, entry = project_subject(self._project()), self._entry()
        workflow = {"workflow": entry["name"]} if entry else {}
        return Target(project.values | workflow, {**project.names, **workflow})

    def bindings(self) -> list[Binding]:
        others = "project" if len(self._daemon.projects) > 1 else ""
        return [
            Binding(["a"], "have an agent write a workflow", self._ask_what_to_create, "create"),
            Binding(["e", "E"], "edit the file in $EDITOR", self._edit, "edit"),
            self._focus_binding("the graph"),
            Binding(["]", "right"], "the next project's workflows", partial(self._turn, 1), others),
            Binding(["[", "left"], "the previous project's", partial(self._turn, -1)),
            *self._moves(),
        ]

    def hide(self) -> None:
        super().hide()
        self._visits += 1

    def draw(self, canvas: Canvas, title: Line) -> None:
        project = self._project()
        scope = project["id"] if project else None
        version = (scope, self._daemon.registry, self._visits)
        self._listing.want(version, partial(self._client.get, "/workflows", project_id=scope))
        if not (self._listing.value and (entry := self._entry())):
            canvas.box(title).put_centred(paragraph(self._listing.error, BAD))
            return
        table = workflows.listing(self._listing.value, canvas.width - 5)[: self._selection.count + 1]
        note = [Span("as seen from ", DIM), Span(project["name"])] if project else []
        rest = self._draw_table(canvas, title, table, note)
        name, *lines = workflows.detail(self._defined(entry, version), rest.width - 4)
        self._draw_details(rest, (entry["name"], entry["file"]), name, lines)

    def _defined(self, entry: WorkflowEntry, version: tuple[int | None, int, int]) -> DefinedWorkflow:
        """The entry with its definition. A broken file gets none, though another may have its name."""
        read = partial(self._client.get, "/workflows/definition", name=entry["name"], project_id=version[0])
        self._definition.want((version, entry["name"]), read)
        known = self._definition.value
        same = known and (known["name"], known["file"]) == (entry["name"], entry["file"])
        return {**entry, "definition": known["definition"] if known and same else None}

    def _project(self) -> ProjectReply | None:
        here_first = sorted(self._daemon.projects, key=lambda it: it["path"] != self._here)
        return here_first[self._turns % len(here_first)] if here_first else None

    def _entry(self) -> WorkflowEntry | None:
        return self._selection.among(self._listing.value["workflows"] if self._listing.value else [])

    def _turn(self, by: int) -> None:
        self._turns += by

    def _edit(self) -> None:
        if (entry := self._entry()) and entry["file"]:
            self._performer.lend_terminal(partial(edit_file, entry["file"]))
            self._visits += 1
        elif entry:
            said = f"{entry['name']} is built in. `vincent workflow init` writes one of your own."
            self._services.overlays.tell(paragraph(said, WARN), lasting=True)

    def _ask_what_to_create(self) -> None:
        title = "workflow create · have an agent write a workflow, and see it before it is saved"
        form = CommandForm(self._services, title, (_WISH, *AGENT_CHOICE), {}, self._create)
        self._services.overlays.open(form)

    def _create(self, form: Form, values: Values) -> None:
        """Lends the terminal to `vincent workflow create`, which shows the workflow and asks to save it."""
        options = [f"{it.name}={values[it.key]}" for it in AGENT_CHOICE if values[it.key]]
        argv = [*own_command(), "workflow", "create", *options, "--", values["text"]]
        project, env = self._project(), os.environ | self._client.paths.variables()

        def work() -> None:
            script = ["/bin/sh", "-c", _THEN_WAIT, "sh", *argv]
            if subprocess.call(script, cwd=project["path"] if project else None, env=env):
                raise VincentError("no workflow was written")

        if self._performer.lend_terminal(work):
            self._services.overlays.close(form)
        form.sending = False  # After a failure it stays open, with what was typed.
        self._visits += 1
