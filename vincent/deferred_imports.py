"""Loads some large modules of the standard library on first use, which saves start-up time and memory."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from types import ModuleType

# Most commands and daemons never call these. Most are imported by http.client, http.server, shutil or Jinja,
# out of reach of an import inside a function. No packed module may be here, since a zipapp's unpacked
# cache may be deleted under a daemon.
SELDOM_USED = "bz2 calendar gzip html lzma mimetypes ssl statistics tarfile textwrap uuid".split()
UNUSED_BY_CLIENTS = "datetime ipaddress random".split()  # http.client imports these too.


@contextmanager
def deferring_imports(names: Iterable[str] = SELDOM_USED) -> Iterator[None]:
    """Within the block, `import` of such a module gives a stand-in that loads it on first use."""
    stand_ins = [ModuleType(name) for name in names if name not in sys.modules]
    for stand_in in stand_ins:
        vars(stand_in)["__getattr__"] = partial(_real_attribute, stand_in)
        sys.modules[stand_in.__name__] = stand_in
    try:
        yield
    finally:
        for stand_in in stand_ins:
            _withdraw(stand_in)


def _real_attribute(stand_in: ModuleType, name: str) -> object:
    _withdraw(stand_in)
    return getattr(import_module(stand_in.__name__), name)


def _withdraw(stand_in: ModuleType) -> None:
    if sys.modules.get(stand_in.__name__) is stand_in:
        del sys.modules[stand_in.__name__]
