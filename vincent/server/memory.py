"""Keeps the daemon's heap small: all threads share one, and it gives back what is free."""

import sys
from contextlib import suppress

_M_ARENA_MAX = -8  # From glibc's malloc.h.


def share_one_heap() -> None:
    """Makes all threads allocate from one heap. Call it before any thread starts.

    glibc gives threads up to eight heaps for each core, and what is freed in one is of no use to the others.
    Each would grow to hold a whole backlog of live output.
    """
    _call_glibc("mallopt", _M_ARENA_MAX, 1)


def release_free_heap() -> None:
    """Returns the heap's free pages to the system. By itself glibc returns only those at the heap's end."""
    _call_glibc("malloc_trim", 0)


def _call_glibc(function: str, *arguments: int) -> None:
    if sys.platform == "linux":
        # Python may lack ctypes, and musl has neither function.
        with suppress(ImportError, OSError, AttributeError):
            import ctypes

            getattr(ctypes.pythonapi, function)(*arguments)
