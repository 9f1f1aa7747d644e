"""What the engine needs of an agent CLI. An adapter knows its CLI and touches no store and no task."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Protocol

from vincent.agents.activity import Activity
from vincent.model.evidence import Invocation
from vincent.model.message import Message
from vincent.model.permissions import PermissionMode
from vincent.model.questions import Answer, PendingInput
from vincent.model.reasons import Reason
from vincent.model.records import Usage
from vincent.process.capture import Captured
from vincent.settings.config import Config

NOBODY_IS_THERE = "Nobody is there to answer. Decide for yourself, within what you are allowed, and carry on."

# Runs the CLI briefly with these arguments. None if it could not start or ran out of time.
Inquire = Callable[..., Captured | None]
JournalEntry = tuple[str, str, Mapping[str, object]]  # A time, a type and fields.


@dataclass(frozen=True, kw_only=True)
class Step:
    """What surrounds a run, for an agent that has no settings or storage of its own."""

    config: Config = field(default_factory=Config)
    env: Mapping[str, str] = field(default_factory=dict)
    transcript: Path | None = None
    attachments: Path | None = None  # Where they are, or will be if a steer brings some.
    check: Invocation | None = None
    tokens_left: int | None = None


@dataclass(frozen=True, kw_only=True)
class Request:
    """One run of an agent. An empty model or effort leaves it to the CLI."""

    prompt: str
    worktree: Path
    model: str = ""
    effort: str = ""
    mode: PermissionMode = PermissionMode.FULL_AUTO
    allowed_tools: tuple[str, ...] = ()
    resume: str | None = None
    budget_usd: float | None = None
    schema: Path | None = None  # A JSON Schema for the answer, for a CLI that has structured output.
    sandboxed: bool = False  # By a runner, which leaves the repository read-only.
    attachments: Path | None = None  # A directory outside the worktree that it must be able to read.
    step: Step = field(default_factory=Step)

    @property
    def dollars_left(self) -> str:
        """The budget as a CLI takes it, never rounded down to zero. Empty when there is no cap."""
        return "" if self.budget_usd is None else f"{max(self.budget_usd, 1e-6):.6f}"


@dataclass(frozen=True)
class Exit:
    """How the process ended, with the tails of what it printed besides JSON."""

    code: int
    stdout: str = ""
    stderr: str = ""


@dataclass(frozen=True, kw_only=True)
class Ending:
    result: str = ""
    failure: Reason | None = None
    message: str = ""  # What went wrong, for a person.
    resets_at: float | None = None  # When a spent usage window opens again, if the CLI said.
    conversation_lost: bool = False  # It was asked to resume a conversation that it no longer has.


@dataclass(frozen=True, kw_only=True)
class Facts:
    """What a probe learned from the installed CLI. None where it is unsure."""

    version: str | None = None
    logged_in: bool | None = None
    models: tuple[str, ...] = ()
    efforts: tuple[str, ...] = ()
    not_set_up: str = ""  # What to set, for an agent whose program is always there.


class Link(Protocol):
    """A conversation's side of the running process."""

    def send(self, data: bytes) -> None: ...

    def close_input(self) -> None: ...

    def ask(self, asked: PendingInput, reply: Callable[[Answer | None], None]) -> None:
        """Puts a question to a person.

        `reply` is called later, on the same thread, with None if nobody is there.
        """

    def inquire(self, *arguments: str) -> Captured | None:
        """Runs the same CLI beside the agent, with its configured args, directory and environment."""


