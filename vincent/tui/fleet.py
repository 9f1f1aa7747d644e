"""The released name of `vincent.tui.daemon_state`."""

from vincent.tui.daemon_state import DaemonState

Fleet = DaemonState
