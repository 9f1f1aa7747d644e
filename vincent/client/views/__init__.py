"""API objects as styled lines, which the CLI prints and the TUI paints."""
