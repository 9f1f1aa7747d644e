"""What workflows need to know about agents, from the config and whatever probes have learned."""

from dataclasses import dataclass, field
from typing import Literal

from vincent.agents import roster
from vincent.agents.adapter import Adapter
from vincent.agents.probes import Probes
from vincent.agents.roster import Agent
from vincent.model.records import AgentOption
from vincent.settings.config import Config

_Origin = Literal["cli", "curated"]


@dataclass(frozen=True)
class Catalog:
    config: Config
    probes: Probes = field(default_factory=Probes)

    def names(self) -> list[str]:
        return roster.names(self.config)

    def agents(self) -> list[Agent]:
        return [agent for name in self.names() if (agent := roster.find(self.config, name))]

    def default_agent(self) -> str:
        usable = (
            it for it in self.agents() if not it.adapter.is_last_resort or self.default(it.name, "model")
        )
        preferred = sorted(usable, key=lambda it: it.adapter.is_last_resort)
        installed = (it.name for it in preferred if it.locate())
        return self.config.default_agent or next(installed, self.names()[0])

    def default(self, agent: str, option: AgentOption) -> str:
        adapter = self._adapter(agent)
        return adapter.configured_model(self.config) if adapter and option == "model" else ""

    def options(self, agent: str, option: AgentOption) -> dict[str, _Origin]:
        """Each value, with where it is known from."""
        facts = self.probes.known(agent)
        found: dict[str, _Origin] = dict.fromkeys(facts.models if option == "model" else facts.efforts, "cli")
        for value in self._curated(agent, option) or ():
            found.setdefault(value, "curated")
        return found

    def knows(self, agent: str, option: AgentOption, value: str) -> bool:
        return value in self.options(agent, option)

    def takes_any(self, agent: str, option: AgentOption) -> bool:
        return self._curated(agent, option) is None

    def can_ask(self, agent: str) -> bool:
        adapter = self._adapter(agent)
        return bool(adapter and adapter.can_ask)

    def _curated(self, agent: str, option: AgentOption) -> tuple[str, ...] | None:
        if (adapter := self._adapter(agent)) is None:
            return None
        return adapter.models if option == "model" else adapter.efforts

    def _adapter(self, name: str) -> Adapter | None:
        agent = roster.find(self.config, name)
        return agent.adapter if agent else None
