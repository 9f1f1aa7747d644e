"""What workflows need to know about agents, from the config and whatever probes have learned."""

from dataclasses import dataclass, field
from typing import Literal

from vincent.agents import roster
from vincent.agents.adapter import Adapter
from vincent.agents.probes import Probes
from vincent.agents.roster import Agent
from vincent.settings.config import Config

Option = Literal["model", "effort"]


@dataclass(frozen=True)
class Catalog:
    config: Config
    probes: Probes = field(default_factory=Probes)

    def names(self) -> list[str]:
        return roster.names(self.config)

    def agents(self) -> list[Agent]:
        return [agent for name in self.names() if (agent := roster.find(self.config, name))]

    def default_agent(self) -> str:
        installed = (agent.name for agent in self.agents() if agent.locate())
        return self.config.default_agent or next(installed, self.names()[0])

    def default(self, agent: str, option: Option) -> str:
        adapter = self._adapter(agent)
        return adapter.default_model if adapter and option == "model" else ""

    def options(self, agent: str, option: Option) -> dict[str, Literal["cli", "curated"]]:
        """Each value, with where it is known from."""
        facts = self.probes.known(agent)
        found: dict[str, Literal["cli", "curated"]] = dict.fromkeys(getattr(facts, f"{option}s"), "cli")
        return found | {
            value: "curated" for value in self._curated(agent, option) or () if value not in found
        }

    def knows(self, agent: str, option: Option, value: str) -> bool:
        return value in self.options(agent, option)

    def takes_any(self, agent: str, option: Option) -> bool:
        return self._curated(agent, option) is None

    def can_ask(self, agent: str) -> bool:
        adapter = self._adapter(agent)
        return bool(adapter and adapter.can_ask)

    def _curated(self, agent: str, option: Option) -> tuple[str, ...] | None:
        adapter = self._adapter(agent)
        return (adapter.models if option == "model" else adapter.efforts) if adapter else None

    def _adapter(self, name: str) -> Adapter | None:
        agent = roster.find(self.config, name)
        return agent.adapter if agent else None
