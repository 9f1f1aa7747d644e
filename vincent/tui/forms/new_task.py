"""The form of `task add`, with the workflow's own fields, GitHub's issues, and what the task would get."""

from collections.abc import Sequence
from functools import partial

from vincent.client import lookup
from vincent.client.commands.tasks import RUN_FLAGS
from vincent.client.table import Argument, Values
from vincent.client.views.lines import DIM, WARN, Line, Span, facts, paragraph
from vincent.model.replies.github import ListedIssue, PrefillReply
from vincent.model.replies.workflows import FieldReply, ResolvedWorkflow
from vincent.tui.background import Fetched
from vincent.tui.forms.command import CommandForm
from vincent.tui.forms.fields import Choice, Entry, Picker, Text
from vincent.tui.forms.form import Send
from vincent.tui.services import Services

_BEFORE_DECLARED = ("title", "description", "project", "workflow")
_OF_A_RUN = tuple(it.key for it in RUN_FLAGS)
_AFTER_DECLARED = ("github_issue", "agent", "model", "effort")
_RESOLVED_FROM = ("workflow", "title", "agent", "model", "effort", "base_branch", "branch_name")
_NO_PREFILL = PrefillReply(title="", description="", fields={})


class NewTaskForm(CommandForm):
    verb = "create"

    def __init__(
        self, services: Services, arguments: Sequence[Argument], initial: Values, send: Send
    ) -> None:
        self._client, self._daemon = services.client, services.daemon
        self._issues: Fetched[list[ListedIssue]] = Fetched(services.background)
        self._issue_picker = Picker("GitHub issue", "fills in the title and description", False, self._listed)
        self._resolved: Fetched[ResolvedWorkflow] = Fetched(services.background)
        self._declared: dict[str, tuple[FieldReply, Entry]] = {}
        self._prefill = _NO_PREFILL
        self._workflow = ""
        super().__init__(services, "New task", arguments, initial, send)
        self.entries["title"].help, self.entries["fields"].label = "what the task is", "Other fields"
        self.entries["fields"].help = "NAME=VALUE, one on each line"
        self.refresh()

    def entry_for(self, argument: Argument) -> Entry:
        return self._issue_picker if argument.key == "github_issue" else super().entry_for(argument)

    def paste(self, text: str) -> None:
        """Takes pasted text.

        Of several lines pasted as the title, all but the first go to the description.
        """
        first, _, rest = text.strip("\n").partition("\n")
        if rest and (self.focus or self.fields[0]) is self.entries["title"]:
            self.entries["description"].paste(rest.strip("\n"))
            text = first
        super().paste(text)

    def refresh(self) -> None:
        project = self.choices.project()
        project_id = project["id"] if project else None
        self.entries["project"].value = str(project_id or self.chosen("project"))  # Once registered.
        usual = project["default_workflow"] if project else None
        self.entries["workflow"].help = (
            f"{usual}, the project's default" if usual else "run: one agent, its check, and a commit"
        )
        self._workflow = workflow = self.chosen("workflow") or usual or "run"
        self._declare(next((it["fields"] for it in self.choices.workflows() if it["name"] == workflow), []))
        self._follow_issue(project_id, workflow)
        self.entries["title"].required = not self._issue_picker.value
        body: Values = {key: text for key in _RESOLVED_FROM if (text := self.chosen(key).strip())}
        body |= {"workflow": workflow, "project_id": project_id, "fields": self._declared_values()}
        body["expand"] = True
        self._resolved.want((body, self._daemon.registry), partial(self._client.post, "/resolve", body))

    def values(self) -> Values:
        values = super().values() | {"workflow": self._workflow}
        values |= {} if self._workflow == "run" else dict.fromkeys(_OF_A_RUN)
        for _, entry in self._declared.values():
            self.require(entry)
        # The daemon fills in from the issue whatever is not sent, so what the user cleared is sent empty.
        cleared = dict.fromkeys(self._prefill["fields"], "")
        values["fields"] = [*(cleared | self._declared_values()).items(), *(values["fields"] or ())]
        return values | ({"description": values["description"] or ""} if self._prefill != _NO_PREFILL else {})

    def preview(self, cells: int) -> list[Line]:
        if self._resolved.error:
            return paragraph(self._resolved.error, WARN)
        return _resolution(self._resolved.value) if self._resolved.value else [[], []]

    def _declare(self, declarations: list[FieldReply]) -> None:
        """Shows the chosen workflow's fields. One that the last workflow had too keeps its value."""
        before, self._declared = self._declared, {}
        for it in declarations:
            known, entry = before.get(it["name"], (None, None))
            if entry is None or known != it:
                kept, entry = entry, _declared_entry(it)
                entry.value = kept.value if kept else self._prefill["fields"].get(it["name"], "")
            self._declared[it["name"]] = (it, entry)
        others = (key for key in self.entries if key not in _BEFORE_DECLARED + _OF_A_RUN + _AFTER_DECLARED)
        self.fields = [
            *(self.entries[key] for key in _BEFORE_DECLARED),
            *(entry for _, entry in self._declared.values()),
            *(self.entries[key] for key in _OF_A_RUN if self._workflow == "run"),
            *(self.entries[key] for key in (*_AFTER_DECLARED, *others)),
        ]

    def _declared_values(self) -> dict[str, str]:
        return {name: entry.value for name, (_, entry) in self._declared.items() if entry.value}

    def _listed(self) -> list[Choice]:
        return [
            Choice(str(it["number"]), f"#{it['number']} {it['title']}", Span(", ".join(it["labels"]), DIM))
            for it in (() if self._issues.error else self._issues.value or ())
        ]

    def _follow_issue(self, project_id: int | None, workflow: str) -> None:
        """Keeps the list of issues current. GitHub is asked only once the user comes to the field."""
        picker, issues = self._issue_picker, self._issues
        if self.focus is picker or picker.value:
            issues.want((project_id, workflow), partial(self._read_issues, project_id, workflow))
        waiting = "asking GitHub…" if issues.value is None else "no open issue matches"
        picker.absence = Span(issues.error, WARN) if issues.error else Span(waiting, DIM)
        found = (it["prefill"] for it in issues.value or () if str(it["number"]) == picker.value)
        prefill = next(found, _NO_PREFILL)
        if prefill != self._prefill:
            self._fill(prefill)

    def _read_issues(self, project_id: int | None, workflow: str) -> list[ListedIssue]:
        project_id = project_id or lookup.project(self._client, None, register=True)["id"]
        found: list[ListedIssue] = self._client.get(
            f"/projects/{project_id}/github/issues", workflow=workflow
        )
        return found

    def _fill(self, prefill: PrefillReply) -> None:
        """Replaces what the last issue filled in, and nothing that the user wrote."""
        old, self._prefill = self._prefill, prefill
        places = [
            (self.entries["title"], old["title"], prefill["title"]),
            (self.entries["description"], old["description"], prefill["description"]),
        ]
        for name, (_, entry) in self._declared.items():
            places.append((entry, old["fields"].get(name, ""), prefill["fields"].get(name, "")))
        for entry, was, now in places:
            if entry.value in ("", was):
                entry.value = now


