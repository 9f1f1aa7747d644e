"""Runs as each Python of a task starts: it redirects imports, then runs the `sitecustomize` that it hides.

Any Python may read this file, 2.7 included, so it keeps to syntax that they all have.
"""

import os
import sys

if __name__ == "sitecustomize":
    _here = os.path.dirname(os.path.abspath(__file__))
    _can_redirect = sys.version_info[:2] >= (3, 7)
    if _can_redirect:
        _redirect = __import__("_vincent_imports").redirect
    sys.path[:] = [it for it in sys.path if os.path.abspath(it) != _here]
    if _can_redirect:
        _redirect()

    _ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if getattr(error, "name", str(error).split(" ")[-1]) != __name__:
            raise
    finally:
        if sys.modules.setdefault(__name__, _ours) is not _ours and _can_redirect:
            _redirect()  # The user's own may have added paths.
