"""Words what a `wait` step waits for."""

from vincent.model.automation import Wait
from vincent.model.text import one_line


def awaited(wait: Wait) -> str:
    """The words that follow "waits for"."""
    if wait.poll is None:
        return "a poke" if wait.ends is None else "its time to come"
    passing = f"`{one_line(wait.poll.command.text, 120)}` to pass"
    if (last := wait.polled) is None:
        return passing
    fate = "did not finish" if last.exit_code is None else f"exited with status {last.exit_code}"
    return f"{passing} (poll {wait.polls} {fate}{f': {one_line(last.said, 200)}' if last.said else ''})"
