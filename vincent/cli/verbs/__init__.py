"""Everything that can be typed after `vincent`: the shared commands, and those only a command line has."""

from vincent.cli.verbs import upkeep, work
from vincent.client.commands import COMMANDS
from vincent.client.table import Verb

# A program takes the place of the shared command that has its path.
VERBS: dict[str, Verb] = {verb.path: verb for verb in (work.RUN, *COMMANDS, *work.PROGRAMS, *upkeep.PROGRAMS)}
GROUPS = {
    "task": "read, revise, take over, merge and tidy tasks",
    "project": "the repositories that tasks run on",
    "trigger": "have tasks made on a schedule, from labelled issues, or from a command's lines",
    "workflow": "list, check, draw and start workflows (also: wf)",
    "finding": "comment on a task's lines; send comments and findings to the agent, or resolve them",
    "github": "a project's issues, on GitHub or GitLab",
    "web": "open the page in your browser; list and sign out browsers",
    "notify": "try your notifications",
    "daemon": "start, stop, inspect, back up and restore the daemon",
    "cron": "a daily backup and clean-up, from your crontab",
    "service": "keep the daemon running under systemd or launchd",
}
ALIASES = {"wf": "workflow", "follow_up": "follow-up", "list": "ls", "--version": "version"}
