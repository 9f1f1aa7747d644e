"""A file for each CLI or protocol. Each file's `ADAPTER` is found here, so adding one is adding a file."""

from importlib import import_module
from pkgutil import iter_modules

from vincent.agents.adapter import Adapter

_FOUND: list[Adapter] = [import_module(f"{__name__}.{it.name}").ADAPTER for it in iter_modules(__path__)]

BY_PROTOCOL = {adapter.protocol: adapter for adapter in sorted(_FOUND, key=lambda adapter: adapter.rank)}
