"""What a form's pickers offer: projects, workflows, agents, attempts, checkpoints and dispositions."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Literal, get_args

from vincent.client import lookup
from vincent.client.api import Client
from vincent.client.views import agents, board, figures, step_runs
from vincent.client.views.lines import BAD, DIM, Span
from vincent.model.replies.checkpoints import CheckpointReply
from vincent.model.replies.projects import ProjectReply
from vincent.model.replies.tasks import Outcome
from vincent.model.replies.triggers import OverlapRule
from vincent.model.replies.workflows import WorkflowEntry, WorkflowList
from vincent.model.review import SEVERITIES, Disposition
from vincent.tui.background import Fetched
from vincent.tui.forms.fields import Choice
from vincent.tui.services import Services

# Keys that take nothing but what is offered.
CLOSED = ("project", "disposition", "severity", "run_id")


class Choices:
    """What pickers offer.

    `chosen` gives what the form has so far under a key, on which other choices depend.
    """

    def __init__(self, services: Services, chosen: Callable[[str], str]) -> None:
        self._client, self._daemon, self._chosen = services.client, services.daemon, chosen
        self._workflows: Fetched[WorkflowList] = Fetched(services.background)
        self._checkpoints: Fetched[list[CheckpointReply]] = Fetched(services.background)
        self._checkout = checkout_here(services.client)

    def for_key(self, key: str) -> Callable[[], Sequence[Choice]] | None:
        offers: dict[str, Callable[[], Sequence[Choice]]] = {
            "project": self._projects,
            "workflow": self._workflow_names,
            "default_workflow": self._workflow_names,
            "agent": self._agents,
            "model": lambda: self._options("models"),
            "effort": lambda: self._options("efforts"),
            "run_id": self._attempts,
            "checkpoint": self._saved_states,
            "disposition": lambda: [Choice(it, it.replace("_", " ")) for it in get_args(Disposition)],
            "by": lambda: [Choice(it, it) for it in ("agent", "model", "project", "day")],
            "outcome": lambda: [Choice(it, it.replace("_", " ")) for it in get_args(Outcome)],
            "overlap": lambda: [Choice(it, it) for it in get_args(OverlapRule)],
            "severity": lambda: [Choice(it, it) for it in SEVERITIES],
        }
        return offers.get(key)

    def project(self) -> ProjectReply | None:
        """The chosen project. None while the repository around the user has yet to be registered."""
        wanted = self._chosen("project")
        projects = self._daemon.projects
        return next((it for it in projects if (wanted or str(self._checkout)) in _names(it)), None)

    def workflows(self) -> list[WorkflowEntry]:
        def read() -> WorkflowList:
            scope = project["id"] if project else lookup.workflow_scope(self._client, None)
            reply: WorkflowList = self._client.get("/workflows", project_id=scope)
            return reply

        project = self.project()
        self._workflows.want((project and project["id"], self._daemon.registry), read)
        return self._workflows.value["workflows"] if self._workflows.value else []

    def _projects(self) -> list[Choice]:
        projects = self._daemon.projects
        known = [Choice(str(it["id"]), it["name"], Span(it["path"], DIM)) for it in projects]
        if self._checkout and all(it["path"] != str(self._checkout) for it in projects):
            return [Choice("", self._checkout.name, Span("the repository around you", DIM)), *known]
        return known

    def _workflow_names(self) -> list[Choice]:
        built = Choice("run", "run", Span("One agent, held to the check, and then a commit", DIM))
        listed = [
            Choice(it["name"], it["name"], _about(it)) for it in self.workflows() if it["platform_supported"]
        ]
        return listed if any(it["name"] == "run" for it in self.workflows()) else [built, *listed]

    def _attempts(self) -> list[Choice]:
        """The selected task's attempts, newest first."""
        runs = filter(step_runs.has_checkpoints, self._daemon.detail["steps"] if self._daemon.detail else ())
        newest_first = sorted(runs, key=lambda run: -run["id"])
        return [Choice(str(it["id"]), board.attempt_name(it), step_runs.run_state(it)) for it in newest_first]

    def _saved_states(self) -> list[Choice]:
        if not (task := self._daemon.detail):
            return []
        self._checkpoints.want(task["id"], partial(self._client.get, f"/tasks/{task['id']}/checkpoints"))
        names = {run["id"]: board.attempt_name(run) for run in task["steps"]}

        def choice(it: CheckpointReply) -> Choice:
            when = f"{it['reason'].replace('_', ' ')} {names.get(it['run_id'] or 0, '')}".strip()
            return Choice(
                it["sha"], when, Span(f"{figures.local_time(it['created_at'])} {it['sha'][:12]}", DIM)
            )

        return [choice(it) for it in reversed(self._checkpoints.value or [])]

    def _agents(self) -> list[Choice]:
        installed_first = sorted(self._daemon.agents, key=lambda it: not it["available"])
        return [Choice(it["name"], it["name"], agents.state(it)) for it in installed_first]

    def _options(self, key: Literal["models", "efforts"]) -> list[Choice]:
        name = self._chosen("agent")
        return [
            Choice(option["value"], option["value"])
            for agent in self._daemon.agents
            if (agent["name"] == name if name else agent["default"])
            for option in agent[key]
        ]


def checkout_here(client: Client) -> Path | None:
    """The repository around the user, unless that is a task's worktree or has been removed."""
    try:
        checkout = lookup.repository_around(Path.cwd())
    except OSError:
        return None
    return checkout if checkout and checkout.parent != client.paths.worktrees else None


def _about(workflow: WorkflowEntry) -> Span:
    errors = workflow.get("errors")
    return Span(figures.counted(len(errors), "error"), BAD) if errors else Span(workflow["description"], DIM)


def _names(project: ProjectReply) -> tuple[str, str]:
    return str(project["id"]), project["path"]
