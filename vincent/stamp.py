"""Which commit this is. The build overwrites this file in the zipapp."""

COMMIT = "unknown"
BUILT = "unknown"
