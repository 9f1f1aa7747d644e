"""The command table, a file for each resource."""

from vincent.client.commands import (
    actions,
    agents,
    evidence,
    github,
    maintenance,
    projects,
    review,
    tasks,
    workflows,
)

COMMANDS = (
    *tasks.COMMANDS,
    *actions.COMMANDS,
    *evidence.COMMANDS,
    *review.COMMANDS,
    *github.COMMANDS,
    *projects.COMMANDS,
    *workflows.COMMANDS,
    *agents.COMMANDS,
    *maintenance.COMMANDS,
)
