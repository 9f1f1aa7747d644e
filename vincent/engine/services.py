"""Holds what every layer of the engine shares: the store, the paths, the config and a few locks."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from vincent.agents.catalog import Catalog
from vincent.agents.probes import Probes
from vincent.forges.api import Memory
from vincent.forges.connecting import Connection, connect
from vincent.git.command import Git
from vincent.model.records import Project
from vincent.process import environment
from vincent.process.interrupt import Interrupt
from vincent.settings.config import Config
from vincent.settings.paths import Paths
from vincent.store.database import Store
from vincent.workflow.expansion import Expander
from vincent.workflow.registry import Registry


@dataclass(frozen=True)
class Output:
    """Whole records that were just appended to a transcript."""

    task_id: int
    run_id: int
    protocol: str | None
    start: int
    records: bytes


@dataclass(eq=False)
class Share:
    """The dollars that a running agent may spend. It is `partial` when others have a claim on the rest."""

    task_id: int
    step_id: str
    dollars: float
    partial: bool
    run_id: int = 0  # Once its attempt is open.


@dataclass(frozen=True)
class Services:
    store: Store
    paths: Paths
    config: Callable[[], Config]
    announce: Callable[[Output], None]
    # A task's receipt in Markdown. It is a report, which the steps that need it for a forge cannot import.
    receipt_text: Callable[[int], str]
    forge_memory: Memory = field(default_factory=Memory)
    probes: Probes = field(default_factory=Probes)
    # Held from choosing a task's id and branch until its row is written.
    naming: threading.Lock = field(default_factory=threading.Lock)
    # Where the base of each task created since the scheduler's last pass points. Under the write lock.
    fresh_bases: dict[int, str] = field(default_factory=dict)
    # The first port of each checkout for trials. One is added under the write lock.
    trial_ports: set[int] = field(default_factory=set)
    # The shares of budgets that are held, under `sharing`. Not stored, since no agent outlives the daemon.
    shares: set[Share] = field(default_factory=set)
    sharing: threading.Condition = field(default_factory=threading.Condition)

    def catalog(self) -> Catalog:
        return Catalog(self.config(), self.probes)

    def forge(self, git: Git, remote: str, interrupt: Interrupt | None = None) -> Connection:
        return connect(self.config(), self.forge_memory, git, remote, interrupt)

    def checkout(self, project: Project) -> Git:
        """Git in the project's checkout, for a command that may run its hooks."""
        inherits = environment.without_ntfy_token(self.config(), environment.inherited())
        return Git(Path(project.path), inherits=inherits)

    def expander(self, project: Project | None) -> Expander:
        catalog = self.catalog()
        return Expander(
            Registry(self.paths.workflows, project.path if project else None), catalog.config, catalog
        )
