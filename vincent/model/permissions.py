"""How much an agent may do by itself, and what happens when it asks."""

from enum import StrEnum, auto


class PermissionMode(StrEnum):
    FULL_AUTO = "full-auto"
    RESTRICTED = "restricted"
    READ_ONLY = "read-only"


class OnInput(StrEnum):
    WAIT = auto()
    DENY = auto()
    REQUIRE = auto()