class Conversation(ABC):
    """One process of an agent. The engine reads these attributes after each message."""

    speaks_json: ClassVar[bool] = True  # Otherwise its stdout is only text.
    poll_seconds: float | None = None  # How often to call `poll`.

    def __init__(self, request: Request, link: Link) -> None:
        self.request = request
        self.link = link
        self.id: str | None = None  # What `Request.resume` takes.
        self.used = Usage()  # What this process is known to have used.
        self.running_total: Usage | None = None  # What the CLI says the whole conversation has used.
        self.answered = False  # It has given its result, and has only to exit.
        self.unheard_steers: list[str] = []  # Accepted, and not yet known to have reached the model.

    def arguments(self) -> list[str]:
        """What follows the configured command."""
        return []

    def variables(self) -> Mapping[str, str]:
        return {}

    def begin(self) -> None:
        """Starts the conversation, once the process runs."""
        self.link.send(self.request.prompt.encode())
        self.link.close_input()

    def hear(self, message: Message) -> None:  # noqa: B027
        """Takes in one of the agent's messages.

        Raises ReasonedError for a control message that it cannot understand.
        """

    def poll(self) -> list[str]:
        """Does what falls due with time, and gives new whole lines from anywhere other than stdout."""
        return []

    def steer(self, text: str) -> None:
        raise NotImplementedError

    def cancel(self) -> bool:
        """Asks it to stop, ahead of any signal. Whether it was asked, and so is expected to answer."""
        return False

    @property
    def concluded(self) -> bool:
        """Whether nothing more will be said to the agent, so that its input can close."""
        return self.answered

    @abstractmethod
    def ending(self, exit: Exit) -> Ending:
        """How the run ended, by its error events and exit status, and never by the agent's own words."""

    def report_total(self, total: Usage) -> None:
        """Records the whole conversation's usage, which is this process's own unless it has resumed one."""
        self.running_total = total
        if not self.request.resume:
            self.used = total

    def send_json(self, message: Mapping[str, object]) -> None:
        self.link.send(f"{json.dumps(message)}\n".encode())


class Adapter(ABC):
    protocol: ClassVar[str]  # Stored with each transcript, to find its parser again.
    rank: ClassVar[int]  # The default agent is the installed one that ranks first.
    presets: ClassVar[Mapping[str, tuple[str, ...]]] = {}  # Agents that need no config, with their commands.
    conversation: ClassVar[type[Conversation]]
    modes: ClassVar[frozenset[PermissionMode]] = frozenset({PermissionMode.FULL_AUTO})
    can_ask: ClassVar[bool] = False
    can_steer: ClassVar[bool] = False
    can_resume: ClassVar[bool] = False
    resumes_after_a_kill: ClassVar[bool] = False  # So a retry after one does not start afresh.
    may_report_tokens: ClassVar[bool] = True
    may_report_a_price: ClassVar[bool] = True  # Without one, no dollar cap can hold its agents.
    models: ClassVar[tuple[str, ...] | None] = None  # Known without a probe. None: any value may be right.
    efforts: ClassVar[tuple[str, ...] | None] = ()
    default_model: ClassVar[str] = ""
    is_last_resort: ClassVar[bool] = False  # The default only if it has a model and no other is installed.

    def command(self, name: str) -> tuple[str, ...]:
        """The command of an agent for which the config gives none."""
        return self.presets.get(name, ())

    def configured_model(self, config: Config) -> str:
        return self.default_model

    def unpriced_warning(self, config: Config, model: str) -> str | None:
        """What to say under a dollar cap, for an agent whose price depends on the config."""
        return None

    def facts_from(self, config: Config, env: Mapping[str, str]) -> Facts | None:
        """What a probe would learn, for an agent of which the config says it all."""
        return None

    def probe(self, inquire: Inquire) -> Facts:
        """Asks the installed CLI about itself.

        `inquire` runs in an empty directory with stdin closed; use only subcommands that the CLI has.
        """
        return Facts()

    def interactive(self, request: Request) -> list[str] | None:
        """What follows the configured command to open the CLI's own interface on `request.resume`.

        None for a CLI that has none.
        """
        return None

    def journal_entry(self, line: bytes) -> JournalEntry | None:
        """The journal's record in one stored line, for an agent that writes such records itself."""
        return None

    @abstractmethod
    def normalize(self, message: Message) -> list[Activity] | None:
        """Reads one line by itself, live or stored. None for a line that it does not know."""


def denial(answer: Answer, asked: PendingInput) -> str:
    """What an agent is told when a person denies it permission, with any words of theirs."""
    if said := answer.message.strip():
        return f"The user did not allow this ({asked.summary}), and says:\n\n{said}"
    return "The user did not allow this."


def as_options(options: Mapping[str, object]) -> list[str]:
    """Command-line options for those that have a value, joined to it so that none can pass for an option."""
    return [f"--{name}={value}" for name, value in options.items() if value]
