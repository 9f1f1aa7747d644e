import gc
import itertools
import signal

import pytest

pytest.register_assert_rewrite("tests.support", "tests.bench.audit", "tests.bench.kills")

from tests.support.daemon import BUILT, Daemon  # noqa: E402
from tests.support.waiting import Latch  # noqa: E402


def pytest_configure():
    # A shell's background job starts with SIGINT ignored, and the programs under test would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    gc.freeze()  # Or every full collection would search all the tests' modules.


@pytest.fixture
def site(tmp_path):
    """Directories and a repository, with no daemon yet."""
    made = Daemon(tmp_path / "site")
    yield made
    made.close()


@pytest.fixture
def daemon(site):
    return site.start()


@pytest.fixture
def built(site, tmp_path_factory, worker_id):
    """As `site`, with dist/vincent in place of the checkout."""
    site.program = BUILT
    base = tmp_path_factory.getbasetemp()
    site.env["SHIV_ROOT"] = str((base if worker_id == "master" else base.parent) / "shiv")  # Unpacked once.
    return site


@pytest.fixture
def latch(tmp_path):
    """Makes latches, and opens them all at the end so that no shell is left waiting."""
    numbers, made = itertools.count(), []

    def make():
        made.append(Latch(tmp_path / f"latch{next(numbers)}"))
        return made[-1]

    yield make
    for it in made:
        it.open()
