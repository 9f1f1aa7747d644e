"""The command table, a file for each resource."""

from vincent.client.commands import (
    actions,
    automation,
    evidence,
    github,
    maintenance,
    overview,
    projects,
    review,
    tasks,
    triggers,
    web,
    workflows,
)

COMMANDS = (
    *overview.COMMANDS,
    *tasks.COMMANDS,
    *actions.COMMANDS,
    *automation.COMMANDS,
    *evidence.COMMANDS,
    *review.COMMANDS,
    *github.COMMANDS,
    *projects.COMMANDS,
    *triggers.COMMANDS,
    *workflows.COMMANDS,
    *maintenance.COMMANDS,
    *web.COMMANDS,
)
BY_PATH = {command.path: command for command in COMMANDS}
