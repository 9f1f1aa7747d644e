"""Everything that can be typed after `vincent`: the shared commands, and those only a command line has."""

from vincent.cli.verbs import upkeep, work
from vincent.client.commands import COMMANDS
from vincent.client.table import Verb

# A program takes the place of the shared command that has its path.
VERBS: dict[str, Verb] = {verb.path: verb for verb in (work.RUN, *COMMANDS, *work.PROGRAMS, *upkeep.PROGRAMS)}
GROUPS = {
    "task": "read, revise, take over, merge and tidy tasks",
    "project": "add, list, change and remove the repositories that tasks run on",
    "trigger": "have tasks made on a schedule, from labelled issues, or from a command's lines",
    "workflow": "list, draw, write and validate workflows (also: wf)",
    "finding": "add a finding to a task, send findings to its agent, or resolve them",
    "github": "list a project's issues, on GitHub or GitLab",
    "web": "open the page in your browser; list and sign out browsers",
    "notify": "send a test notification",
    "daemon": "start, stop, inspect, back up and restore the daemon",
    "cron": "back up and clean up daily, from your crontab",
    "service": "keep the daemon running under systemd or launchd",
}
# Other words for a command, which work and are not listed.
ALIASES = {
    "wf": "workflow",
    "follow_up": "follow-up",
    "list": "ls",
    "remove": "rm",
    "delete": "rm",
    "--version": "version",
    "project edit": "project set",
    "trigger edit": "trigger set",
}
# Commands whose group may be left out, each with that group. They are not listed either.
IMPLIED_GROUPS = {"issues": "github"}
