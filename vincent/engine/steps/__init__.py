"""A file or a folder for each type of step. Importing one registers it with `dispatch.perform`."""

from vincent.engine.steps import (
    agent,
    command,
    commit,
    decisions,
    fan_out,
    loop,
    machine,
    manual,
    merge,
    notify,
    parallel,
    prove,
    pull_request,
    review,
    sync,
    wait,
)

__all__ = [
    "agent",
    "command",
    "commit",
    "decisions",
    "fan_out",
    "loop",
    "machine",
    "manual",
    "merge",
    "notify",
    "parallel",
    "prove",
    "pull_request",
    "review",
    "sync",
    "wait",
]
