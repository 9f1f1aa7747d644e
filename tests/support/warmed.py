"""Imported by the process that forks the tests' programs. It does once what each would otherwise repeat."""

import ctypes  # noqa: F401
import dataclasses
import gc
import sys

import vincent.builtin.main
import vincent.cli.daemon
import vincent.cli.main
import vincent.server.daemon  # noqa: F401
from vincent.model import shapes
from vincent.workflow.loading import parse

for name, module in sys.modules.copy().items():
    if name.startswith(("vincent.model", "vincent.settings", "vincent.workflow", "vincent.engine.tasks")):
        for record in filter(dataclasses.is_dataclass, vars(module).values()):
            if isinstance(record, type) and record.__module__ == name:
                shapes.keys_of(record)
parse("{name: warm, steps: [{id: a, type: agent, prompt: '{{ task.title }}', check: 'true'}]}")
gc.freeze()
