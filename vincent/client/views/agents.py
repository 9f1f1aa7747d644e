"""Agents."""

from __future__ import annotations

from vincent.client.views import figures
from vincent.client.views.lines import BAD, BOLD, DIM, GOOD, WARN, Line, Span, table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vincent.model.replies.agents import AgentList, AgentReply, ProbedAgent, QuotaReply


def state(agent: AgentReply) -> Span:
    return condition(agent, agent["quota"])


def condition(agent: ProbedAgent, quota: QuotaReply | None) -> Span:
    if not agent["available"]:
        return Span("needs a model" if agent["name"] == "builtin" else "not installed", DIM)
    if quota and quota["spent"]:
        word = "until" if quota["resets_at_reported"] else "next try"
        return Span(f"usage limit, {word} {figures.local_time(quota['resets_at'])}", WARN)
    if agent["logged_in"] is False:
        return Span("not signed in", BAD)
    return Span("probe failed", WARN) if agent.get("error") else Span("ready", GOOD)


def listing(reply: AgentList, cells: int) -> list[Line]:
    agents = reply["agents"]
    rows = [
        (
            Span(agent["name"] + (" (default)" if agent["default"] and agent["available"] else ""), BOLD),
            state(agent),
            agent.get("version", ""),
            _abilities(agent) if agent["available"] else "",
            Span(" ".join(model["value"] for model in agent["models"] if agent["available"]), DIM),
        )
        for agent in agents
    ]
    problems = [
        [Span(f"{agent['name']}: {agent['probe_error']}", WARN)] for agent in agents if agent["probe_error"]
    ]
    return table(("AGENT", "STATE", "VERSION", "CAN", "MODELS"), rows, cells, "MODELS") + problems


def _abilities(agent: AgentReply) -> str:
    can = {
        "ask": agent["supports_input"],
        "steer": agent["supports_steer"],
        "resume": agent["supports_resume"],
    }
    return " ".join(word for word, able in can.items() if able)
