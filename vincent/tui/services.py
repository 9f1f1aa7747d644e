"""What screens and forms use to reach the daemon and the user."""

from dataclasses import dataclass

from vincent.client.api import Client
from vincent.tui.background import Background
from vincent.tui.daemon_state import DaemonState
from vincent.tui.overlays import Overlays


@dataclass(frozen=True)
class Services:
    client: Client
    background: Background
    overlays: Overlays
    daemon: DaemonState
