"""The built-in agent: a program of its own, which the daemon knows only through an adapter.

Read it in this order:

1. `loop.py` is the whole idea. `history.py` is the conversation that it adds to.
2. `prompts.py` and `nudges.py` are what the model is told.
3. `tools/` is what the model can do, within `permissions.py`. Begin with `tool.py` and `write.py`.
4. `model.py` makes a request, with one of the `providers/`. `compaction.py` keeps it within the context.
5. `main.py` starts the process, and `channel.py` talks to the daemon.

The other modules can wait until you meet them.
"""
