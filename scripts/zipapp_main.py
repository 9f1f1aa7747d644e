"""The packed file's `__main__`. It runs the copy that shiv has unpacked, or else has shiv unpack one.

Shiv's own start compiles its source and imports the means of unpacking each time, which is a third of
a short command's time.
"""

import os
import sys
from importlib import import_module

BUILD_ID = ""  # pack.py fills it in.

root = os.path.expanduser(os.environ.get("SHIV_ROOT") or "~/.shiv")
copy = f"{root}/{os.path.basename(os.path.realpath(sys.argv[0]))}_{BUILD_ID}"


def run() -> None:
    unpacked = f"{copy}/site-packages"
    # Shiv renames the directory into place once it is whole. Its other variables are for it to read.
    if os.path.isdir(unpacked) and not any(it.startswith("SHIV_") and it != "SHIV_ROOT" for it in os.environ):
        del sys.path[0]  # This file.
        # As shiv places it: after the standard library, and before whatever is installed.
        installed = (n for n, it in enumerate(sys.path) if it.endswith(("site-packages", "dist-packages")))
        sys.path.insert(next(installed, len(sys.path)), os.path.abspath(unpacked))
        import_module("vincent.launch").main()
    else:
        import_module("_bootstrap").bootstrap()


def explain(error: ImportError | OSError) -> str:
    if isinstance(error, OSError):
        remedy = "mend that, or set SHIV_ROOT to another directory"
        return f"cannot keep its files in {root}: {error.strerror or error}; {remedy}"
    if (error.name or "").partition(".")[0] in sys.stdlib_module_names:
        return f"{sys.executable} has no module {error.name}; use a Python with the whole standard library"
    return f"files are missing from {copy}; delete that directory, and vincent unpacks it again"


try:
    run()
except (ImportError, OSError) as error:
    if os.environ.get("VINCENT_TRACEBACK"):
        raise
    sys.exit(f"vincent: {explain(error)}")
