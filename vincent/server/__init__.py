"""The daemon: its HTTP API, its event streams, and its start and stop."""
