"""Keeps the daemon small: modules that load on first use, and one heap that gives back what is free."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from types import ModuleType

# Large modules of the standard library that most daemons never call. Most are imported by http.server
# or shutil, out of reach of an import inside a function. No packed module may be here, since
# a zipapp's unpacked cache may be deleted under a daemon.
SELDOM_USED = "bz2 calendar gzip html lzma mimetypes ssl statistics tarfile uuid".split()

_M_ARENA_MAX = -8  # From glibc's malloc.h.


@contextmanager
def deferring_imports() -> Iterator[None]:
    """Within the block, `import` of a seldom used module gives a stand-in that loads it on first use."""
    stand_ins = [ModuleType(name) for name in SELDOM_USED if name not in sys.modules]
    for stand_in in stand_ins:
        vars(stand_in)["__getattr__"] = partial(_real_attribute, stand_in)
        sys.modules[stand_in.__name__] = stand_in
    try:
        yield
    finally:
        for stand_in in stand_ins:
            _withdraw(stand_in)


def share_one_heap() -> None:
    """Makes all threads allocate from one heap. Call it before any thread starts.

    glibc gives threads up to eight heaps for each core, and what is freed in one is of no use to the others.
    Each would grow to hold a whole backlog of live output.
    """
    _call_glibc("mallopt", _M_ARENA_MAX, 1)


def release_free_heap() -> None:
    """Returns the heap's free pages to the system. By itself glibc returns only those at the heap's end."""
    _call_glibc("malloc_trim", 0)


def _real_attribute(stand_in: ModuleType, name: str) -> object:
    _withdraw(stand_in)
    return getattr(import_module(stand_in.__name__), name)


def _withdraw(stand_in: ModuleType) -> None:
    if sys.modules.get(stand_in.__name__) is stand_in:
        del sys.modules[stand_in.__name__]


def _call_glibc(function: str, *arguments: int) -> None:
    if sys.platform == "linux":
        # Python may lack ctypes, and musl has neither function.
        with suppress(ImportError, OSError, AttributeError):
            import ctypes

            getattr(ctypes.pythonapi, function)(*arguments)
