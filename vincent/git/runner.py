"""The released name of `vincent.git.command`."""

from vincent.git.command import Git

__all__ = ["Git"]
