"""The command table, a file for each resource."""

from vincent.client.commands import actions, agents, evidence, github, maintenance, projects, tasks, workflows

COMMANDS = (
    *tasks.COMMANDS,
    *actions.COMMANDS,
    *evidence.COMMANDS,
    *github.COMMANDS,
    *projects.COMMANDS,
    *workflows.COMMANDS,
    *agents.COMMANDS,
    *maintenance.COMMANDS,
)