def _declared_entry(field: FieldReply) -> Entry:
    label, about = f"  {field.get('label') or field['name']}", _field_help(field)
    required = field["required"] and "default" not in field
    if values := field.get("values") or (("true", "false") if field["type"] == "boolean" else ()):
        return Picker(label, about, required, lambda: [Choice(it, it) for it in values])
    return Text(label, about, required, multiline=field["type"] == "string")


def _field_help(field: FieldReply) -> str:
    notes = (
        field.get("description"),
        field["type"] in ("integer", "number") and field["type"],
        "pattern" in field and f"matching {field['pattern']}",
        field.get("default") and f"{field['default']} by default",
    )
    return "; ".join(note.rstrip(".") for note in notes if note)


def _resolution(reply: ResolvedWorkflow) -> list[Line]:
    """The reply of POST /resolve. Steps that get the same agent share a line."""
    steps: dict[str, list[str]] = {}
    for step in reply["steps"]:
        if not (step["agent"] and step["model"] and step["effort"]):
            continue
        model, effort = step["model"]["value"] or "CLI default", step["effort"]["value"]
        choice = f"{step['agent']['value']}, model {model}" + (f", effort {effort}" if effort else "")
        steps.setdefault(choice, []).append(step["name"])
    agents = [("Agent", Span(f"{choice} (for {', '.join(names)})")) for choice, names in steps.items()]
    branch = reply["branch"] and reply["branch"]["value"]
    return facts(
        [
            ("Branch", branch or Span("named once the repository is registered, with its first task", DIM)),
            *(agents or [("Agent", Span("none of its top-level steps has one", DIM))]),
        ]
    )
