"""The released name of `vincent.tui.overlays`."""

from vincent.tui.overlays import Overlays

Stage = Overlays
