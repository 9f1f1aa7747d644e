"""Reads the arguments that only a command line has."""

import re

from vincent.client.table import whole_number


def count(text: str) -> int:
    if (number := whole_number(text)) < 1:
        raise ValueError("must be at least 1")
    return number


def time_of_day(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])", text)):
        raise ValueError(f"must be a time on the 24-hour clock, such as 03:30, not {text!r}")
    return int(match[1]), int(match[2])


def tries(text: str) -> dict[str, str | None]:
    """A number, or agents with commas between, as each lane's id and agent."""
    agents: list[str | None] = (
        [None] * min(int(text), 1000) if text.isdecimal() else [it.strip() for it in text.split(",")]
    )
    if len(agents) < 2 or "" in agents:
        raise ValueError("must be a number from 2 up, or two or more agents with commas between")
    return {
        agent.lower() if agent and agents.count(agent) == 1 else f"{(agent or 'try').lower()}-{number}": agent
        for number, agent in enumerate(agents, 1)
    }
