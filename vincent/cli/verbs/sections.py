"""The headings under which `--help` lists the commands, with the most used first."""

# By the group that is listed, or "" for the top. A test requires that each command is there once.
_SECTIONS = {
    "": {
        "Start with these": "init run inbox task web",
        "More ways to work": "ask prove workflow trigger finding github queue usage",
        "Setup and upkeep": "doctor agents project daemon service cron notify gc completion version",
        "For scripts and agents": "events status mcp agent",
    },
    "task": {
        "See where it stands": "ls show logs diff wait receipt proof",
        "Answer it, or ask for more": "approve reject answer revise steer poke follow-up",
        "Get past a block": "retry repair skip budget undo fork",
        "Work on it yourself": "shell attach path",
        "Merge it": "merge pr preview check prove sync",
        "Queue, stop and tidy": "add edit priority pause resume cancel archive reopen rm",
        "Look closer": "findings compare machine checkpoints requests journal",
    },
}


def sections(group: str) -> dict[str, list[str]]:
    """The commands under each heading. A short group has no headings."""
    listed = _SECTIONS.get(group, {})
    return {title: [f"{group} {it}".strip() for it in names.split()] for title, names in listed.items()}
