"""The one way to run git, and what vincent asks of it."""
