"""The questions that probes put to most CLIs alike."""

import re

from vincent.agents.adapter import Inquire


def printed(inquire: Inquire, *arguments: str) -> str:
    """Its stdout, or nothing if it failed."""
    done = inquire(*arguments)
    return done.stdout.decode(errors="replace") if done and not done.exit_code else ""


def version(inquire: Inquire) -> str | None:
    found = re.search(r"[0-9]+\.[0-9][\w.+-]*", printed(inquire, "--version"))
    return found[0] if found else None


def lists(help_text: str, command: str) -> bool:
    """Whether the CLI has this subcommand. One that does not may take the word for a prompt."""
    return re.search(rf"^ {{1,4}}{command}( {{2}}| \[|$)", help_text, re.MULTILINE) is not None


def logged_in(inquire: Inquire, *arguments: str) -> bool | None:
    """Reads a status command that answers in words, on either stream."""
    if (done := inquire(*arguments)) is None:
        return None
    said = f"{done.text}\n{done.stderr}".lower()
    if "not logged in" in said:
        return False
    if done.exit_code == 0 and re.search("logged in|api key configured", said):
        return True
    return None
