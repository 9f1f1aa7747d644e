"""The released name of `vincent.tui.background`."""

from vincent.tui.background import Background

Errands = Background
