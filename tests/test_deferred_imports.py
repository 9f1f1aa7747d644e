"""Modules that the daemon loads on first use."""

import subprocess
import sys

from tests.support.daemon import ROOT
from vincent.deferred_imports import SELDOM_USED

FIRST_USES = """
import sys
from vincent.deferred_imports import SELDOM_USED, deferring_imports

with deferring_imports():
    import vincent.server.daemon
print(sorted(sys.modules.keys() & SELDOM_USED))

import http.client, urllib.request
print(type(http.client.HTTPSConnection("localhost")._context) is sys.modules["ssl"].SSLContext)
print(hasattr(urllib.request, "HTTPSHandler"))
print(vincent.ops.archives.tarfile.TarInfo is sys.modules["tarfile"].TarInfo)
"""


def test_the_daemon_loads_no_seldom_used_module_until_it_is_used():
    said = subprocess.check_output([sys.executable, "-c", FIRST_USES], cwd=ROOT, text=True)
    assert said.split() == ["[]", "True", "True", "True"]


def test_only_the_standard_library_is_deferred():
    assert set(SELDOM_USED) <= sys.stdlib_module_names
