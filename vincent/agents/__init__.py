"""Coding agents: what each CLI can do, how to talk to it, and which ones are installed."""
