"""The commands that GitLab finds in text, and runs with the token's rights."""

from contextlib import suppress

from tests.support.forges.gitlab import merging
from tests.support.forges.records import USER
from tests.support.forges.wire import RefusedError


def run(forge, pull, commands):
    """Each is recorded, and the three that do the most harm also take effect."""
    forge.quick_actions += commands
    for command in commands:
        match command.split()[0].lower():
            case "/approve":
                forge.add_review(pull, USER, "approve", "")
            case "/close" if pull.state == "open":
                forge.close(pull)
            case "/merge":
                with suppress(RefusedError):
                    merging.accept(forge, pull, {})
