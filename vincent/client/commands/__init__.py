"""The command table, a file for each resource."""

from vincent.client.commands import actions, agents, projects, tasks, workflows

COMMANDS = (*tasks.COMMANDS, *actions.COMMANDS, *projects.COMMANDS, *workflows.COMMANDS, *agents.COMMANDS)
