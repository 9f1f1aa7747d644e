"""Git commands that stop halfway and wait for a person, such as a rebase, and how to end them."""

from pathlib import Path

from vincent.git import layout
from vincent.git.command import command_line

# What each leaves in the checkout's own directory. A rebase leaves those of later ones too.
_SIGNS = {
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "rebase-merge": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}


def unfinished(checkout: Path) -> str | None:
    """The git command that the checkout is in the middle of."""
    own = layout.own_directory(checkout)
    return next((name for sign, name in _SIGNS.items() if (own / sign).exists()), None)


def how_to_finish(checkout: Path, name: str) -> str:
    command = command_line(checkout, name)
    if name == "bisect":
        return f"Finish it with `{command} reset`"
    return f"Finish it with `{command} --continue`, or give it up with `{command} --abort`"
