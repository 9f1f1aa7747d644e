"""The agents that the config makes available: each adapter's presets, and the user's own."""

import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass

from vincent.agents.adapter import Adapter, Facts
from vincent.agents.adapters import BY_PROTOCOL
from vincent.model.report import Report
from vincent.model.text import suggestion
from vincent.process import environment
from vincent.settings.config import AgentSettings, Config

_PRESETS = {name: adapter for adapter in BY_PROTOCOL.values() for name in adapter.presets}


@dataclass(frozen=True)
class Agent:
    name: str
    adapter: Adapter
    command: tuple[str, ...]
    arguments: tuple[str, ...]  # The user's own, for a run and not for a probe.
    env: Mapping[str, str]  # What the config sets for this agent alone.
    variables: Mapping[str, str]  # The whole environment in which it is sought and probed.
    facts: Facts | None = None  # Known without a probe.

    def locate(self) -> str | None:
        """The program's path, if it is installed."""
        found = shutil.which(os.path.expanduser(self.command[0]), path=self.variables.get("PATH", os.defpath))
        return found and os.path.abspath(found)

    @property
    def not_installed(self) -> str:
        if self.facts and self.facts.not_set_up:
            return self.facts.not_set_up
        where = "is not an executable file" if os.sep in self.command[0] else "is not on the daemon's PATH"
        return (
            f"{self.command[0]} {where}; install it, or set agents.{self.name}.path in config.yaml. "
            "With an API key or a local model, `--agent builtin` needs nothing installed"
        )


def names(config: Config) -> list[str]:
    """The agents' names, in the order in which the default is sought."""
    return list(dict.fromkeys((*_PRESETS, *config.agents)))


def find(config: Config, name: str) -> Agent | None:
    settings = config.agents.get(name, AgentSettings())
    adapter = BY_PROTOCOL.get(settings.protocol) if settings.protocol else _PRESETS.get(name)
    if adapter is None or not (command := _command(adapter, name, settings)):
        return None
    variables = {**environment.under(config, environment.inherited()), **settings.env}
    return Agent(
        name, adapter, command, settings.args, settings.env, variables, adapter.facts_from(config, variables)
    )


def check_config(config: Config, report: Report) -> None:
    for name, settings in config.agents.items():
        if settings.protocol is None and name not in _PRESETS:
            message = f"{name!r} is not a built-in agent, so it needs a protocol (exec or acp)"
            report.error(("agents", name, "protocol"), f"{message}{suggestion(name, _PRESETS)}")
        elif find(config, name) is None:
            message = "command is required, as a list such as [my-agent, --yes]"
            report.error(("agents", name, "command"), message)
    if config.default_agent and config.default_agent not in names(config):
        hint = suggestion(config.default_agent, names(config))
        report.error(("default_agent",), f"unknown agent {config.default_agent!r}{hint}")


def _command(adapter: Adapter, name: str, settings: AgentSettings) -> tuple[str, ...]:
    command = settings.command or adapter.command(name)
    return (settings.path, *command[1:]) if settings.path else command
