"""A file or a folder for each type of step. Importing one registers it with `dispatch.perform`."""

from vincent.engine.steps import (
    agent,
    command,
    commit,
    decisions,
    fan_out,
    loop,
    manual,
    merge,
    parallel,
    prove,
    pull_request,
    review,
    sync,
)

__all__ = [
    "agent",
    "command",
    "commit",
    "decisions",
    "fan_out",
    "loop",
    "manual",
    "merge",
    "parallel",
    "prove",
    "pull_request",
    "review",
    "sync",
]
