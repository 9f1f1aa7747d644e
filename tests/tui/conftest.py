import pytest

from tests.support.daemon import BUILT, Daemon
from tests.tui.emulator import Tui


@pytest.fixture
def daemon(built):
    return built.start()


@pytest.fixture(scope="session")
def lasting_daemon(tmp_path_factory):
    made = Daemon(tmp_path_factory.mktemp("lasting") / "site", BUILT)
    made.env["SHIV_ROOT"] = str(tmp_path_factory.getbasetemp() / "shiv")
    yield made.start()
    made.close()


@pytest.fixture
def reused(lasting_daemon):
    """A daemon with an empty board, which saves starting one. Its task ids do not begin at 1."""
    yield lasting_daemon
    for task in lasting_daemon.get("/tasks"):
        lasting_daemon.request("POST", f"/tasks/{task['id']}/cancel")
        lasting_daemon.wait(task["id"], "done", "aborted")
        lasting_daemon.act(task["id"], "archive", force=True)


@pytest.fixture
def tui():
    """Opens the TUI on a site."""
    opened = []

    def launch(*arguments, **keys):
        opened.append(Tui(*arguments, **keys))
        return opened[-1]

    yield launch
    crashed = [it.text for it in opened if b"Traceback" in it.sent]
    for it in opened:
        it.close()
    assert not crashed, crashed[0]


@pytest.fixture
def editor(tmp_path):
    """Makes a value for EDITOR from a shell script. The file is its $1."""

    def install(script):
        (path := tmp_path / "editor").write_text(script)
        return f"sh '{path}'"

    return install
