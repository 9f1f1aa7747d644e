"""Where a step's process runs. A runner wraps an argv, and knows how to stop what it started."""
