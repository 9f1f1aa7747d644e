"""The one git runner, and what vincent asks of git."""
