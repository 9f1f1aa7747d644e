"""Which commit this is. Each build overwrites its own copy of this file."""

COMMIT = "unknown"
BUILT = "unknown"
