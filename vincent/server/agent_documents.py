"""Agents as the API shows them: what each can do, what its probe found, and its usage window."""

import time
from typing import cast

from vincent.agents.catalog import Catalog
from vincent.agents.probes import Probe
from vincent.agents.roster import Agent
from vincent.engine.services import Services
from vincent.model.records import AgentOption, Quota
from vincent.model.replies.agents import AgentReply, BriefAgent, QuotaReply
from vincent.model.replies.workflows import ChosenValue
from vincent.model.units import timestamp
from vincent.store import quotas


def probed(services: Services, refresh: bool = False) -> list[AgentReply]:
    """Every agent as the API shows it. This waits for any probe that has yet to answer."""
    catalog = services.catalog()
    agents, default = catalog.agents(), catalog.default_agent()
    probes = [probe.result() for probe in services.probes.start(agents, refresh)]
    with services.store.read() as db:
        return [
            _agent(agent, probe, catalog, agent.name == default, quotas.get(db, agent.name))
            for agent, probe in zip(agents, probes, strict=True)
        ]


def brief(agent: AgentReply) -> BriefAgent:
    return cast(BriefAgent, {key: value for key, value in agent.items() if key in BriefAgent.__annotations__})


def _agent(agent: Agent, probe: Probe, catalog: Catalog, is_default: bool, quota: Quota | None) -> AgentReply:
    def options(option: AgentOption) -> list[ChosenValue]:
        return [
            {"value": value, "source": source}
            for value, source in catalog.options(agent.name, option).items()
        ]

    adapter = agent.adapter
    shown: AgentReply = {
        **probe.shown(),
        "protocol": adapter.protocol,
        "supports_input": adapter.can_ask and probe.path is not None,
        "input_verdict": "unsupported" if not adapter.can_ask else "supported" if probe.path else "unknown",
        "supports_steer": adapter.can_steer,
        "supports_resume": adapter.can_resume,
        "permission_modes": sorted(adapter.modes),
        "models": options("model"),
        "efforts": options("effort"),
        "default_model": catalog.default(agent.name, "model"),
        "default_effort": catalog.default(agent.name, "effort"),
        "probed_at": probe.at,
        "probe_error": probe.error,
        "default": is_default,
        "quota": _quota(quota),
    }
    return shown if probe.path else shown | {"error": agent.not_installed}


def _quota(quota: Quota | None) -> QuotaReply | None:
    if quota is None:
        return None
    return {
        "spent": quota.is_spent(time.time()),
        "used_percent": None,
        "window": None,
        "observed_at": quota.observed_at,
        "resets_at": timestamp(quota.resets_at),
        "resets_at_reported": quota.resets_at_reported,
        "source": "observed",
    }
