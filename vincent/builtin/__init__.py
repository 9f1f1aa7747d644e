"""The built-in agent: a program of its own, which the daemon knows only through an adapter.

Start reading at `loop.py`.
"""
