"""Second opinions: review panels, their findings, and choosing the best of several lanes."""
