"""Runs the built-in agent, which the daemon starts as `vincent agent`."""

from vincent.builtin.main import main


def serve(*_: object) -> int:
    return main()
